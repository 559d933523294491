"""Label pictures travel as runs: rows of (start, length, id), counted along the picture's rows."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from segprop.core.errors import InputError
from segprop.io.runs import find_runs


def encode_runs(labels: np.ndarray) -> bytes:
    return _encode(*find_runs(labels.ravel()))


def decode_runs(runs: bytes, shape: tuple[int, ...]) -> np.ndarray:
    """Of a whole picture."""
    _, lengths, ids = np.frombuffer(runs, "<u4").reshape(-1, 3).T
    return np.repeat(ids.astype(np.uint8), lengths).reshape(shape)


def encode_changes(old: np.ndarray, new: np.ndarray) -> bytes:
    """Just the runs that turn one picture into the other."""
    changed = np.flatnonzero(old != new)
    ids = new.take(changed)
    starts = np.flatnonzero((np.diff(changed, prepend=-2) > 1) | (ids != np.roll(ids, 1)))
    return _encode(changed[starts], np.diff(starts, append=len(changed)), ids[starts])


def encode_outlined(numbers: np.ndarray) -> bytes:
    """Objects' numbers wrap round, as the page only outlines them."""
    starts, lengths, own = find_runs(numbers.ravel())
    return _encode(starts, lengths, np.where(own > 0, own % 255 + 1, 0))


def list_runs(labels: np.ndarray) -> list[int]:
    """Flat, and without the unmarked ones."""
    runs = np.column_stack(find_runs(labels.ravel()))
    return runs[runs[:, 2] > 0].ravel().tolist()


def parse_runs(numbers: Any, size: int, ids: Collection[int]) -> np.ndarray:
    """`numbers` lists them flat."""
    plain = isinstance(numbers, list) and all(type(each) is int and 0 <= each < 2**32 for each in numbers)
    if not plain or len(numbers) % 3:
        raise InputError("the stroke is malformed; reload the page")
    runs = np.array(numbers, np.int64).reshape(-1, 3)
    starts, lengths, values = runs.T
    if max((starts + lengths).max(initial=0), lengths.sum()) > size or {*np.unique(values)} - {0, *ids}:
        raise InputError("the stroke does not fit this photo and its classes; reload the page")
    return runs


def paint_runs(labels: np.ndarray, runs: np.ndarray, new_ids: Mapping[int, int]) -> np.ndarray:
    """Into a copy."""
    flat = labels.flatten()
    for start, length, value in runs.tolist():
        flat[start : start + length] = new_ids.get(value, value)
    return flat.reshape(labels.shape)


def _encode(starts: np.ndarray, lengths: np.ndarray, ids: np.ndarray) -> bytes:
    return np.column_stack([starts, lengths, ids]).astype("<u4").tobytes()
