"""A picture of strokes, and what they were painted on: a layer, a plain canvas or the photo."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from segprop.core.arrays.values import to_screen
from segprop.core.errors import InputError
from segprop.core.image import Image
from segprop.core.palette import Colour
from segprop.io.images.raster import Raster
from segprop.io.images.read import flatten
from segprop.io.strokes.brushes import find_brushes
from segprop.io.strokes.dabs import Dabs, difference
from segprop.io.strokes.jpeg import noise_level, restored_dabs
from segprop.io.strokes.levels import DRIFT, TRIMAP, are_shades, mostly, recover_trimap

ON_LAYER, ON_CANVAS, ON_PHOTO = "on a transparent layer", "on a plain canvas", "painted on the photo"
SAMPLE = 200_000
SAME = 24  # colours this close count as equal when deciding what the strokes were painted on
FLAT = 3  # a canvas keeps its colour to within this,
BARE = 0.3  # and at least this share of it is left unpainted
GREY = 12  # the channels of a grey differ by no more, even after compression


@dataclass(frozen=True)
class Painting:
    raster: Raster
    """At 8 bits."""
    under: np.ndarray
    kind: str
    unmarked: int | None

    @classmethod
    def of(cls, raster: Raster, photo: Image, unmarked: int | None) -> "Painting":
        raster, photo_rgb = _at_8_bits(raster, photo)
        step = max(1, round((raster.pixels.size / SAMPLE) ** 0.5))
        alpha = None if raster.alpha is None else raster.alpha[::step, ::step]
        sample = _as_seen(replace(raster, pixels=raster.pixels[::step, ::step], alpha=alpha))
        canvas = _commonest(sample)
        off_photo, off_canvas = difference(sample, photo_rgb[::step, ::step]), difference(sample, canvas)
        shown = np.s_[:] if alpha is None else alpha > 0
        if off_photo.mean() < off_canvas.mean() and mostly(off_photo[shown] <= SAME):
            return cls(raster, photo_rgb, ON_PHOTO, unmarked)
        kind = ON_CANVAS if raster.alpha is None else ON_LAYER
        return cls(raster, np.broadcast_to(canvas, (*raster.pixels.shape[:2], 3)), kind, unmarked)

    def plain_ids(self) -> np.ndarray | None:
        """The file's values, if they are ids and not shades of paint."""
        values, alpha, palette = self.raster.pixels, self.raster.alpha, self.raster.palette
        if self.kind == ON_PHOTO or self.raster.lossy:
            return None
        if values.ndim == 3:
            if alpha is not None or (values[..., 1:] != values[..., :1]).any():
                return None
            values = values[..., 0]
        if alpha is not None and not _one_value_is_transparent(values, alpha):
            return None
        brightness = None if palette is None else palette.sum(axis=1, dtype=np.uint16)[values]
        return None if are_shades(values, brightness) else values

    def lossy_trimap(self) -> np.ndarray | None:
        """Its levels, if it is a compressed trimap, whose band would pass for the soft edge of a stroke."""
        on_grey = abs(self.under[0, 0].astype(int) - TRIMAP[1]).max() <= DRIFT  # then the brushes are found
        if self.kind != ON_CANVAS or on_grey or not self.noise:
            return None
        red, green, blue = np.moveaxis(self.seen, -1, 0)
        if any((np.maximum(green, other) - np.minimum(green, other)).max() > GREY for other in (red, blue)):
            return None
        return recover_trimap(green)

    def strokes(self) -> tuple[np.ndarray, list[Colour]]:
        """Each painted pixel's brush, numbered from 1, and the brushes' colours."""
        if self.kind == ON_LAYER and self.raster.alpha is not None:
            return find_brushes(
                Dabs.on_layer(to_screen(np.atleast_3d(self.raster.colours)), self.raster.alpha)
            )
        if self.kind == ON_CANVAS and np.mean(self.strength <= FLAT) < BARE:
            raise InputError(
                "it is neither a plain canvas nor a copy of this photo; "
                "check that it is the right file, or paint on a transparent layer"
            )
        if self.noise:
            return find_brushes(restored_dabs(self.seen, self.under, self.strength, self.noise))
        return find_brushes(Dabs.over(self.seen, self.under, self.strength))

    def holds_lossy_ids(self, brushes: list[Colour]) -> bool:
        """Whether it is compressed, all grey, and on the level that means unmarked."""
        if self.kind != ON_CANVAS or not self.noise or not self.strength.any():
            return False
        on_unmarked = abs(self.under[0, 0].astype(int) - (self.unmarked or 0)).max() <= FLAT
        return bool(on_unmarked) and all(max(brush) - min(brush) <= GREY for brush in brushes)

    @cached_property
    def seen(self) -> np.ndarray:
        return _as_seen(self.raster)

    @cached_property
    def strength(self) -> np.ndarray:
        return difference(self.seen, self.under)

    @cached_property
    def noise(self) -> float:
        return noise_level(self.strength, self.raster.lossy)


def _as_seen(raster: Raster) -> np.ndarray:
    return to_screen(np.atleast_3d(flatten(raster)))


def _at_8_bits(raster: Raster, photo: Image) -> tuple[Raster, np.ndarray]:
    """The strokes with their transparency set apart, and the photo on the same scale."""
    pixels, alpha, photo_rgb = raster.pixels, raster.alpha, photo.rgb
    if pixels.ndim == 3 and pixels.shape[-1] in (2, 4):  # from an array or a deep TIFF
        pixels, alpha = pixels[..., :-1], _scaled(pixels[..., -1], pixels[..., -1].max() or 1)
        alpha = alpha if alpha.min() < 255 else None
    if pixels.dtype != np.uint8:
        white = _white_of(pixels)
        if pixels.dtype == photo.pixels.dtype:  # it may be a copy, which a stretch of its own would hide
            photo_rgb = to_screen(_scaled(photo.pixels[..., :3], white))
        pixels = _scaled(pixels, white)
    return replace(raster, pixels=pixels, alpha=alpha), photo_rgb


def _white_of(pixels: np.ndarray) -> float:
    highest = float(pixels.max(where=np.isfinite(pixels), initial=0))
    usual = (1, 255, 4095, 65535) if pixels.dtype.kind in "fb" else (255, 4095, 65535)
    return next((white for white in usual if highest <= white), highest)


def _scaled(pixels: np.ndarray, white: float) -> np.ndarray:
    return np.nan_to_num(pixels * np.float32(255 / white)).clip(0, 255).round().astype(np.uint8)


def _one_value_is_transparent(values: np.ndarray, alpha: np.ndarray) -> bool:
    if not np.isin(alpha, (0, 255)).all():
        return False
    return bool(((values == values[alpha == 0][0]) == (alpha == 0)).all())


def _commonest(rgb: np.ndarray) -> np.ndarray:
    red, green, blue = np.moveaxis(rgb, -1, 0).astype(np.int32)
    packed, counts = np.unique(red << 16 | green << 8 | blue, return_counts=True)
    return np.array([*int(packed[counts.argmax()]).to_bytes(3)], np.uint8)
