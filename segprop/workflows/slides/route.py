"""Whether `segment` takes a picture a tile at a time, or whole."""

import io
import math
from pathlib import Path

import numpy as np

from segprop.core.errors import InputError
from segprop.core.limits import can_find_all, fits
from segprop.io.images.formats import TIFF_SUFFIXES
from segprop.io.masks import MASK_SUFFIXES, OME_SUFFIXES, format_suffix
from segprop.io.slides.opening import SlideFile, is_zarr, may_be_slide
from segprop.io.slides.pyramid import plan_pyramid
from segprop.io.slides.slide import Slide
from segprop.segmentation.options import Options
from segprop.workflows.request import ANY, Request

ROOMY = 50_000_000  # pixels; a tiled TIFF of more is taken in tiles wherever it can be


def goes_by_tiles(
    file: SlideFile, options: Options, request: Request, flag: str | None, shared_out: bool
) -> bool:
    """`flag` is any that needs the whole picture. `shared_out` is whether the user has named workers."""
    only_tiles = is_zarr(file.path) or request.targets["mask"].suffix.lower() == ".zarr"
    if not (only_tiles or (may_be_slide(file.path) and file.time is None)):
        return False
    from segprop.io.images.tiff import is_past_limits  # tifffile is slow to import

    try:
        with file.open() as slide:
            obstacle = _obstacle(slide, options, request, flag)
    except InputError:
        if only_tiles or is_past_limits(file.path):
            raise
        return False
    pixels = math.prod(slide.shape)
    has_room = fits(pixels, slide.channels)
    if options.model and options.find == "all":
        has_room &= can_find_all(slide.shape, len(options.model.classes))
    if only_tiles or not has_room:
        if obstacle:
            otherwise = "; or save it as a picture with segprop crop" if has_room else ""
            reason = "Zarr goes" if only_tiles else f"its {pixels:,} pixels must go"
            raise InputError(f"{file.path}: {reason} a tile at a time, {obstacle}{otherwise}")
        return True
    return not obstacle and (shared_out or (slide.is_tiled and pixels > ROOMY))


def has_overlay(slide: Slide) -> bool:
    return len(slide.shape) == 2 and slide.frames == 1


def mask_in_kind(file: SlideFile, labels: np.ndarray, path: Path) -> bytes | None:
    """The TIFF mask of a tiled TIFF that was held whole is written as that of a larger one is."""
    if path.suffix.lower() not in TIFF_SUFFIXES or not may_be_slide(file.path):
        return None
    try:
        with file.open() as slide:
            if not slide.is_tiled or labels.shape != slide.shape:
                return None
    except InputError:
        return None
    from segprop.io.slides.writing import LabelImage

    tiers, buffer = plan_pyramid([labels.shape]), io.BytesIO()
    levels = [labels[tuple(slice(None, None, factor) for factor in tier.factors)] for tier in tiers]
    LabelImage(slide, tiers, [levels]).write_tiff(buffer, format_suffix(path) in OME_SUFFIXES)
    return buffer.getvalue()


def _obstacle(slide: Slide, options: Options, request: Request, flag: str | None) -> str | None:
    """The end of a sentence, with its remedy."""
    if options.model is None:
        return "which needs --model; make one with segprop learn --crop"
    if flag:
        return f"and {flag} needs the whole picture; leave it out"
    mask, overlay = request.targets["mask"], request.targets.get("overlay")
    if overlay and overlay.suffix != ANY and not has_overlay(slide):
        return "and then only a flat picture gets an overlay; leave --overlay out"
    if mask.suffix.lower() in set(MASK_SUFFIXES) - set(TIFF_SUFFIXES):
        return f"and {mask} would need the whole mask; end its name in .tif or .zarr"
    from segprop.segmentation.models.tiling import why_not_in_tiles  # only a model needs it

    if cause := why_not_in_tiles(options.model.find, options.model.features):
        return f"and {cause}"
    return None
