"""One `find` for the like pictures of a batch, so that its table holds one kind of count.

Each picture is segmented as `auto` has it, which is its vote. Only those that are outvoted are done again.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from segprop.core.limits import can_find_all
from segprop.io.atomic import write_files
from segprop.segmentation.result import Result
from segprop.workflows.runner.receipts import RECEIPTS, Receipt

SIDE = 128  # of the coarse grid on which pictures and strokes are looked at
LAG = 1 / 16  # of the picture's side. A scene is still alike that far off, and a field of small things is not
WEIGHTS = {"spread": 0.5, "coarseness": 0.5, "stroke": 2}  # beside the classes' colours
ALIKE = 0.25  # the distance between the appearances of like pictures
# A vote for "all" takes many blobs, which a sparse field lacks, so it counts for more.
TO_SETTLE, TO_OVERTURN = 0.25, 0.6


def describe_appearance(result: Result) -> dict[str, Any] | None:
    """Of a picture whose strokes alone chose what to find. No part depends on its exposure."""
    marked, pixels = result.annotations, result.image.pixels
    ids, shape = sorted(marked.stroked), result.image.shape
    if len(ids) < 2 or marked.mask is not None or marked.outlines or not can_find_all(shape, len(marked.ids)):
        return None
    places = np.flatnonzero(marked.marks > 0)
    numbers = marked.marks.ravel()[places]
    strokes = [np.unravel_index(places[numbers == marked.number(each)], shape) for each in ids]
    colours = [_finite(pixels[own].astype(float)) for own in strokes]
    means = np.array([own.mean(axis=0) for own in colours]).repeat(3 if pixels.shape[-1] == 1 else 1, axis=1)
    gain = np.abs(means).max() or 1
    values = [
        *(means / gain / np.sqrt(means.shape[1])).ravel(),
        *(WEIGHTS["spread"] * np.sqrt(own.var(axis=0).mean()) / gain for own in colours),
        WEIGHTS["coarseness"] * _coarseness(pixels),
        WEIGHTS["stroke"] * min(_stroke_length(own, shape) for own in strokes),
    ]
    return {"kind": f"{len(shape)} {means.shape[1]} {ids}", "values": np.round(values, 4).tolist()}


def settle_finds(out: Path, receipts: Sequence[Receipt]) -> dict[str, str]:
    """By id. It is recorded, and holds for later pictures too, unless most votes are then for all."""
    path, voters = out / RECEIPTS / "finds", [each for each in receipts if each.report.get("appearance")]
    try:
        record = {key: (vote, find) for key, (vote, find) in json.loads(path.read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        record = {}
    settled: dict[str, tuple[str, str]] = {}
    for group in _groups(voters):
        votes = [record[each.key][0] if each.key in record else each.report["find"] for each in group]
        earlier = {record[each.key][1] for each in group if each.key in record}
        share = votes.count("all") / len(votes)
        find = "all" if "all" in earlier or share >= (TO_OVERTURN if earlier else TO_SETTLE) else "marked"
        settled |= {each.key: (vote, find) for each, vote in zip(group, votes, strict=True)}
        if len(earlier) > 1:  # a new picture lies between two groups
            settled |= {each.key: record[each.key] for each in group if each.key in record}
    if settled != record:
        write_files({path: json.dumps(settled).encode()})
    return {each.id: settled[each.key][1] for each in voters}


def _groups(receipts: Sequence[Receipt]) -> Iterator[list[Receipt]]:
    """Pictures that are alike, or are linked by a chain of such."""
    for kind in {each.report["appearance"]["kind"] for each in receipts}:
        members = [each for each in receipts if each.report["appearance"]["kind"] == kind]
        values = np.array([each.report["appearance"]["values"] for each in members])
        rest = np.arange(len(members))
        while len(rest):
            group, rest = [rest[0]], rest[1:]
            for member in group:  # it grows meanwhile
                near = np.linalg.norm(values[rest] - values[member], axis=1) < ALIKE
                group.extend(rest[near])
                rest = rest[~near]
            yield [members[each] for each in group]


def _coarseness(pixels: np.ndarray) -> float:
    """The correlation of brightness over a short way."""
    step = -(-max(pixels.shape[-3:-1]) // SIDE)
    grey = _finite(pixels[..., ::step, ::step, :].mean(axis=-1, dtype=float))
    grey -= grey.mean()
    lag = max(1, int(LAG * max(grey.shape[-2:])))
    lines = [own for own in (grey, grey.swapaxes(-1, -2)) if own.shape[-1] > lag]
    products = sum(np.mean(own[..., lag:] * own[..., :-lag]) for own in lines)
    return float(products / (len(lines) * grey.var() or 1))


def _finite(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values, posinf=0, neginf=0)


def _stroke_length(places: tuple[np.ndarray, ...], shape: tuple[int, ...]) -> float:
    """Of the middle stroke, as a part of the picture's side."""
    step = -(-max(shape) // SIDE)
    marked = np.zeros(np.floor_divide(shape, step) + 1, bool)
    marked[tuple(along // step for along in places)] = True
    boxes = scipy.ndimage.find_objects(scipy.ndimage.label(marked, np.ones((3,) * marked.ndim))[0])
    return (
        float(np.median([max(span.stop - span.start for span in box) for box in boxes])) * step / max(shape)
    )
