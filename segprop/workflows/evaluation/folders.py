"""Score a folder of any tool's masks against a folder of truth."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from skimage.measure import label

from segprop.analysis import scores
from segprop.analysis.scores.pooled import Matches, class_scores, object_scores
from segprop.analysis.scores.table import Table, class_ious
from segprop.core.annotations import OBJECT
from segprop.core.errors import InputError
from segprop.io.codings import WHITE, are_numbered
from segprop.io.folders import Case, fold_name, list_pictures, pair_by_name
from segprop.io.images.formats import SUFFIXES
from segprop.io.truth import Ignore, read_pair

ENDINGS = ("_mask", "_cp_masks", "_masks", "_objects")  # that segprop and Cellpose add to a picture's name


def score_folders(masks: Path, truth: Path, ignore: Ignore, say: Callable[[str], None]) -> dict[str, Any]:
    """The mean of each score over pictures, and the pooled scores.

    A batch's output and a data set will do too, and their objects/ then give the objects.
    """
    cases = _pair(_within(masks, "masks"), _within(truth, "truth"), say)
    kinds = _find_numbered(cases)
    means, cells, matches, by_id = [], [], [], True
    left_out = Counter[str]()
    for case in cases:
        found, known = read_pair(
            case["mask"], case["truth"], None if kinds[1] and ignore == "auto" else ignore
        )
        pair = [found, known.segmentations[0]]
        mask, true = (
            np.minimum(each, OBJECT) if kind else each for each, kind in zip(pair, kinds, strict=True)
        )
        means.append(scores.score(mask, [true, *known.segmentations[1:]], known.ignore, known.by_id))
        cells += Table.of(mask, true, known.ignore).cells
        matches.append(Matches.of(*map(_objects, pair, kinds)))
        by_id &= known.by_id
        left_out.update(known.left_out)
    summary = {"pictures": len(cases)} | scores.mean_scores(means)
    summary |= {key: total / len(cases) for key, total in left_out.items()}
    if not by_id:  # ids that merely number regions mean nothing across pictures
        return summary
    summary |= class_scores(table := Table.pooled(cells), class_ious(table, by_id))
    if (masks / "objects").is_dir() and (truth / "objects").is_dir():
        pairs = (
            read_pair(each["mask"], each["truth"], None)
            for each in _pair(masks / "objects", truth / "objects", say)
        )
        return summary | object_scores([Matches.of(found, known.segmentations[0]) for found, known in pairs])
    has_objects = len(table.truth_ids) <= 2 and np.isin(table.truth_ids, (OBJECT, WHITE)).sum() == 1
    return summary | (object_scores(matches) if has_objects else {})


def _within(folder: Path, name: str) -> Path:
    return folder / name if (folder / name).is_dir() else folder


def _pair(masks: Path, truth: Path, say: Callable[[str], None]) -> list[Case]:
    truths = pair_by_name({"truth": list_pictures(truth, (".mat", *SUFFIXES))})
    own = {fold_name(each.id): each.files["mask"] for each in pair_by_name({"mask": list_pictures(masks)})}
    cases = []
    for case in truths:
        name = fold_name(case.id)
        names = [name, *(name + ending for ending in ENDINGS), *map(name.removesuffix, ENDINGS)]
        if found := next(filter(None, map(own.get, names)), None):
            cases.append(Case(case.id, case.files | {"mask": found}))
    if not cases:
        raise InputError(
            f"{masks}: no mask has the name of a file in {truth}; name each as its truth is named"
        )
    for count, what in ((len(truths), f"of {truth} have no mask"), (len(own), f"of {masks} have no truth")):
        if count > len(cases):
            say(f"warning: {count - len(cases):,} file(s) {what}, and are left out")
    return cases


def _find_numbered(cases: Sequence[Case]) -> tuple[bool, bool]:
    """Whether the masks, and the truth, number their objects. A picture with only a few cannot tell."""
    masks = truth = False
    for case in cases:
        found, known = read_pair(case["mask"], case["truth"], None)
        masks = masks or are_numbered(found)
        truth = truth or are_numbered(known.segmentations[0])
        if masks and truth:
            break
    return masks, truth


def _objects(labels: np.ndarray, is_numbered: bool) -> np.ndarray:
    """Where they have no numbers, they are the connected pieces of class 1, or of white."""
    return labels if is_numbered else label((labels == OBJECT) | (labels == WHITE))
