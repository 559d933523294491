"""A seeded mix of photos, fields and stacks, each marked in several ways, with what the marks ask for.

They ask for all where they are on some of many like things. Three of six may mean either, and is left out.
"""

from typing import NamedTuple
from zlib import crc32

import numpy as np
from common import data_folder, photos_of
from network import stacks
from network.chance import log_uniform, rng
from scipy import ndimage

from finding import drawn
from finding.marks import corrected, deep_places, marked, outlined, stroke, traced
from segprop.features.picture import Picture
from segprop.io.images.read import read_image
from segprop.io.truth import read_labels

FEW, MANY = 7, 12  # things in a picture
DRAWN, FITTED = 1000, 700
LINES = "membranes/slices", "fields/vessels", "fields/roads"
SCENES = "fields/blood", "streets/0006R0-train", "streets/0016E5-val"


class Case(NamedTuple):
    source: str
    is_held_out: bool
    picture: Picture
    markings: list
    """Each is a name, the marks and the right choice."""


def cases():
    reported = {photo.stem for photo in photos_of("bsds-val") + photos_of("objects")[1::2]}
    for name in ("objects", "scenes", "bsds-train", "bsds-val", "volumes"):
        for number, path in enumerate(photos_of(name)):
            is_held_out = name == "bsds-val" or (name != "bsds-train" and number % 2 == 1)
            if is_held_out or path.stem not in reported:
                yield _of_one_thing(name, is_held_out, *(loaded := _load(path)))
                if not is_held_out and name != "volumes":
                    yield from _cropped(name, path, *loaded)
    series = data_folder() / "series"
    for clip in sorted((series / "clips").iterdir()):
        yield _of_one_thing("clips", True, *_load(min((clip / "images").iterdir())))
    for name in SCENES:
        for path in sorted((series / name / "images").iterdir())[:10]:
            yield _of_one_thing(name.partition("/0")[0], False, *_load(path))
    for name in (*LINES, "nuclei/crowded", "nuclei/small", "nuclei/stained"):
        for path in sorted((series / name / "images").iterdir()):
            picture, truth, given = _load(path)
            numbers = None if name in LINES else _beside(path, "objects")
            yield Case(
                name,
                False,
                picture,
                [each for _ in range(3) for each in _of_many(picture, truth, numbers, given)],
            )
    for path in sorted(data_folder().glob("lapses/*/images/*"))[::13]:
        picture, _, given = _load(path)
        numbers = _beside(path, "tracks")
        yield Case(
            "lapses", True, picture, list(_of_many(picture, np.uint8(2 - (numbers > 0)), numbers, given))
        )
    for number in range(DRAWN):
        yield drawn_case(number)


def drawn_case(number):
    _seed(f"drawn {number}")
    return (_drawn_organ if number % 8 == 0 else _drawn_field)(number >= FITTED)


def _seed(name):
    rng.bit_generator.state = np.random.default_rng(crc32(name.encode())).bit_generator.state


def _beside(path, folder):
    found = sorted((path.parent.parent / folder).glob(path.name.partition(".")[0] + ".*"))
    return read_labels(found[0]) if found else None


def _load(path):
    _seed("/".join(path.parts[-3:]))
    return Picture(read_image(path).pixels), _beside(path, "truth"), _beside(path, "scribbles")


def _of_one_thing(source, is_held_out, picture, truth, given):
    """Whatever is marked in a photo or a scan is meant itself. A tuning photo is at times made grey."""
    truth, ids = truth.astype(np.uint8), np.unique(truth[truth > 0])
    if not is_held_out and picture.pixels.shape[-1] == 3 and rng.random() < 0.25:
        picture = Picture(picture.pixels.mean(axis=-1, keepdims=True).astype(np.uint8))
    markings = [] if given is None else [("given", given)]
    for clicks in (True, False) * (4 if truth.ndim == 3 else 1):
        own = truth
        if len(ids) > 2 and rng.random() < 0.6:  # one class, against the rest
            own = np.uint8(2 - (truth == rng.choice(ids))) * (truth > 0)
        areas = np.bincount(own.ravel())[1:]
        ground, count = areas.argmax() + 1, rng.choice([1, 1, 2, 3, 4, 6])
        things = [own == each for each in np.flatnonzero(areas)[:6] + 1 if each != ground]
        marks = marked(own, things * (count if len(things) < 3 else 1), ground, clicks and truth.ndim == 2)
        markings.append(("clicks" if clicks and truth.ndim == 2 else "few", marks))
        if not clicks:
            markings.append(("many", corrected(marks, own, picture.pixels.mean(axis=-1))))
            markings += [("outlined", outlined(own))] * (truth.ndim == 3 or rng.random() < 0.3)
    return Case(source, is_held_out, picture, [(*each, "marked") for each in markings])


def _cropped(source, path, picture, truth, given):
    """Smaller parts of a tuning photo, since real photos are few."""
    _seed(f"crops of {path.name}")
    for _ in range(1 if source == "bsds-train" else 4):
        cuts, step = rng.uniform(0, 0.3, (2, 2)) * truth.shape, rng.choice([1, 2, 2])
        box = tuple(slice(int(first), -int(last) - 1, step) for first, last in cuts.T)
        if len(np.unique(truth[box][truth[box] > 0])) > 1:
            part = Picture(np.ascontiguousarray(picture.pixels[box]))
            yield _of_one_thing(source, False, part, truth[box], given[box])


