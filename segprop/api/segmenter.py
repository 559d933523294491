"""From a picture and its strokes to a result."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from segprop.errors import InputError
from segprop.evidence import Evidence
from segprop.evidence.markers import Markers
from segprop.features.backbone import COLOUR_ONLY
from segprop.learning.choice import check_find, choose_find
from segprop.learning.pixel_view import PixelView
from segprop.limits import check_exact
from segprop.methods import make_method
from segprop.methods.base import Method
from segprop.segmentation.boxes import cut_by_colour, lay_boxes, unboxed_markers
from segprop.segmentation.engines import Engine, GraphChoice
from segprop.segmentation.figure.solve import Figures
from segprop.segmentation.layout import ChannelAxis
from segprop.segmentation.local import unsolved
from segprop.segmentation.picture import FeatureChoice, Picture, guess_channel_axis
from segprop.segmentation.probabilities import ProbabilityMap
from segprop.segmentation.prompts import Numbers, Prompts
from segprop.segmentation.refine import Progress
from segprop.segmentation.result import Result
from segprop.segmentation.sam.solve import SamSolver
from segprop.segmentation.superpixels import SuperpixelEngine


class Segmenter:
    """Does the work that does not depend on strokes once, for any number of calls.

    Args:
        image: A picture or a 3-D stack, of any real type and any scale of values. It is not copied.
        method: A name, such as "eftp" or "spreading", or an object from `segprop.methods`.
        features: "colour"; "sam"; "dinov2", or a DINOv2 model's hub name or folder; or an array of your own
            that covers the image at any resolution, with its channels last.
        channel_axis: The axis of the channels, or None if there is none. By default it is the last,
            if the image has four axes, or three of which the last is at most 4 long.
        spacing: The size of a pixel along each axis of space.
        graph: "regions" solves among superpixels and then along the outlines. "pixels" makes every
            pixel a node of one kNN graph.
        neighbours: The k of the graph's kNN edges.
        position: What the picture's side counts for in the search for them, in units of lightness.
        find: "marked" for the things that are stroked, "all" for everything that looks like them, or
            "auto" to choose from the picture and the strokes.
    """

    def __init__(
        self,
        image: ArrayLike,
        method: str | Method = "eftp",
        *,
        features: FeatureChoice = COLOUR_ONLY,
        channel_axis: ChannelAxis = "auto",
        spacing: Sequence[float] | None = None,
        graph: str = "regions",
        neighbours: int | None = None,
        position: float | None = None,
        find: str = "auto",
    ) -> None:
        self._graph, self._find = GraphChoice(graph, neighbours, position), check_find(find)
        self._method = make_method(method, graph)
        self._picture = Picture(image, features, channel_axis, spacing)
        self._graph.check(self._picture)
        self._picture.learnt  # noqa: B018 - so that bad features are refused now

    def segment(
        self,
        scribbles: ArrayLike | None = None,
        method: str | Method | None = None,
        *,
        boxes: Numbers | None = None,
        clicks: Numbers | None = None,
        background: int | None = None,
        exact: bool = False,
        progress: Progress | None = None,
    ) -> Result:
        """Label every pixel.

        Args:
            scribbles: Class ids in the image's shape, with 0 for unmarked.
            method: Replaces the segmenter's method for this call.
            boxes: One (x0, y0, x1, y1) around each object, with its id after that if it is not 1.
            clicks: Each is (x, y, id).
            background: The id of whatever no box or other class claims. It needs no stroke.
            exact: Solve for every pixel in one system, and not only for those in doubt.
            progress: Called with (done, total) as boxes, or the tiles of a large image, finish.
        """
        check_exact(self._picture.shape, exact)
        prompts = self._read(scribbles, boxes, clicks, background)
        return self._answer(prompts, self._choose(method), exact, progress)

    def _answer(
        self, prompts: Prompts, method: Method, exact: bool = False, progress: Progress | None = None
    ) -> Result:
        classes, spacing = prompts.strokes.classes, self._picture.spacing
        if not prompts.boxes:
            evidence, find = self._evidence(prompts, prompts.strokes)
            solve = self._view.solve if find == "all" else partial(self._solve, prompts)
            return Result(solve(evidence, method, exact, progress), classes, find, spacing)
        rest = self._beyond_boxes(prompts, method, exact)
        cut = self._sam.cut if self._sam else cut_by_colour(self._picture)
        solved, boxed = lay_boxes(rest, prompts, cut, method, progress)
        return Result(solved, classes, "marked", spacing, boxed)

    def preview(self, scribbles: ArrayLike, method: str | Method | None = None) -> Result:
        """Without the solve along the outlines: much faster, and the same but for their detail."""
        method, prompts = self._choose(method), self._read(scribbles)
        evidence, find = self._evidence(prompts, prompts.strokes)
        rough = unsolved(evidence) if find == "all" else self._engine.preview(evidence, method)
        return Result(rough, evidence.classes, find, self._picture.spacing)

    def _segment_marked(self, scribbles: ArrayLike, method: Method) -> Result:
        """Only what is stroked, whatever this segmenter is to find, and by its graph alone."""
        strokes = self._read(scribbles).strokes
        solved = self._engine.solve(strokes, method, False, None)
        return Result(solved, strokes.classes, "marked", self._picture.spacing)

    def _prepare(self) -> None:
        """Build the graph now, where a user would otherwise wait for it at the first stroke."""
        self._engine, self._sam  # noqa: B018

    @cached_property
    def _engine(self) -> Engine:
        return self._graph.engine(self._picture)

    @cached_property
    def _sam(self) -> SamSolver | None:
        return SamSolver(self._picture) if self._picture.wants_sam else None

    @cached_property
    def _figures(self) -> Figures:
        own = self._engine if isinstance(self._engine, SuperpixelEngine) else None
        return Figures(self._picture.features, own)

    @cached_property
    def _view(self) -> PixelView:
        return PixelView(self._picture)

    def _choose(self, method: str | Method | None) -> Method:
        return make_method(method or self._method, self._graph.name)

    def _read(
        self,
        scribbles: ArrayLike | None,
        boxes: Numbers | None = None,
        clicks: Numbers | None = None,
        background: int | None = None,
    ) -> Prompts:
        marks = None if scribbles is None else self._picture.check_scribbles(scribbles)
        return Prompts.of(self._picture.shape, marks, boxes, clicks, background)

    def _evidence(self, prompts: Prompts, strokes: Evidence) -> tuple[Evidence, str]:
        """With what it is to find. `strokes` are those of the prompts, or some of them."""
        find = "marked" if prompts.boxes else self._find
        if find != "all" and prompts.background and prompts.background not in prompts.stroked:
            background = int(np.searchsorted(strokes.classes, prompts.background))
            return self._figures.without_background(strokes, background), "marked"
        if find == "auto":
            find = choose_find(self._picture, strokes.markers) if prompts.stroked else "marked"
        if find == "marked":
            return strokes, find
        if len(np.unique(strokes.markers.columns)) < len(strokes.classes):
            raise InputError("finding all needs examples of the background too; mark some")
        return self._view.evidence(self._view.learn(self._view.samples(strokes)), strokes), find

    def _solve(
        self,
        prompts: Prompts,
        evidence: Evidence,
        method: Method,
        exact: bool,
        progress: Progress | None = None,
    ) -> ProbabilityMap:
        if self._sam:
            return self._sam.solve(prompts, evidence, self._engine, method, exact, progress)
        return self._engine.solve(evidence, method, exact, progress)

    def _beyond_boxes(self, prompts: Prompts, method: Method, exact: bool) -> ProbabilityMap:
        """The picture without its boxed objects."""
        markers, classes = unboxed_markers(prompts), prompts.strokes.classes
        background = [prompts.column_of(prompts.background)] if prompts.background else []
        columns = np.union1d(markers.columns, background).astype(np.intp)
        if len(columns) == 1:
            return ProbabilityMap.all_one(self._picture.shape, columns[0], len(classes))
        own = Markers(markers.where, np.searchsorted(columns, markers.columns), len(columns))
        evidence, _ = self._evidence(prompts, Evidence(classes[columns], own))
        return self._solve(prompts, evidence, method, exact).among(columns, len(classes))


def segment(
    image: ArrayLike,
    scribbles: ArrayLike | None = None,
    method: str | Method = "eftp",
    *,
    boxes: Numbers | None = None,
    clicks: Numbers | None = None,
    background: int | None = None,
    features: FeatureChoice = COLOUR_ONLY,
    channel_axis: ChannelAxis = "auto",
    spacing: Sequence[float] | None = None,
    graph: str = "regions",
    neighbours: int | None = None,
    position: float | None = None,
    find: str = "auto",
    exact: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Label every pixel of `image` from a few marked ones. The arguments are those of `Segmenter`."""
    segmenter = Segmenter(
        image,
        method,
        features=features,
        channel_axis=guess_channel_axis(image, scribbles, channel_axis),
        spacing=spacing,
        graph=graph,
        neighbours=neighbours,
        position=position,
        find=find,
    )
    return segmenter.segment(
        scribbles, boxes=boxes, clicks=clicks, background=background, exact=exact, progress=progress
    )
