"""Boxes through time, as MOTChallenge's ground truth has them."""

from collections.abc import Iterable, Iterator

from segprop.core.objects import Objects


def encode_mot(frames: Iterable[Objects]) -> Iterator[bytes]:
    """Frame, number, left, top, width, height, that it counts, class, and that it is in full view.

    Frames and pixels count from 1.
    """
    for frame, objects in enumerate(frames, 1):
        for each in objects:
            (rows, columns), (height, width) = each.box, each.mask.shape
            box = f"{columns.start + 1},{rows.start + 1},{width},{height}"
            yield f"{frame},{each.number},{box},1,{each.class_id},1\n".encode()
