"""Zeiss's CZI, through its own pylibCZIrw."""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from pylibCZIrw.czi import open_czi

from segprop.core.errors import InputError
from segprop.io.images.microscopes import as_picture, check_sizes, space_of
from segprop.io.images.raster import Raster, Selection, Times
from segprop.io.images.series import Series, choose_series, choose_time


class Tile(NamedTuple):
    plane: dict[str, int]
    """Its index along each axis. An axis may start at any number."""
    box: Any
    pixel_type: str


def read(path: Path, selection: Selection) -> Raster:
    """Each scene is a series, with the planes that it has tiles in. They lie where the file puts them."""
    with open_czi(str(path)) as file:
        facts = ElementTree.fromstring(file.raw_metadata or "<ImageDocument/>")
        names = {
            each.get("Index"): each.get("Name", "") for each in facts.iterfind(".//Dimensions/S/Scenes/Scene")
        }
        boxes: Any = file.scenes_bounding_rectangle_no_pyramid or {
            None: file.total_bounding_rectangle_no_pyramid
        }
        scenes = _survey(path.resolve(), path.stat().st_mtime_ns, path.stat().st_size)
        found = [
            Series(names.get(str(key), ""), space_of(_sizes(own[0], boxes[key])))
            for key, own in scenes.items()
        ]
        scene = list(scenes)[choose_series(found, selection.series)]
        box, points = boxes[scene], scenes[scene]
        tiles = points[choose_time(len(points), selection.time)]
        sizes = _sizes(tiles, box)
        check_sizes(sizes | {"S": 3 if "Bgr" in tiles[0].pixel_type else 1})
        if (count := _count_planes(tiles)) < (planned := sizes["Z"] * sizes["C"]):
            raise InputError(
                f"it has only {count} of the {planned} planes of its slices and channels; "
                "export the channels that have every slice"
            )
        slices = _split(tiles, "Z").values()
        firsts = [[own[0] for own in _split(each, "C").values()] for each in slices]
        voxels = np.stack(
            [
                np.dstack(
                    [file.read(box, own.plane, scene, pixel_type=own.pixel_type)[..., ::-1] for own in each]
                )
                for each in firsts
            ]
        )
    distances = facts.iterfind(".//Scaling/Items/Distance")
    metres = {each.get("Id", ""): float(each.findtext("Value") or 0) for each in distances}
    times = Times(len(points), _seconds(facts, [each[0].plane.get("T", 0) for each in points]))
    raster = as_picture(voxels, dict(zip("ZYXC", voxels.shape, strict=True)), metres, times)
    covered = np.stack([_covered(each, box) for each in slices])
    shape = raster.pixels.shape[: len(raster.axes.rstrip("C"))]
    return raster if covered.all() else replace(raster, alpha=covered.reshape(shape))


@lru_cache(1)  # a clip asks for each of its frames
def _survey(path: Path, *_stamp: int) -> dict[Any, list[list[Tile]]]:
    """The tiles of each scene's time points, without a last one within which the recording was stopped."""
    scenes = defaultdict(list)

    def keep(_: int, block: Any) -> bool:
        plane = block.coordinate.to_dict()
        scenes[plane.pop("S", None)].append(Tile(plane, block.logicalRect, block.pixelType.name))
        return True

    with open_czi(str(path)) as file:
        file.enumerate_subblocks_subset(keep, only_layer0=True)
    points = {key: list(_split(scenes[key], "T").values()) for key in sorted(scenes)}
    return {
        key: own[:-1] if _count_planes(own[-1]) < _count_planes(own[0]) else own
        for key, own in points.items()
    }


def _split(tiles: list[Tile], axis: str) -> dict[int, list[Tile]]:
    parts = defaultdict(list)
    for tile in tiles:
        parts[tile.plane.get(axis, 0)].append(tile)
    return dict(sorted(parts.items()))


def _sizes(tiles: list[Tile], box: Any) -> dict[str, int]:
    indices = {axis: _split(tiles, axis) for axis in ("Z", "C", *tiles[0].plane)}
    depth = max(indices["Z"]) - min(indices["Z"]) + 1
    return {axis: len(own) for axis, own in indices.items()} | {"Z": depth, "Y": box.h, "X": box.w}


def _count_planes(tiles: list[Tile]) -> int:
    return len({tuple(tile.plane.values()) for tile in tiles})


def _seconds(facts: ElementTree.Element, indices: list[int]) -> list[float]:
    if offsets := facts.findtext(".//Dimensions/T/Positions/List/Offsets"):
        return list(map(float, offsets.split()))[: len(indices)]
    step = float(facts.findtext(".//Dimensions/T/Positions/Interval/Increment") or 0)
    return [index * step for index in indices]


def _covered(tiles: list[Tile], box: Any) -> np.ndarray:
    """0 where no tile of a mosaic lies, and else 255."""
    covered = np.zeros((box.h, box.w), np.uint8)
    for _, own, _ in tiles:
        left, top = own.x - box.x, own.y - box.y
        covered[top : top + own.h, left : left + own.w] = 255
    return covered
