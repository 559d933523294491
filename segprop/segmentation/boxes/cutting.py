"""Each box is one object. It is cut out alone, in a window around it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np

from segprop.core.annotations import Box
from segprop.core.arguments import Progress
from segprop.core.arrays.tiles import Span, relative, shape_of, shared, widened
from segprop.core.cache import Cache
from segprop.core.evidence import Evidence
from segprop.core.turned import TurnedBox, along_sides, corners_of
from segprop.features.backbone import COLOUR_ONLY
from segprop.features.picture import Picture
from segprop.segmentation.engines.build import build_engine
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.network.first.scores import NetworkScorer
from segprop.segmentation.options import Options

MARGIN, LEAST_MARGIN = 0.25, 12  # of the box's mean side, and in pixels
REMEMBERED = 512  # boxes
REST = 1  # the column, and so the row of the table, of what is not the object

AskSam = Callable[[Span, Span], Evidence | None]
"""From a box and its window to evidence on the window, unless the box is too small."""


@dataclass(frozen=True, eq=False)
class Cut:
    box: Box
    solved: ProbabilityMap
    """Of the box alone. Its two columns are the object and the rest."""
    mask: np.ndarray


class BoxCutter:
    """No mark changes a cut, so each is made once. Marks in a box are corrections of what was laid."""

    def __init__(self, picture: Picture, ask_sam: AskSam | None) -> None:
        self._picture, self._ask_sam = picture, ask_sam
        self._cuts: Cache[Cut] = Cache(REMEMBERED)
        self._last: Cache[list[Cut]] = Cache()

    def cut(self, boxes: Sequence[Box], options: Options, progress: Progress | None = None) -> list[Cut]:
        """The last list is kept whole, however long, as it is laid first and then parted into objects."""
        key = repr((options.method, options.exact, [each.span for each in boxes])), *map(_key_of, boxes)
        return self._last.get(key, partial(self._cut_all, boxes, options, progress))

    def _cut_all(self, boxes: Sequence[Box], options: Options, progress: Progress | None) -> list[Cut]:
        cuts, corners = [], np.array(boxes)
        for box in boxes:
            *_, rows, columns = window = window_around(box.span, self._picture.shape)
            meets = (corners[:, :2] < (columns.stop, rows.stop)) & (
                corners[:, 2:4] > (columns.start, rows.start)
            )
            near = list(compress(boxes, np.ravel(meets.all(axis=1))))
            near = [each for each in near if min(shape_of(shared(each.span, window))) > 0]  # in depth too
            settings = repr((box.span, options.method, options.exact))
            key = settings, *map(_key_of, (box, *near))
            cuts.append(self._cuts.get(key, partial(self._cut, box, window, near, options)))
            if progress:
                progress(len(cuts), len(boxes))
        return cuts

    def _cut(self, box: Box, window: Span, near: Sequence[Box], options: Options) -> Cut:
        if isinstance(box, TurnedBox):
            solved = _solve_turned(self._picture, box, window, near, options)
        else:
            solved = self._solve_upright(box, window, near, options)
        rows = solved.rows[relative(box.span, window)].copy()
        return Cut(box, replace(solved, rows=rows), solved.table.winners[rows] == 0)

    def _solve_upright(self, box: Box, window: Span, near: Sequence[Box], options: Options) -> ProbabilityMap:
        if self._ask_sam and (evidence := self._ask_sam(box.span, window)):
            part = Picture(self._picture.pixels[window], spacing=self._picture.spacing)
            return build_engine("band", part).solve(evidence, options.method, options.exact)
        boxed = np.zeros(shape_of(window), bool)
        for other in near:
            boxed[relative(shared(other.span, window), window)] = True
        return _by_network(self._picture.crop(window), relative(box.span, window), boxed, options)


def _key_of(box: Box) -> tuple[Box, bytes]:
    return box, corners_of(box).tobytes()


def window_around(box: Span, shape: tuple[int, ...]) -> Span:
    margin = max(round(MARGIN * np.mean([span.stop - span.start for span in box])), LEAST_MARGIN)
    return widened(box, [margin] * len(shape), shape)


def _by_network(part: Picture, box: Span, others: np.ndarray, options: Options) -> ProbabilityMap:
    engine = build_engine("superpixels", part, options.neighbours, options.position)
    return engine.solve(NetworkScorer(engine).score_box(box, others), options.method, options.exact)


def _solve_turned(
    picture: Picture, box: TurnedBox, window: Span, near: Sequence[Box], options: Options
) -> ProbabilityMap:
    """Like any other, in a copy of its surroundings in which it stands upright."""
    edges = box.corners[[1, 3]] - box.corners[0]
    sides = np.linalg.norm(edges, axis=1).round().clip(1, np.hypot(*picture.shape)).astype(int)
    margin = max(round(MARGIN * sides.mean()), LEAST_MARGIN)
    width, height = sides + 2 * margin
    whole = np.s_[0:height, 0:width]
    sources = box.corners[0] + (_centres(whole) - margin) / sides @ edges

    places = np.floor(along_sides(box.corners, _centres(window)) * sides + margin).astype(int)
    copied = ((places >= 0) & (places < (width, height))).all(axis=-1)
    others = np.zeros((height, width), bool)
    for other in near:
        others |= (abs(along_sides(corners_of(other), sources) - 0.5) <= 0.5).all(axis=-1)

    upright = np.s_[margin : height - margin, margin : width - margin]
    solved = _by_network(_sampled(picture, sources), upright, others, options)
    rows = np.full(copied.shape, REST, solved.rows.dtype)
    rows[copied] = solved.rows[tuple(places[copied].T[::-1])]
    return replace(solved, rows=rows)


def _centres(span: Span) -> np.ndarray:
    """The x and y of each pixel."""
    return np.moveaxis(np.mgrid[span][::-1], 0, -1) + 0.5


def _sampled(picture: Picture, sources: np.ndarray) -> Picture:
    def nearest(values: np.ndarray) -> np.ndarray:
        step, sides = max(len(picture.pixels) // len(values), 1), np.array(values.shape[1::-1])
        spots = sources[step // 2 :: step, step // 2 :: step] if step < min(sources.shape[:2]) else sources
        x, y = np.moveaxis((spots * sides / picture.shape[::-1]).astype(int).clip(0, sides - 1), -1, 0)
        return values[y, x]

    learnt = picture.learnt
    return Picture(nearest(picture.pixels), COLOUR_ONLY if learnt is None else nearest(learnt))
