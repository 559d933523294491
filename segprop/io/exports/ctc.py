"""Tracks as the Cell Tracking Challenge takes results."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count

import numpy as np

from segprop.core.objects import Objects, Track
from segprop.io.masks import encode_array

TRACKS = "res_track.txt"


def encode_ctc(
    frames: Iterable[Objects], length: int, tracks: Mapping[int, Track]
) -> Iterator[tuple[str, bytes]]:
    """Each file, by name. A track may have no gap, so after one a child goes on under a new label."""
    labels: dict[int, int] = {}  # each object's latest
    listed: dict[int, Track] = {}
    free, digits = count(max(tracks, default=0) + 1), max(3, len(str(length)))
    for index, objects in enumerate(frames):
        numbers = objects.numbers()
        shown = tuple(each for each in objects if (numbers[each.box] == each.number).any())
        for number in (each.number for each in shown):
            own, mother = tracks[number], tracks[number].parent
            if number not in labels:
                parent = labels[mother] if mother in labels and tracks[mother].last < index else 0
                labels[number], listed[number] = number, Track(own.class_id, index, index, parent)
            elif listed[before := labels[number]].last < index - 1:
                labels[number] = next(free)
                listed[labels[number]] = Track(own.class_id, index, index, before)
            else:
                listed[before] = listed[before]._replace(last=index)
        picture = Objects(objects.shape, shown).numbers([labels[each.number] for each in shown])
        yield f"mask{index:0{digits}}.tif", encode_array(picture, ".tif", "ZYX"[-np.ndim(picture) :])
    lines = (f"{label} {own.first} {own.last} {own.parent}\n" for label, own in sorted(listed.items()))
    yield TRACKS, "".join(lines).encode()
