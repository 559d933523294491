"""What NRRD needs of SimpleITK."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import SimpleITK

from segprop.core.errors import InputError
from segprop.core.limits import check_size

STDERR = 2
_STDERR_LOCK = Lock()


class ItkFile:
    """Only the header is read at first."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._reader: Any = SimpleITK.ImageFileReader()
        self._reader.SetImageIO("NrrdImageIO")
        self._reader.SetFileName(str(path))
        with _quietly():
            self._reader.ReadImageInformation()
        size = self._reader.GetSize()
        if max(size[3:], default=1) > 1:
            raise InputError(f"it has {len(size)} axes of space and time; save one volume")
        self.shape: tuple[int, ...] = (*size, 1, 1)[2::-1]
        self.channels: int = self._reader.GetNumberOfComponents()
        self.affine = self._affine()

    def get(self, key: str, default: str = "") -> str:
        text = self._reader.GetMetaData(key) if self._reader.HasMetaDataKey(key) else default
        return text.encode(errors="surrogateescape").decode(errors="replace").strip()

    def voxels(self) -> np.ndarray:
        """Slices, rows, columns and channels."""
        check_size(self.shape, self.channels)
        with _quietly():
            return SimpleITK.GetArrayFromImage(self._reader.Execute()).reshape(*self.shape, -1)

    def _affine(self) -> np.ndarray:
        reader, affine = self._reader, np.eye(4)
        stored = reader.GetDimension()
        kept = np.s_[: min(stored, 3)]
        affine[kept, kept] = (np.reshape(reader.GetDirection(), (stored, stored)) * reader.GetSpacing())[
            kept, kept
        ]
        affine[kept, 3] = reader.GetOrigin()[kept]
        return affine


@contextmanager
def _quietly() -> Iterator[None]:
    """ITK and its codecs print to standard error, even of sound files. Its errors reach the user as ours."""
    with _STDERR_LOCK, Path(os.devnull).open("wb") as nowhere:
        usual = os.dup(STDERR)
        os.dup2(nowhere.fileno(), STDERR)
        try:
            yield
        except RuntimeError as error:
            raise RuntimeError(str(error).strip().rpartition("): ")[2]) from error  # less its source's line
        finally:
            os.dup2(usual, STDERR)
            os.close(usual)
