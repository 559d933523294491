"""How large a pixel is in the world, and where it lies."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import ArrayLike

from segprop.core.errors import InputError
from segprop.core.geometry import Place

# Metres in each unit, under OME's names.
METRES = {"pm": 1e-12, "Å": 1e-10, "nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "dm": 0.1, "m": 1.0}
METRES |= {"km": 1e3, "in": 0.0254, "ft": 0.3048}
SPELLINGS = {
    "Å": ("å", "angstrom"),
    "nm": ("nanometer", "nanometre"),
    "µm": ("um", "μm", "micron", "micrometer", "micrometre"),
    "mm": ("millimeter", "millimetre"),
    "cm": ("centimeter", "centimetre"),
    "m": ("meter", "metre"),
    "in": ("inch", "inche"),
}


@dataclass(frozen=True)
class Calibration:
    steps: tuple[float, ...]
    """A pixel's sides along Y and X, after the distance between slices where that is known."""
    unit: str = ""
    """As the file spells it, or empty."""
    place: Place | None = None
    by_row: tuple[tuple[float, ...], ...] = field(default=(), repr=False)
    """Where a map's scale varies: rows, each with its steps at `columns`. `steps` are the middle's."""
    columns: tuple[float, ...] = field(default=(0,), repr=False)

    @classmethod
    def of(cls, steps: Iterable[float], unit: str = "") -> "Calibration | None":
        """None where a file holds nonsense, such as 0 DPI."""
        steps = tuple(float(step) for step in steps)
        return cls(steps, unit) if all(0 < step < math.inf for step in steps) else None

    @classmethod
    def of_resolution(cls, across: float, down: float, unit: str) -> "Calibration | None":
        return cls.of((1 / down, 1 / across), unit) if across and down else None

    @classmethod
    def of_scan(cls, place: Place, unit: str = "mm") -> "Calibration":
        """Slices from a tilted gantry are sheared, and their distance is taken straight across."""
        sides = place.affine[:3, :3]
        if not (np.isfinite(place.affine).all() and (volume := abs(float(np.linalg.det(sides))))):
            raise InputError("its header gives its voxels no size or direction; export it again")
        width, height, _ = np.linalg.norm(sides, axis=0).tolist()
        steps = (float(f"{step:.7g}") for step in (volume / height / width, height, width))  # as stored
        return cls(tuple(steps), unit, place)

    @property
    def dpi(self) -> tuple[float, float] | None:
        """Across, then down."""
        if standard_unit(self.unit) is None:
            return None
        down, across = (1 / convert(step, self.unit, "in") for step in self.steps[-2:])
        return across, down

    @cached_property
    def _table(self) -> np.ndarray:
        return np.array(self.by_row or [(0, *self.steps)], float)

    def steps_at(self, rows: ArrayLike, columns: ArrayLike | None = None) -> np.ndarray:
        """Those of each of these pixels, along a new last axis. The middle column is the default."""
        pairs = (
            (rows, self._table[:, 0]),
            (np.mean(self.columns) if columns is None else columns, self.columns),
        )
        at = np.broadcast_arrays(*(np.interp(np.array(a, ndmin=1), b, range(len(b))) for a, b in pairs))
        grids = self._table[:, 1:].reshape(len(self._table), len(self.columns), -1).transpose(2, 0, 1)
        steps = np.stack([scipy.ndimage.map_coordinates(each, at, order=1) for each in grids], axis=-1)
        return steps if np.ndim(rows) else steps[0]

    def transposed(self) -> "Calibration":
        *depth, height, width = self.steps
        return replace(self, steps=(*depth, width, height))

    def resized(self, before: tuple[int, ...], after: tuple[int, ...]) -> "Calibration":
        factors = np.divide(before, after)
        return self.sampled(((factors - 1) / 2).tolist(), factors.tolist())

    def sampled(self, starts: Sequence[float], factors: Sequence[float]) -> "Calibration":
        """That of a picture whose pixels lie at every so many of these: a crop, or a scaled copy."""
        steps = tuple(np.multiply(self.steps, factors[-len(self.steps) :]).tolist())
        own = replace(self, steps=steps, place=self.place and self.place.sampled(starts, factors))
        if not self.by_row:
            return own
        scaled = self._table[:, 1:] * np.tile(factors[-2:], len(self.columns))
        by_row = np.column_stack([(self._table[:, 0] - starts[-2]) / factors[-2], scaled]).tolist()
        columns = tuple((each - starts[-1]) / factors[-1] for each in self.columns)
        return replace(own, by_row=tuple(map(tuple, by_row)), columns=columns)


def standard_unit(unit: str) -> str | None:
    """OME's name for it, if it is a known length."""
    word = unit.lower().removesuffix("s")
    return next((name for name in METRES if unit == name or word in SPELLINGS.get(name, ())), None)


def convert(length: float, unit: str, wanted: str) -> float:
    """Unchanged unless both units are known."""
    old, new = standard_unit(unit), standard_unit(wanted)
    return length * (METRES[old] / METRES[new]) if old and new else length
