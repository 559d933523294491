"""From one frame of a slide to its mask, and from a mask to its pyramid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from segprop.core.arrays.tiles import Span
from segprop.core.errors import blaming
from segprop.io.atomic import write_files
from segprop.io.slides.mosaic import Mosaic
from segprop.io.slides.opening import SlideFile
from segprop.io.slides.pyramid import Tier, thinned
from segprop.learning.overview import Overview
from segprop.propagation.methods.base import Method
from segprop.segmentation.models.tiling import Labeller, Tiling
from segprop.workflows.runner.run import Runner

SHOWN_CHANNELS = 3
UNSETTLED = "unsettled"  # a file beside the tiles, so that a resumed run knows too


@dataclass(frozen=True)
class TimePoint:
    """Small enough to go with every task."""

    file: SlideFile
    number: int
    folder: Path
    """For all that is made of it."""

    def read(self, boxes: Sequence[Span]) -> list[np.ndarray]:
        with self.file.open() as slide:
            return [slide.read(box, self.number) for box in boxes]


@dataclass(frozen=True)
class Masked:
    mask: Mosaic
    thumbnail: np.ndarray | None
    converged: bool


def make_mask(
    frame: TimePoint, tiling: Tiling, method: Method, thumbnail: Tier | None, runner: Runner
) -> Masked:
    mask = Mosaic(frame.folder / "mask", tiling.shape, tiling.sides, tiling.classes.dtype)
    missing, count = mask.missing(), len(tiling.cores)
    if done := count - len(missing):
        runner.say(f"resuming: {done:,} of {count:,} tiles were done earlier")
    overview, small = _look_over(frame, tiling, thumbnail, runner)
    with blaming(frame.file.path):
        overview.check()
        labeller = tiling.labeller(overview, frame.read, method)
    runner.run("Segmenting", partial(_label, frame, labeller, mask), missing, done)
    return Masked(mask, small, not (mask.folder / UNSETTLED).exists())


def make_pyramid(labels: Mosaic, tiers: Sequence[Tier], runner: Runner) -> list[Mosaic]:
    levels = [labels]
    for number, (larger, tier) in enumerate(pairwise(tiers), 1):
        level = replace(labels, folder=labels.folder / f"level {number}", shape=tier.shape)
        steps = np.floor_divide(tier.factors, larger.factors).tolist()
        runner.run("Scaling down", partial(_thin, levels[-1], steps, level), level.missing())
        levels.append(level)
    return levels


def _look_over(
    frame: TimePoint, tiling: Tiling, tier: Tier | None, runner: Runner
) -> tuple[Overview, np.ndarray | None]:
    whole, thumbnail = None, None
    if tier:
        thumbnail = np.zeros((*tier.shape, min(tiling.channels, SHOWN_CHANNELS)), np.float32)
    for overview, small in runner.results("Measuring", partial(_overview, frame, tiling, tier), tiling.cores):
        whole = whole.join(overview) if whole else overview
        if thumbnail is not None and small:
            box, pixels = small
            thumbnail[box] = pixels[tuple(map(slice, thumbnail[box].shape))]
    assert whole
    return whole, None if thumbnail is None else thumbnail.astype(whole.patches.dtype)


def _overview(
    frame: TimePoint, tiling: Tiling, tier: Tier | None, core: Span
) -> tuple[Overview, tuple[Span, np.ndarray] | None]:
    (pixels,) = frame.read([core])
    if tier is None:
        return tiling.overview(pixels, core), None
    pairs = list(zip(core, tier.factors, strict=True))
    box = tuple(slice(math.ceil(span.start / step), math.ceil(span.stop / step)) for span, step in pairs)
    small = pixels[..., :SHOWN_CHANNELS][tuple(slice(-span.start % step, None, step) for span, step in pairs)]
    return tiling.overview(pixels, core), (box, small)


def _label(frame: TimePoint, labeller: Labeller, mask: Mosaic, core: Span) -> None:
    labels, converged = labeller(frame.read([labeller.tiling.window(core)])[0], core)
    if not converged:
        write_files({mask.folder / UNSETTLED: b""})
    mask.write(core, labels)


def _thin(larger: Mosaic, steps: Sequence[int], level: Mosaic, core: Span) -> None:
    level.write(core, thinned(larger, steps, core))
