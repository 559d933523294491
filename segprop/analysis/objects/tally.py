"""Sums over pieces of objects, from which the whole objects are measured without their pixels."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from segprop.core.calibration import Calibration
from segprop.core.objects import Objects, size_name

CHUNK = 2**18  # pixels tallied at a time


class Tally(NamedTuple):
    """Each field has a row per piece. Places are in pixels of the whole picture."""

    sizes: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    """Sums of the products of offsets from the centre."""
    starts: np.ndarray
    stops: np.ndarray
    counts: np.ndarray
    """Of the finite values in each channel. The fields below are of those values."""
    totals: np.ndarray
    squares: np.ndarray
    """Sums of squared differences from the mean."""
    lows: np.ndarray
    highs: np.ndarray

    @classmethod
    def of(cls, numbers: np.ndarray, count: int, pixels: np.ndarray, corner: Sequence[int]) -> "Tally":
        """Of the pieces from 1 to `count` in one tile. Some may have no pixel there."""
        inside = numbers > 0
        return cls._of_pixels(np.argwhere(inside) + corner, pixels[inside]).joined(numbers[inside] - 1, count)

    @classmethod
    def of_objects(cls, objects: Objects, pixels: np.ndarray) -> "Tally":
        """There is at least one. They may overlap."""
        parts, owners = [], []
        for chunk in _chunks(objects):
            own, places = zip(*chunk, strict=True)
            groups, where = np.repeat(np.arange(len(own)), list(map(len, places))), np.concatenate(places)
            parts.append(cls._of_pixels(where, pixels[tuple(where.T)]).joined(groups, len(own)))
            owners += own
        return cls.stacked(parts).joined(np.array(owners), len(objects))

    @classmethod
    def stacked(cls, parts: Iterable["Tally"]) -> "Tally":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def _of_pixels(cls, places: np.ndarray, values: np.ndarray) -> "Tally":
        if not (finite := np.isfinite(values)).all():
            values = np.where(finite, values, np.nan)
        geometry = np.ones(1), places, np.zeros((1, 1, 1)), places, places + 1
        return cls(*geometry, finite, np.nan_to_num(values), np.zeros((1, 1)), values, values)

    def joined(self, groups: np.ndarray, count: int) -> "Tally":
        """A row per group. Spreads add up by the parallel axis theorem, which loses no precision far out."""

        def summed(values: np.ndarray) -> np.ndarray:
            return np.bincount(groups, np.broadcast_to(values, groups.shape), count)

        def each_summed(values: np.ndarray) -> np.ndarray:
            return np.transpose([summed(column) for column in values.T])

        def extreme(pick: np.ufunc, values: np.ndarray, initial: float) -> np.ndarray:
            found = np.full((values.shape[1], count), initial)
            for best, column in zip(found, values.T, strict=True):
                pick.at(best, groups, column.astype(found.dtype))
            return found.T

        ndim, sizes = self.centres.shape[1], summed(self.sizes)
        centres = each_summed(self.sizes[:, None] * self.centres) / sizes[:, None].clip(1)
        offsets = (self.centres - centres[groups]).T
        spreads, own = np.empty((count, ndim, ndim)), np.broadcast_to(self.spreads, (len(groups), ndim, ndim))
        for row, column in zip(*np.triu_indices(ndim), strict=True):
            products = own[:, row, column] + self.sizes * offsets[row] * offsets[column]
            spreads[:, row, column] = spreads[:, column, row] = summed(products)
        box = extreme(np.minimum, self.starts, np.iinfo(np.int64).max), extreme(np.maximum, self.stops, 0)
        counts, totals = each_summed(self.counts), each_summed(self.totals)
        shifts = self.totals / np.maximum(self.counts, 1) - (totals / counts.clip(1))[groups]
        squares = each_summed(self.squares + self.counts * shifts**2)
        ends = extreme(np.fmin, self.lows, np.nan), extreme(np.fmax, self.highs, np.nan)
        return Tally(sizes, centres, spreads, *box, counts, totals, squares, *ends)

    def only(self, chosen: np.ndarray | slice) -> "Tally":
        return Tally(*(field[chosen] for field in self))

    def measurements(self, shape: Sequence[int], scale: Calibration) -> dict[str, np.ndarray]:
        """By column. A channel that has no value in an object gives NaN."""
        steps = scale.steps_at(*self.centres[:, -2:].T)
        axes = axis_lengths(self.spreads * steps[:, None] * steps[..., None] / self.sizes[:, None, None])
        length, width = axes[:, -1], axes[:, 0]
        counts = np.where(self.counts > 0, self.counts, np.nan)
        along = {"centre_{}": self.centres * scale.steps, "{}0": self.starts, "{}1": self.stops}
        channels = {"mean": self.totals / counts, "sum": self.totals, "min": self.lows, "max": self.highs}
        channels["std"] = np.sqrt(self.squares / counts)
        return {
            size_name(len(shape)): self.sizes * steps.prod(axis=1),
            **{
                name.format(axis): column
                for name, values in along.items()
                for axis, column in zip("xyz", values.T[::-1], strict=False)
            },
            "length": length,
            "width": width,
            "roundness": np.divide(width, length, out=np.ones_like(width), where=length > 0),
            "on_edge": ((self.starts == 0) | (self.stops == shape)).any(axis=1).astype(int),
            **{
                f"{name}_{channel}": column
                for name, values in channels.items()
                for channel, column in enumerate(values.T, 1)
            },
        }


def axis_lengths(covariances: np.ndarray) -> np.ndarray:
    """Ascending, of the ellipse or ellipsoid with the same moments: scikit-image's, found more quickly."""
    return 2 * np.sqrt((covariances.shape[-1] + 2) * np.linalg.eigvalsh(covariances).clip(0))


def _chunks(objects: Objects) -> Iterator[list[tuple[int, np.ndarray]]]:
    """The places of many small objects, or of part of a large one, each with its object's index."""
    chunk: list[tuple[int, np.ndarray]] = []
    held = 0
    for index, each in enumerate(objects):
        first, *others = (side.start for side in each.box)
        rows = CHUNK * len(each.mask) // each.mask.size + 1
        for start in range(0, len(each.mask), rows):
            if held > CHUNK:
                yield chunk
                chunk, held = [], 0
            places = np.add(np.argwhere(each.mask[start : start + rows]), [first + start, *others])
            chunk.append((index, places))
            held += len(places)
    yield chunk
