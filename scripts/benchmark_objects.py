"""Objects on series/nuclei beside the peers, things that must stay whole, and time against the count."""

import argparse
import time

import numpy as np
import series_peers
from benchmark_series import series_of
from common import load_case, markdown, photos_of, tuning_photos
from scipy import ndimage

import segprop
from segprop.analysis.objects.find import find_objects
from segprop.core.image import Image
from segprop.workflows.measuring import Counting, encode_measurements

MASKS = 3
COUNTS = (1_000, 10_000, 100_000)


def from_strokes(series):
    model = segprop.learn(*series.examples)
    return lambda image: model.segment(image).objects(1)


def from_masks(series):
    names = list(series.images)[:MASKS]
    images, masks = ([each[name] for name in names] for each in (series.images, series.objects))
    model = segprop.learn(images, masks=masks, mask_holds="objects")
    return lambda image: model.segment(image).objects(1)


def with_watershed(peer):
    def tool(series):
        apply = peer(*series.examples)
        return lambda image: series_peers.split_objects(apply(image) == 1)

    return tool


def our_masks(images, strokes):
    model = segprop.learn(images, strokes)
    return lambda image: model.segment(image).labels


def count_error(series, found, names):
    """Each picture's miscount, summed, over the true total."""
    counts, true = (
        np.array([np.count_nonzero(np.unique(each[name])) for name in names])
        for each in (found, series.objects)
    )
    return abs(counts - true).sum() / true.sum()


def nuclei():
    tools = {
        "segprop, from the strokes": from_strokes,
        f"segprop, from {MASKS} numbered masks": from_masks,
        "segprop's mask, and a watershed": with_watershed(our_masks),
        "Otsu's threshold, and a watershed": with_watershed(series_peers.otsu),
    }
    every, rows = series_of("nuclei"), []
    for title, tool in tools.items():
        scores = []
        for series in every:
            apply, names = tool(series), series.unstroked
            names = [
                each for each in names if tool is not from_masks or each not in list(series.images)[:MASKS]
            ]
            found = {name: apply(series.images[name]) for name in names}
            scores.append([series.object_f1(found, names), count_error(series, found, names)])
        rows.append([title, *(f"{f1:.3f}, {error:.1%}" for f1, error in (*scores, np.mean(scores, axis=0)))])
    print(markdown(["Object F1, the count's error", *(each.folder.name for each in every), "Mean"], rows))


def thin():
    """The true masks of vessels and roads, in which each connected part should stay one object."""
    rows = []
    for series in (each for each in series_of("fields") if each.folder.name in ("vessels", "roads")):
        masks = {name: truth == 1 for name, truth in series.truth.items()}
        parts = sum(ndimage.label(mask, np.ones((3, 3)))[1] for mask in masks.values())
        found = (find_objects(masks[name], min_size=0, pixels=series.images[name]) for name in masks)
        rows.append([series.folder.name, parts, sum(map(len, found))])
    print(markdown(["Thin things", "Connected parts", "Objects"], rows))


def is_cut(mask, pixels):
    """Whether the mask's largest piece gives more than one object."""
    pieces = ndimage.label(mask, np.ones((3,) * mask.ndim))[0]
    largest = pieces == 1 + np.bincount(pieces.ravel())[1:].argmax()
    return np.count_nonzero(np.unique(find_objects(mask, pixels=pixels).numbers()[largest])) > 1


def things():
    """On held-out photos. The same picture is in `scenes` under several names, so those are left out too."""
    objects, seen = (
        [*map(load_case, photos_of("objects")[1::2])],
        {each.stem[:10] for each in tuning_photos("scenes")},
    )
    scenes = [load_case(each) for each in photos_of("scenes") if each.stem[:10] not in seen]
    sets = {
        "objects, segprop's masks": ((segprop.segment(*each[:2]).labels == 1, each[0]) for each in objects),
        "objects, true masks": ((truth == 1, photo) for photo, _, truth in objects),
        "scenes, each true class": (
            (truth == each, photo) for photo, _, truth in scenes for each in np.unique(truth[truth > 0])
        ),
        "clips, true masks": (
            (clip.truth[name] == 1, clip.images[name])
            for clip in series_of("clips")
            for name in [*clip.images][::5]
        ),
    }
    cuts = {title: [is_cut(*case) for case in cases] for title, cases in sets.items()}
    print(
        markdown(["Things", "Masks", "Cut up"], [[title, len(own), sum(own)] for title, own in cuts.items()])
    )


def scaling():
    """Pairs of noisy discs that touch."""
    rows, (y, x) = [], np.indices((14, 24))
    pair = (np.hypot(y - 6.5, x - 7) < 5.2) | (np.hypot(y - 6.5, x - 16) < 5.2)
    for count in COUNTS:
        mask = np.tile(pair, (side := round((count / 2) ** 0.5), side))
        pixels = (100 * mask + np.random.default_rng(0).integers(0, 20, mask.shape)).astype(np.uint8)[
            ..., None
        ]
        start, found = time.process_time(), find_objects(mask, pixels=pixels)
        middle = time.process_time()
        encode_measurements(found, Image(pixels), "", {}, Counting())
        seconds = middle - start, time.process_time() - middle
        rows.append(
            [f"{2 * side**2:,}", f"{len(found):,}", *(f"{1e3 * each / len(found):.2f}" for each in seconds)]
        )
    print(markdown(["Discs", "Objects found", "CPU ms an object, to part", "To measure"], rows))


if __name__ == "__main__":
    parts = {each.__name__: each for each in (nuclei, things, thin, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    for part in parser.parse_args().only:
        parts[part]()
