"""A history as JSON, and as the text that a mask's file carries."""

import base64
import hashlib
import json
import math
import zlib
from functools import lru_cache
from typing import Any

import numpy as np

from segprop.core.history import BOX_ID, CLICK_ID, History, Marks, Pixels, Row, Step

VERSION = 1
HEAD = b"segprop-marks:"
LONGEST_TEXT, LONGEST_JSON = 500_000, 50_000_000  # bytes; a longer history is left out of the file
SAMPLED = 97  # one value of a picture in so many tells it from others


def digest_picture(pixels: np.ndarray) -> str:
    return hashlib.sha256(pixels.flat[::SAMPLED].astype("<f4").tobytes()).hexdigest()[:16]


def encode_notes(history: History | None, labels: np.ndarray) -> bytes:
    """ASCII, for the metadata of a file that holds these labels."""
    if not history or not (history.first or history.steps):
        return b""
    document = json.dumps({"version": VERSION, "mask": _digest_mask(labels)} | as_document(history))
    text = HEAD + base64.b64encode(zlib.compress(document.encode(), 1))
    return text if len(text) <= LONGEST_TEXT else b""


def read_notes(notes: bytes, labels: np.ndarray) -> History | None:
    """None unless they are sound, and the labels are still those that they were written with."""
    try:
        packed = base64.b64decode(notes.removeprefix(HEAD))
        document = json.loads(zlib.decompressobj().decompress(packed, LONGEST_JSON))
        is_current = (document["version"], document["mask"]) == (VERSION, _digest_mask(labels))
        return parse_history(document, labels.shape) if is_current else None
    except (ValueError, KeyError, TypeError, IndexError, OverflowError, RecursionError, zlib.error):
        return None


def as_document(history: History) -> dict[str, Any]:
    steps = [_of_marks(step.marks) | {"before": _as_runs(step.before)} for step in history.steps]
    marks, given = history.marks, history.given
    # What was given is mostly what counts, so only the difference is kept.
    stray, absent = given.strokes.without(marks.strokes), marks.strokes.without(given.strokes)
    last = _of_marks(Marks(stray, given.boxes, given.clicks)) | {"absent": _as_runs(absent)}
    facts = {name: getattr(history, name) for name in ("settings", "find", "background", "picture")}
    return facts | {"first": _of_marks(history.first), "steps": steps, "given": last}


def parse_history(document: Any, shape: tuple[int, ...]) -> History:
    """It raises whatever a malformed document leads to."""

    def marks(own: Any) -> Marks:
        boxes, clicks = (tuple(map(tuple, own[kind])) for kind in ("boxes", "clicks"))
        if not (
            all(_is_box(each, shape) for each in boxes) and all(_is_click(each, shape) for each in clicks)
        ):
            raise ValueError("a box or click of its history is malformed")
        return Marks(_from_runs(own["strokes"], shape), boxes, clicks)

    steps = tuple(Step(marks(each), _from_runs(each["before"], shape)) for each in document["steps"])
    first, last, background = marks(document["first"]), marks(document["given"]), document["background"]
    strokes = History(first, steps=steps).marks.strokes.without(
        _from_runs(document["given"]["absent"], shape)
    )
    return History(
        first,
        str(document["settings"]),
        "all" if document["find"] == "all" else "marked",
        None if background is None else max(int(background), 1),
        steps,
        Marks(strokes) | last,
        str(document["picture"]),
    )


def _digest_mask(labels: np.ndarray) -> str:
    narrow = labels.astype(np.min_scalar_type(labels.max()).newbyteorder("<"), "C", copy=False)
    return hashlib.sha256(repr(labels.shape).encode() + hashlib.sha256(narrow.data).digest()).hexdigest()[:16]


def _of_marks(marks: Marks) -> dict[str, Any]:
    return {"strokes": _as_runs(marks.strokes), "boxes": marks.boxes, "clicks": marks.clicks}


@lru_cache(256)  # the page saves every step again at each stroke
def _as_runs(pixels: Pixels) -> dict[str, list[int]]:
    """Along the rows. Each starts so many pixels after the start of the one before."""
    starts, lengths, ids = pixels.runs
    return {"steps": np.diff(starts, prepend=0).tolist(), "lengths": lengths.tolist(), "ids": ids.tolist()}


def _from_runs(runs: Any, shape: tuple[int, ...]) -> Pixels:
    steps, lengths, ids = np.array([runs[name] for name in ("steps", "lengths", "ids")], np.int32).astype(
        np.intp
    )
    starts = steps.cumsum()
    room = np.diff(starts, append=math.prod(shape))
    if not ((starts >= 0) & (lengths > 0) & (lengths <= room) & (ids > 0)).all():
        raise ValueError("the runs of its history do not fit its mask")
    return Pixels.of_runs(starts, lengths, ids.astype(np.min_scalar_type(ids.max(initial=0))))


def _is_box(row: Row, shape: tuple[int, ...]) -> bool:
    x0, y0, x1, y1, class_id, *more = row
    spans = [*([more] if len(shape) == 3 else []), (y0, y1), (x0, x1)]
    is_whole = all(type(each) is int for each in row[: BOX_ID + 1 + 2 * (len(shape) == 3)])
    fits = all(0 <= start < stop <= side for (start, stop), side in zip(spans, shape, strict=True))
    return is_whole and fits and class_id > 0 and len(more) in (0, 8, 2 * (len(shape) - 2))


def _is_click(row: Row, shape: tuple[int, ...]) -> bool:
    place = (*row[CLICK_ID + 1 :], row[1], row[0])
    fits = all(0 <= at < side for at, side in zip(place, shape, strict=True))
    return fits and row[CLICK_ID] > 0 and all(type(each) is int for each in row)