def _of_many(picture, truth, numbers, given=None):
    """Examples of blobs, or of lines, which have no `numbers`. The ground is the last class."""
    ground, truth = truth.max(), truth.astype(np.uint8)
    present = [] if numbers is None else np.flatnonzero(np.bincount(numbers.ravel())[1:]) + 1
    if given is not None:
        yield "given", given, "all"
    if numbers is not None and len(present) < MANY:
        return
    for how in ("few", "few", "clicks" if truth.ndim == 2 else "few"):
        count = rng.choice([1, 2, 3, 3, 3, 4, 5, 8, 16] if len(present) > 2 * MANY else [3, 3, 4, 5, 8])
        if numbers is not None:
            things = [numbers == each for each in rng.permutation(present)[: count * (ground - 1)]]
            marks = marked(truth, things, ground, how == "clicks", 0.2)
        elif how == "clicks" or rng.random() < 0.5:
            how, marks = "few", traced(truth, ground)
        else:
            marks = marked(truth, [truth == 1] * count, ground, longest=0.8)
        yield how, marks, "all"
    first = marks if given is None else given
    yield "many", corrected(first, truth, ndimage.uniform_filter(picture.pixels.mean(axis=-1), 3)), "all"
    if rng.random() < 0.4:
        yield "outlined", outlined(truth), "all"


def _picked(numbers, count):
    """One or two of a few things, or some of many where others are marked as ground, are meant themselves."""
    present = rng.permutation(np.flatnonzero(np.bincount(numbers.ravel())[1:]) + 1)
    wanted, clicks = present[: rng.choice([1, 1, 2])], numbers.ndim == 2 and rng.random() < 0.3
    truth = np.uint8(2 - np.isin(numbers, wanted))
    marks = marked(
        truth * ((numbers == 0) | (truth == 1)),
        [numbers == each for each in wanted] * rng.choice([1, 1, 2, 3]),
        2,
        clicks,
    )
    for other in present[len(wanted) :][:count]:
        for start in deep_places(numbers == other, 1):
            stroke(marks, 2, truth == 2, start, 0 if clicks else log_uniform(0.02, 0.3) * max(truth.shape), 3)
    return "clicks" if clicks else "few", marks, "marked"


def _drawn_field(is_held_out):
    is_flat = rng.random() < 0.68
    shape = tuple(
        (log_uniform(150, 500) if is_flat else log_uniform(32, 64)) * rng.uniform(0.75, 1.25, 3 - is_flat)
    )
    shape, kind = (
        tuple(map(int, shape)),
        rng.choice(["many", "few", "lines"], p=[0.44, 0.24, 0.32] if is_flat else [0.7, 0.25, 0.05]),
    )
    if kind != "lines":
        count = (
            int(log_uniform(MANY + 2, 600 if is_flat else 120))
            if kind == "many"
            else rng.integers(1, FEW + 1)
        )
        numbers, size = (
            drawn.fibres(shape, min(count, 3))
            if kind == "few" and is_flat and rng.random() < 0.2
            else drawn.blobs(shape, count)
        )
    elif not is_flat or (chance := rng.random()) < 0.2:
        numbers, size = drawn.walls(shape)
    else:
        numbers, size = drawn.text(shape) if chance < 0.35 else drawn.fibres(shape, rng.integers(MANY, 40))
    kinds = rng.choice([1, 2, 3, 5], p=[0.8, 0.13, 0.05, 0.02]) if kind != "lines" else 1
    classes = np.r_[0, np.arange(numbers.max()) % kinds + 1]
    picture = Picture(
        drawn.painted(numbers, classes, size, rng.random() < (0.55 if kind == "lines" else 0.08))
    )
    truth = np.uint8(np.where(numbers > 0, classes[numbers], classes.max() + 1))
    if kind == "few":
        markings = [_picked(numbers, rng.choice([0, 0, 2])) for _ in range(2)]
        things = [numbers == each for each in range(1, numbers.max() + 1)]
        markings.append(("few", marked(truth, things, classes.max() + 1), "marked"))
        if numbers.max() <= 3:
            markings += _of_one_thing("", True, picture, truth, None).markings[:4]
    else:
        markings = list(_of_many(picture, truth, numbers if kind == "many" else None))
        markings += [_picked(numbers, rng.integers(3, 7))] if kind == "many" and kinds == 1 else []
    return Case("drawn fields" if is_flat else "drawn stacks", is_held_out, picture, markings)


def _drawn_organ(is_held_out):
    stack = stacks.drawn_stack(rng.choice(["blobs", "organ", "organ", "tubes", "sheets", "cells"]).item())
    picture = Picture(stack.image[..., None], spacing=stack.spacing)
    case = _of_one_thing("drawn stacks", is_held_out, picture, np.uint8(2 - (stack.objects == 1)), None)
    return case._replace(markings=case.markings[:6])
