"""A picture sampled densely around one place, and ever more sparsely away from it.

The number of samples is fixed, so that work on a sampling takes the same time in a picture of any size.
"""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from segprop.core.arrays.tiles import Span

SAMPLES = {2: 20_000, 3: 30_000}  # by the number of axes
GROWTH = 1.03


@dataclass(frozen=True)
class Sampling:
    places: list[np.ndarray]
    """For each axis, the coordinates that are sampled, ascending."""
    spacing: np.ndarray
    """The sides of a pixel, of which the shortest is 1. Lengths are in that unit."""

    @classmethod
    def around(
        cls, core: Span, doubling: float, margin: float, shape: tuple[int, ...], spacing: np.ndarray
    ) -> "Sampling":
        """Even within `core`, about twice as sparse 2 × `doubling` from it, and up to `margin` from it."""
        first, last = np.array([(span.start, span.stop - 1) for span in core]).T
        bends, rooms = doubling / spacing, np.minimum([first, np.subtract(shape, 1) - last], margin / spacing)
        starts, stops = [first, last] + [[-1], [1]] * bends * np.arcsinh(rooms / bends)
        step = 1.0
        while ((stops - starts) / np.maximum(step / spacing, 1) + 1).prod() > SAMPLES[len(shape)]:
            step *= GROWTH
        places = []
        for axis, own in enumerate(step / spacing):
            middle, ends = (first[axis] + last[axis]) // 2, (starts[axis], stops[axis])
            even = np.concatenate([ends, np.arange(middle, ends[0], -own), np.arange(middle, ends[1], own)])
            inner = even.clip(first[axis], last[axis])
            spread = inner + bends[axis] * np.sinh((even - inner) / bends[axis])
            places.append(np.unique(np.rint(spread).astype(np.intp)))
        return cls(places, spacing)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.places))

    def sample(self, picture: np.ndarray) -> np.ndarray:
        """It may have channels, last."""
        if not picture.flags.c_contiguous:
            return picture[np.ix_(*self.places)]
        sides, channels = picture.shape[: len(self.places)], picture.shape[len(self.places) :]
        flat = np.ravel_multi_index(np.ix_(*self.places), sides)
        return picture.reshape(-1, *channels).take(flat, 0)  # several times faster

    def nearest(self, where: np.ndarray | list[np.ndarray]) -> tuple[np.ndarray, ...]:
        """From the coordinates of pixels to those of samples, axis by axis."""
        return tuple(np.searchsorted(ends[1:-1], own) for ends, own in zip(self._bounds, where, strict=True))

    def pixels_of(self, samples: Span) -> Span:
        """The pixels that are nearest to those samples."""
        pairs = zip(self._bounds, samples, strict=True)
        return tuple(slice(int(ends[span.start] + 1), int(ends[span.stop] + 1)) for ends, span in pairs)

    def positions(self, where: np.ndarray) -> np.ndarray:
        """A row for each column of coordinates in the sampling, which need not be whole."""
        pairs = zip(where, self.places, strict=True)
        return np.transpose([np.interp(own, np.arange(len(at)), at) for own, at in pairs]) * self.spacing

    def areas(self) -> np.ndarray:
        """Of the pixels that each sample stands for."""
        return reduce(np.multiply, np.ix_(*map(np.diff, self._bounds))) * self.spacing.prod()

    def step_in(self, box: Span) -> float:
        """The mean distance between the samples in a box, in pixels along the axis where it is longest."""
        ends = self.nearest([np.array([span.start, span.stop - 1]) for span in box])
        pairs = zip(self._bounds, ends, strict=True)
        return max(float(at[last + 1] - at[first]) / (last + 1 - first) for at, (first, last) in pairs)

    @cached_property
    def _bounds(self) -> list[np.ndarray]:
        """For each axis, the pixel before the first, and then the last pixel that each sample stands for."""
        return [np.concatenate([at[:1] - 1, (at[1:] + at[:-1]) // 2, at[-1:]]) for at in self.places]
