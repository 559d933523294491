"""The pictures that the page shows and downloads."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageDraw

from segprop.analysis.drawing.overlay import draw_overlay, draw_strokes, draw_uncertainty
from segprop.apps.paint.frames import Reader
from segprop.core.annotations import Annotations
from segprop.core.image import Image
from segprop.io.masks import encode_picture
from segprop.workflows.outputs import Outputs

LOSSLESS_PIXELS = 2_000_000
UNCERTAINTY_SIDE = 2000
THUMBNAIL = (160, 120)
EDIT_COLOURS = {"split": "#00e5ff", "join": "#76ff03", "remove": "#ff9100"}  # as in layers.js
PEN = 1 / 400  # of the picture's side
DOUBT = np.array([1, 0.25, 1])  # magenta, as in the page's legend


def picture(photo: Image) -> tuple[bytes, str]:
    shown = PIL.Image.fromarray(photo.rgb)
    kind = "png" if shown.width * shown.height <= LOSSLESS_PIXELS else "jpeg"
    return encode_picture(shown, f".{kind}", profile=photo.profile), f"image/{kind}"


@lru_cache(5000)
def thumbnail(reader: Reader, image: Path, _stamp: object) -> bytes:
    photo = reader.picture(image)
    shown = PIL.Image.fromarray(photo.rgb if photo.rgb.ndim == 3 else photo.rgb[0])
    shown.thumbnail(THUMBNAIL)
    return encode_picture(shown, ".jpeg", profile=photo.profile)


def doubt(uncertainty: np.ndarray) -> bytes:
    step = -(-max(uncertainty.shape) // UNCERTAINTY_SIDE)
    shown = PIL.Image.fromarray(draw_uncertainty(uncertainty[::step, ::step]))
    shown.putpalette(_doubt_colours().tobytes())
    return encode_picture(shown)


def are_plain(outputs: Outputs) -> bool:
    """Whether the objects are just the pieces of the classes, which the mask's own outlines show."""
    return not (outputs.result.given or outputs.counting.class_ids or outputs.annotations.edits)


def overlay(outputs: Outputs, uncertainty: np.ndarray | None, opacity: float) -> bytes:
    """As the page shows it."""
    photo, result, marks = outputs.image, outputs.result, outputs.annotations
    if uncertainty is None:
        objects = result.given if are_plain(outputs) else outputs.found
        shown = draw_overlay(photo.rgb, result.numbers, marks, objects, opacity)
    else:
        grey = np.asarray(PIL.Image.fromarray(photo.rgb).convert("L"))[..., None] // 2
        lit = np.maximum(grey, _doubt_colours()[draw_uncertainty(uncertainty)])
        shown = draw_strokes(lit, marks.marks, marks.colours)
    return encode_picture(_with_prompts(shown, marks), ".png", photo.calibration, photo.profile)


def _with_prompts(rgb: np.ndarray, marks: Annotations) -> np.ndarray:
    """Boxes, clicks and edits of objects, each edged with white."""
    picture, unit = PIL.Image.fromarray(rgb), max(1, round(PEN * max(rgb.shape)))
    pen, colours = PIL.ImageDraw.Draw(picture), marks.palette
    paths: list[tuple[Any, Any]] = [
        ([(x0, y0), (x1 - 1, y0), (x1 - 1, y1 - 1), (x0, y1 - 1), (x0, y0)], colours[own])
        for x0, y0, x1, y1, own in marks.boxes
    ]
    paths += [([(x, y)], colours[own]) for x, y, own in marks.clicks]
    for points, colour in paths + [(each.points, EDIT_COLOURS[each.kind]) for each in marks.edits]:
        for ink, width in (("white", 3 * unit), (colour, unit)):
            if len(points) > 1:
                pen.line(points, ink, width, "curve")
            else:
                pen.circle(points[0], width / 2 + 1.5 * unit, ink)
    return np.asarray(picture)


def _doubt_colours() -> np.ndarray:
    return np.outer(np.arange(256), DOUBT).astype(np.uint8)
