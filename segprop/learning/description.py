"""The features of a picture's pixels, worked out a tile at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from segprop.core.arrays.resample import cells_around
from segprop.core.arrays.tiles import Tile, shape_of, tiles
from segprop.features.filters import REACH, Response, components, responses
from segprop.features.levels import Levels
from segprop.features.picture import Picture
from segprop.learning.borders import black_level, find_black, without
from segprop.learning.overview import Overview

TILE_VALUES = {2: 32_000_000, 3: 50_000_000}  # pixels × features, by the count of axes
FEATURES, PER_CHANNEL = 32, 7  # roughly


@dataclass(frozen=True)
class Levelling:
    """What brings one picture to the terms of the examples."""

    levels: Levels
    black: float | None
    """The value up to which flat areas hold no data, if any do."""

    @classmethod
    def of(cls, overview: Overview, usual: Levels, skips_black: bool) -> tuple["Levelling", np.ndarray]:
        """Also the patches that it went by."""
        sample, patches = overview.even_sample, overview.any_patches
        black = black_level(sample, usual) if skips_black else None
        sample, patches = (without(each, find_black(each, black)) for each in (sample, patches))
        return cls(Levels.of(sample, patches, usual), black), patches


class Description:
    def __init__(self, picture: Picture, levelling: Levelling, usual: Levels, placed: bool) -> None:
        """A `placed` description also says where each pixel lies, and which way its slopes run."""
        levels = levelling.levels.like(usual)
        self.black = find_black(picture.pixels, levelling.black)
        self.levelled = levels(picture.pixels)
        if self.black is not None:
            self.levelled[:, self.black] = 0
        self.shape, self.spacing, self._placed = picture.shape, picture.spacing, placed
        self._darkness = (-levels.middle / levels.span).clip(-1e4, 1e4)
        halos = [math.ceil(REACH[len(self.shape)] / step) for step in self.spacing]
        pixels = TILE_VALUES[len(self.shape)] // (FEATURES + PER_CHANNEL * len(self.levelled))
        self.tiles = list(tiles(self.shape, max(pixels, 1), halos))

    def features(self, tile: Tile) -> Iterator[Response]:
        """Of the tile's core. Those of a placed description begin with those of any other."""
        for kind, values in responses(
            self.levelled[:, *tile.window], self._darkness, self.spacing, self._placed
        ):
            yield kind, values[tile.inner]
        for along, side in zip(np.ogrid[tile.core], self.shape, strict=True) if self._placed else ():
            place = ((along + 0.5) / side - 0.5).astype(np.float32)
            for values in (place, 2 * abs(place) - 0.5):
                yield "position", np.broadcast_to(values, shape_of(tile.core))

    def at(self, where: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """A row for each pixel, whose coordinates are a column of `where`, and the kind of each feature."""
        rows, order = [], []
        for tile in self.tiles:
            if (own := _within(where, tile)).size:
                places = tuple(where[:, own] - [[span.start] for span in tile.core])
                kinds, columns = zip(
                    *((kind, each[places]) for kind, each in self.features(tile)), strict=True
                )
                rows.append(np.transpose(columns))
                order.append(own)
        return np.vstack(rows)[np.argsort(np.concatenate(order))], list(kinds)

    def pixels_around(self, where: np.ndarray) -> np.ndarray:
        """For each pixel, a row of components for itself and for each pixel next to it along an axis."""
        axes = np.eye(len(where), dtype=int)
        steps = np.c_[0 * axes[0], axes, -axes]
        around = (where[..., None] + steps[:, None]).clip(0, np.subtract(self.shape, 1)[:, None, None])
        return np.moveaxis(components(self.levelled[:, *around]), 0, -1)


def interpolate(grid: np.ndarray, where: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A row for each of some pixels, from a grid that covers the picture and has its channels last."""
    axes = [cells_around(side, cells) for side, cells in zip(shape, grid.shape, strict=False)]
    rows = np.zeros((where.shape[1], grid.shape[-1]), np.float32)
    for corner in product((0, 1), repeat=len(shape)):
        parts = [
            (around[end, at], shares[end, at])
            for (around, shares), end, at in zip(axes, corner, where, strict=True)
        ]
        cells, weights = zip(*parts, strict=True)
        rows += grid[cells] * np.prod(weights, axis=0)[:, None]
    return rows


def _within(where: np.ndarray, tile: Tile) -> np.ndarray:
    inside = [
        (along >= span.start) & (along < span.stop) for along, span in zip(where, tile.core, strict=True)
    ]
    return np.flatnonzero(np.all(inside, axis=0))
