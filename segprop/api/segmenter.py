"""From a picture and its strokes to a result."""

from collections.abc import Sequence
from functools import cached_property

from numpy.typing import ArrayLike

from segprop.arrays.ids import check_class_count
from segprop.evidence import Evidence
from segprop.evidence.strokes import from_strokes
from segprop.features.backbone import COLOUR_ONLY
from segprop.learning.choice import check_find, choose_find
from segprop.learning.pixel_view import PixelView
from segprop.limits import check_exact
from segprop.methods import make_method
from segprop.methods.base import Method
from segprop.segmentation.engines import GraphChoice
from segprop.segmentation.layout import ChannelAxis
from segprop.segmentation.local import unsolved
from segprop.segmentation.picture import FeatureChoice, Picture, guess_channel_axis
from segprop.segmentation.refine import Progress
from segprop.segmentation.result import Result


class Segmenter:
    """Does the work that does not depend on strokes once, for any number of calls.

    Args:
        image: A picture or a 3-D stack, of any real type and any scale of values. It is not copied.
        method: A name, such as "eftp" or "spreading", or an object from `segprop.methods`.
        features: "colour"; or "dinov2", or a DINOv2 model's hub name or folder; or an array of your own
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
        if find != "all":  # most calls will need it, and the first stroke should not wait for it
            self._engine = self._graph.engine(self._picture)

    def segment(
        self,
        scribbles: ArrayLike,
        method: str | Method | None = None,
        *,
        exact: bool = False,
        progress: Progress | None = None,
    ) -> Result:
        """Label every pixel.

        Args:
            scribbles: Class ids in the image's shape, with 0 for unmarked.
            method: Replaces the segmenter's method for this call.
            exact: Solve for every pixel in one system, and not only for those in doubt.
            progress: Called with (done, total) as the tiles of a large image finish.
        """
        check_exact(self._picture.shape, exact)
        method, (evidence, find) = self._choose(method), self._read(scribbles)
        solve = self._view.solve if find == "all" else self._engine.solve
        return Result(solve(evidence, method, exact, progress), evidence.classes, find, self._picture.spacing)

    def preview(self, scribbles: ArrayLike, method: str | Method | None = None) -> Result:
        """Without the solve along the outlines: much faster, and the same but for their detail."""
        method, (evidence, find) = self._choose(method), self._read(scribbles)
        rough = unsolved(evidence) if find == "all" else self._engine.preview(evidence, method)
        return Result(rough, evidence.classes, find, self._picture.spacing)

    @cached_property
    def _view(self) -> PixelView:
        return PixelView(self._picture)

    def _choose(self, method: str | Method | None) -> Method:
        return make_method(method or self._method, self._graph.name)

    def _read(self, scribbles: ArrayLike) -> tuple[Evidence, str]:
        strokes = from_strokes(self._picture.check_scribbles(scribbles))
        check_class_count(len(strokes.classes))
        find = choose_find(self._picture, strokes.markers) if self._find == "auto" else self._find
        if find == "marked":
            return strokes, find
        return self._view.evidence(self._view.learn(self._view.samples(strokes)), strokes), find


def segment(
    image: ArrayLike,
    scribbles: ArrayLike,
    method: str | Method = "eftp",
    *,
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
    return segmenter.segment(scribbles, exact=exact, progress=progress)
