"""Label pictures travel as runs: rows of (start, length, id), counted along the picture's rows."""

from collections.abc import Collection
from typing import Any

import numpy as np

from segprop.errors import InputError
from segprop.files.runs import find_runs


def encode_runs(labels: np.ndarray) -> bytes:
    return np.column_stack(find_runs(labels.ravel())).astype("<u4").tobytes()


def with_runs(marks: np.ndarray, numbers: Any, ids: Collection[int]) -> np.ndarray:
    """A copy of `marks` with the runs painted in. `numbers` lists them flat."""
    plain = isinstance(numbers, list) and all(type(each) is int and 0 <= each < 2**32 for each in numbers)
    if not plain or len(numbers) % 3:
        raise InputError("the stroke is malformed; reload the page")
    runs = np.array(numbers, np.int64).reshape(-1, 3)
    starts, lengths, values = runs.T
    if max((starts + lengths).max(initial=0), lengths.sum()) > marks.size or {*values} - {0, *ids}:
        raise InputError("the stroke does not fit this photo and its classes; reload the page")
    flat = marks.flatten()
    for start, length, value in runs.tolist():
        flat[start : start + length] = value
    return flat.reshape(marks.shape)
