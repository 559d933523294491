"""Which of the several pictures in one file is meant."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from segprop.core.errors import InputError
from segprop.core.limits import describe_shape

# What scanners call the pictures that come with a slide.
COMPANION = re.compile(r"(slide.?)?(label|macro|overview|thumb(nail)?|preview)(.?image)?", re.I)
SMALL = 1 / 4  # of the largest picture's area
MOST_NAMED = 12


class TimeError(InputError):
    """What was asked for is none of a file's `count` time points."""

    def __init__(self, message: str, count: int = 1) -> None:
        super().__init__(message)
        self.count = count


class Series(NamedTuple):
    name: str
    shape: tuple[int, ...]
    """Of its axes of space."""
    step: float | None = None
    """A pixel's width, in any unit."""


def choose_series(found: Sequence[Series], wanted: int | None, among: Sequence[int] | None = None) -> int:
    """Its index. `wanted` counts from 1. If none is, there must be just one `among` those indices."""
    among = range(len(found)) if among is None else among
    if wanted is None and len(among) == 1:
        return among[0]
    if wanted is not None and 1 <= wanted <= len(found):
        return wanted - 1
    if not found:
        raise InputError("it holds no picture; copy or export it again")
    listed = [
        f"{number}: {' '.join(filter(None, [each.name, describe_shape(each.shape)]))}"
        for number, each in enumerate(found[:MOST_NAMED], 1)
    ]
    raise InputError(
        f"it holds {len(found)} series ({', '.join(listed + ['...'] * (len(found) > MOST_NAMED))}); "
        "choose one by its number with --series (series in Python)"
    )


def choose_time(count: int, wanted: int | None) -> int:
    """The index of a time point, among `count`. A still picture has one."""
    if count < 2 and wanted is not None:
        raise TimeError("it is no time series; leave --time out (time in Python)")
    if count > 1 and (wanted is None or not 0 <= wanted < count):
        raise TimeError(
            f"it is a time series of {count} points; choose one with --time, from 0 to {count - 1} "
            "(time in Python), or give that one file to segprop track",
            count,
        )
    return wanted or 0


def check_single(wanted: int | None) -> None:
    """For what can hold only one picture."""
    if wanted not in (None, 1):
        raise InputError(
            f"it holds one picture, and no series {wanted}; leave --series out (series in Python)"
        )


def is_companion(name: str) -> bool:
    return bool(COMPANION.fullmatch(name.strip()))


def without_companions(found: Sequence[Series]) -> list[int]:
    """The indices of all but a slide's label and overviews, which are named so or are small and coarse."""
    kept = [index for index, each in enumerate(found) if not is_companion(each.name)]
    kept = kept or list(range(len(found)))
    largest = max((found[index] for index in kept), key=_area)

    def is_scan(each: Series) -> bool:
        as_fine = each.step and largest.step and each.step < 2 * largest.step
        return bool(as_fine or _area(each) > SMALL * _area(largest))

    return [index for index in kept if is_scan(found[index])]


def _area(series: Series) -> int:
    return math.prod(series.shape[-2:])
