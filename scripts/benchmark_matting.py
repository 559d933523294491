"""Cutouts beside PyMatting's closed-form matting, on photos whose true alpha is known."""

from collections import defaultdict
from time import process_time

import numpy as np
import pymatting
from common import markdown, photos_of
from PIL import Image
from scipy import ndimage

import segprop

BANDS = 2, 4, 10  # pixels on each side of a mask's outline, in the trimaps that PyMatting gets from strokes


def closed_form(rgb, trimap):
    """With its default preconditioner, and its multi-level estimate of the foreground."""
    alpha = pymatting.estimate_alpha_cf(rgb / 255, trimap)
    return (255 * np.dstack([pymatting.estimate_foreground_ml(rgb / 255, alpha), alpha])).round()


def trimap_around(mask, band):
    return np.select([ndimage.minimum_filter(side, 2 * band + 1) for side in (mask, ~mask)], [1, 0], 0.5)


def contenders(photo):
    """Each one's title, and a function that gives its cutout."""
    rgb = np.array(Image.open(photo).convert("RGB"))
    trimap, strokes = (photo.parent.parent / kind / photo.name for kind in ("trimaps", "scribbles"))
    yield "A trimap, segprop", segprop.segment(photo, trimap).cutout
    yield "A trimap, PyMatting", lambda: closed_form(rgb, np.array(Image.open(trimap)) / 255)
    result = segprop.segment(photo, strokes)
    yield "Strokes, segprop", lambda: result.cutout(1)
    for band in BANDS:
        around = trimap_around(result.labels == 1, band)
        yield f"Strokes, PyMatting at {band}", lambda around=around: closed_form(rgb, around)


if __name__ == "__main__":
    rows = defaultdict(list)
    for photo in photos_of("mattes"):
        alpha = np.array(Image.open(photo.parent.parent / "alpha" / photo.name)) / 255
        for title, cut in contenders(photo):
            start, cutout = process_time(), cut()
            rows[title].append((abs(cutout[..., 3] / 255 - alpha).sum() / 1000, process_time() - start))
    table = [
        [title, errors.mean(), errors[::2].mean(), errors[1::2].mean(), np.median(seconds)]
        for title, (errors, seconds) in ((title, np.transpose(own)) for title, own in rows.items())
    ]
    print(markdown(["From", "SAD", "Tuning half", "Held out", "Median seconds"], table))
