"""Segment a slide: its mask, an overlay that fits a screen, and any objects."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from segprop.analysis.drawing.overlay import draw_layers
from segprop.core.arguments import files_of
from segprop.core.arrays.tiles import whole
from segprop.core.arrays.values import to_screen
from segprop.core.errors import InputError, blaming, needing_extra
from segprop.core.palette import Colour
from segprop.io.atomic import check_apart, check_outputs
from segprop.io.images.formats import TIFF_SUFFIXES
from segprop.io.masks import OME_SUFFIXES, encode_array, encode_picture, format_suffix
from segprop.io.slides.opening import SlideFile, files_in, is_zarr
from segprop.io.slides.pyramid import plan_pyramid
from segprop.io.slides.slide import Slide
from segprop.io.slides.writing import LabelImage
from segprop.io.writer import Contents, Writer, save
from segprop.segmentation.model import plan_tiles
from segprop.segmentation.models.storage import StoredModel
from segprop.segmentation.models.tiling import Tiling
from segprop.segmentation.objects import parting_of
from segprop.segmentation.options import Options
from segprop.workflows.outputs import PICTURE_SUFFIXES
from segprop.workflows.request import ANY, Request
from segprop.workflows.runner.key import describe_settings, make_key
from segprop.workflows.runner.run import Runner
from segprop.workflows.runner.scratch import scratch_folder
from segprop.workflows.slides.masking import TimePoint, make_mask, make_pyramid
from segprop.workflows.slides.route import has_overlay

OVERLAY_SIDE = 2048
LABEL_IMAGES = ("mask", "objects")


@dataclass(frozen=True)
class SlideDone:
    paths: dict[str, Path]
    counts: dict[str, int]
    converged: bool


def segment_slide(file: SlideFile, options: Options, request: Request, runner: Runner) -> SlideDone:
    """Whatever can be refused is refused before any work."""
    assert options.model
    model, before = options.model, file.fingerprint()
    with file.open() as slide:
        paths = _choose_paths(request, slide, file.stem)
    with blaming(file.path):
        tiling = plan_tiles(model, slide.shape, slide.channels, slide.spacing, options.allow_foreign)
        request.check_classes(model.classes.tolist())
    _check_paths(paths, files_of(file.path, model.path))
    runner.start(len(tiling.cores))
    key, mask = make_key(describe_settings(options, before, tiling.sides)), paths["mask"]
    with scratch_folder(mask.with_name(f".{mask.name[:100]}.partial"), key, mask, runner.say) as scratch:
        drafts, done = _draft(file, slide, tiling, options, request, paths, scratch, runner)
        if file.fingerprint() != before:
            raise InputError(f"{file.path}: it changed during this run; run it again")
        # The mask comes last, so that it vouches for all the rest.
        save(
            {paths[kind]: drafts[kind] for kind in reversed(paths)}, file.path, writer=Writer([], runner.say)
        )
    return done


def _draft(
    file: SlideFile,
    slide: Slide,
    tiling: Tiling,
    options: Options,
    request: Request,
    paths: dict[str, Path],
    scratch: Path,
    runner: Runner,
) -> tuple[dict[str, Contents], SlideDone]:
    assert options.model
    model, everywhere, folder = options.model, replace(file, path=file.path.absolute()), scratch / "drafts"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    frames = [TimePoint(everywhere, number, scratch / str(number)) for number in range(slide.frames)]
    tiers = plan_pyramid(slide.level_shapes)
    small = next(tier for tier in tiers if max(tier.shape) <= OVERLAY_SIDE) if "overlay" in paths else None
    masked = [make_mask(frame, tiling, options.method, small, runner) for frame in frames]
    images = {"mask": [make_pyramid(each.mask, tiers, runner) for each in masked]}
    counts: dict[str, int] = {}
    if request.counting.class_ids:
        from segprop.workflows.slides.counting import count_frames  # slow to import

        masks, table = [each.mask for each in masked], folder / "measurements.part"
        numbers, counts = count_frames(
            frames,
            masks,
            request.counting,
            parting_of(options, len(model.classes)),
            model.names,
            table,
            runner,
        )
        images["objects"] = [make_pyramid(each, tiers, runner) for each in numbers]
    runner.close()  # the workers' memory is free for the writing

    for kind, levels in images.items():
        image = LabelImage(slide, tiers, levels, _styles(model) if kind == "mask" else {})
        if _is_folder(paths[kind]):
            image.write_zarr(folder / f"{kind}.part", f"{file.stem} {kind}")
        else:
            image.write_tiff(folder / f"{kind}.part", format_suffix(paths[kind]) in OME_SUFFIXES)
    for path in files_in(folder):
        with path.open("rb+") as opened:
            os.fsync(opened.fileno())
    drafts: dict[str, Contents] = {kind: folder / f"{kind}.part" for kind in paths}
    if small and (thumbnail := masked[0].thumbnail) is not None:
        labels = images["mask"][0][tiers.index(small)][whole(small.shape)]
        drafts["overlay"] = _overlay(thumbnail, labels, model, paths["overlay"].suffix)
    return drafts, SlideDone(paths, counts, all(each.converged for each in masked))


def _choose_paths(request: Request, slide: Slide, stem: str) -> dict[str, Path]:
    """By kind. The objects take the form of the mask."""
    mask, overlay = request.targets["mask"], request.targets.get("overlay")
    mask = Path(f"{stem}_mask{slide.suffix}") if mask.suffix == ANY else mask
    if mask.suffix.lower() not in (".zarr", *TIFF_SUFFIXES, *[""] * slide.suffix.endswith(".zarr")):
        raise InputError(f"{mask}: a mask that is made in tiles needs a name that ends in .tif or .zarr")
    if mask.name in ("", ".."):
        raise InputError(f"{mask}: give the mask a name of its own, such as mask.ome.zarr")
    if slide.frames > 1 and not _is_folder(mask):
        raise InputError(f"{mask}: the mask of a time series is written as Zarr; end its name in .zarr")
    paths = {"mask": mask}
    if overlay and overlay.suffix.lower() not in (ANY, *PICTURE_SUFFIXES):
        raise InputError(f"{overlay}: --overlay cannot write this format; end its name in .png")
    if overlay and has_overlay(slide):
        paths["overlay"] = mask.with_name(f"{stem}_overlay.png") if overlay.suffix == ANY else overlay
    if request.counting.class_ids:
        zarr = ".zarr" if slide.suffix == ".zarr" else ".ome.zarr"
        paths["objects"] = mask.with_name(
            f"{stem}_objects{zarr if _is_folder(mask) else format_suffix(mask)}"
        )
        paths["measurements"] = mask.with_name(f"{stem}_objects.csv")
    return paths


def _check_paths(paths: Mapping[str, Path], inputs: Sequence[Path]) -> None:
    folders = [paths[kind] for kind in LABEL_IMAGES if kind in paths and _is_folder(paths[kind])]
    if folders:
        with needing_extra("zarr"):
            import zarr  # noqa: F401 (now, and not after hours of work)
    check_apart(paths.values(), [*inputs, *folders])
    check_outputs(path for path in paths.values() if not (path in folders and path.is_dir()))
    for folder in folders:
        if folder.is_dir() and not is_zarr(folder) and any(folder.iterdir()):
            raise InputError(f"{folder}: this folder holds other files, so it stays; choose another name")


def _is_folder(labels: Path) -> bool:
    return labels.suffix.lower() not in TIFF_SUFFIXES


def _styles(model: StoredModel) -> dict[int, tuple[Colour, str | None]]:
    return {class_id: (colour, model.names.get(class_id)) for class_id, colour in model.known.colours.items()}


def _overlay(pixels: np.ndarray, labels: np.ndarray, model: StoredModel, suffix: str) -> bytes:
    numbers, colours = (
        np.searchsorted(model.classes, labels, "right"),
        [own for own, _ in _styles(model).values()],
    )
    picture = draw_layers(to_screen(pixels), numbers, np.zeros_like(labels), colours)
    if suffix.lower() in TIFF_SUFFIXES:
        return encode_array(picture, suffix, "YXS")
    return encode_picture(Image.fromarray(picture), suffix)
