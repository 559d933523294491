"""Where a picture lies: on a map, or in a scanner."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Place:
    rows: tuple[tuple[float, ...], ...]
    """Those of `affine`."""
    suffix: str
    """Of a mask that keeps this place."""
    crs: str | None = None
    """A map's projection as WKT, or empty if it is not on a globe. A scan has None."""
    projection: Any = field(default=(), compare=False)
    """The WKT that its outputs get, which a site's own grid has too."""
    header: Any = field(default=None, compare=False)
    """The affine as its file puts it, for a writer of that format to copy."""
    is_stated: bool = True
    """False where the file gives only the size of its voxels."""
    is_registered: bool = False
    """Whether a scan was moved from the scanner's space into a template's."""
    in_scanner: "Place | None" = None
    """Where it lay before that, if its file still says. ITK, and so 3D Slicer, goes by this."""
    unit: float = 1
    """In mm, of the numbers in an NRRD. ITK takes those for mm whatever it says."""

    @classmethod
    def of(cls, affine: np.ndarray, suffix: str, **more: Any) -> "Place":
        return cls(tuple(map(tuple, affine.tolist())), suffix, **more)

    @property
    def affine(self) -> np.ndarray:
        """4×4, from a pixel's column, row and slice to where its centre lies.

        A map has the units of its projection. A scan has mm to the left, posterior and superior, as in DICOM.
        """
        return np.array(self.rows)

    @property
    def is_map(self) -> bool:
        return self.crs is not None

    @property
    def as_in_itk(self) -> np.ndarray:
        """The affine by which ITK and 3D Slicer place a scan."""
        return np.diag([*[1 / self.unit] * 3, 1]) @ (self.in_scanner or self).affine

    @property
    def is_sheared(self) -> bool:
        directions = self.affine[:3, :3] / np.linalg.norm(self.affine[:3, :3], axis=0)
        return not np.allclose(directions.T @ directions, np.eye(3), atol=1e-4)

    def sampled(self, starts: Sequence[float], steps: Sequence[float]) -> "Place":
        """That of a picture whose pixels lie at every so many of these, by the array's axes."""
        move = np.diag([*steps[::-1], 1.0, 1.0][:4])
        move[: len(starts), 3] = starts[::-1]
        rows = tuple(map(tuple, (self.affine @ move).tolist()))
        return replace(
            self,
            rows=rows,
            header=None,
            in_scanner=self.in_scanner and self.in_scanner.sampled(starts, steps),
        )
