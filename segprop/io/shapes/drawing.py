"""From shapes with ids, and any painted strokes, to the `Annotations` of one photo."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from PIL import Image, ImageDraw

from segprop.core.annotations import Annotations, Box, Click, Outline
from segprop.core.arrays.tiles import relative
from segprop.core.errors import InputError
from segprop.core.geometry import Place
from segprop.core.limits import describe_shape
from segprop.core.solids import SolidBox, VoxelClick
from segprop.core.turned import TurnedBox
from segprop.io.shapes.areas import Area, Bounds, Polygon, Runs, Window
from segprop.io.shapes.placing import on_picture
from segprop.io.shapes.shapes import Points, Shape, ShapeList, corners_of_box

LINE_WIDTH = 3  # pixels
SQUARE = 0.005  # how far a box's corners may differ in their distance from its centre, by rounding
HIDDEN = 0.9  # of an outline

Size = tuple[int, ...]


def shapes_in_pixels(annotation: ShapeList, size: Size, place: Place | None = None) -> list[Shape]:
    """Checked against the photo's size. A box of the background is no object, but a patch of it."""
    if annotation.fault:
        raise InputError(annotation.fault)
    _check_flat(size)
    runs = (part for shape in annotation.shapes for part in shape.parts if isinstance(part, Runs))
    for own in (annotation.size, *(each.size for each in runs)):
        if own and own != size:
            remedy = "turned as viewers show it" if own == size[::-1] else "at this size"
            raise InputError(
                f"it was made for a picture of {describe_shape(own)}, but the photo is "
                f"{describe_shape(size)}; annotate the photo {remedy}"
            )
    shapes = on_picture(annotation, size, place)
    if annotation.in_fractions and all(map(_has_four_corners, shapes)):  # so YOLO writes oriented boxes
        shapes = list(map(_as_turned_box, shapes))
    return [_as_patch(each) if each.label == annotation.background else each for each in shapes]


def draw_shapes(shapes: Sequence[Shape], strokes: Annotations) -> Annotations:
    """`strokes` with these shapes added."""
    size = strokes.marks.shape
    if len(size) > 2:
        return _draw_in_stack(shapes, strokes)
    if any(each.depth for each in shapes):
        raise InputError("it is a flat picture, not a stack; leave z out of each box and click")
    scribbles = strokes.with_classes(int(each.label) for each in shapes)
    boxes, clicks, areas = [], [], []
    for shape in shapes:
        class_id = int(shape.label)
        if shape.kind == "box":
            boxes.append(place_box(shape.points, size, class_id))
        elif shape.kind == "click":
            points = zip(shape.points[::2], shape.points[1::2], strict=True)
            clicks += [Click(*_pixel_at(x, y, size), class_id) for x, y in points]
        elif shape.kind == "line":
            areas.append((Outline(class_id, *_draw_line(shape.points, size)), True))
        else:
            area = Outline(
                class_id, *_draw_area(shape.parts, size), shape.kind != "crowd", number=shape.number
            )
            areas.append((area, shape.kind == "patch"))
    outlines, patches = _part_overlaps(areas)
    marks = scribbles.marks.copy() if patches else scribbles.marks
    for each in sorted(patches, key=lambda each: -np.count_nonzero(each.mask)):  # small over large
        marks[each.box][each.mask] = scribbles.number(each.class_id)
    return replace(
        scribbles,
        marks=marks,
        boxes=(*strokes.boxes, *boxes),
        clicks=(*strokes.clicks, *clicks),
        outlines=(*strokes.outlines, *(each for each in outlines if each.mask.any())),
    )


def _draw_in_stack(shapes: Sequence[Shape], strokes: Annotations) -> Annotations:
    count, size = len(strokes.marks), strokes.marks.shape[1:]
    boxes, clicks = list(strokes.boxes), list(strokes.clicks)
    for shape in shapes:
        if not shape.depth:
            raise InputError(
                "it is a stack, not flat; give a box as X0,Y0,Z0,X1,Y1,Z1 and a click as X,Y,Z,ID"
            )
        if shape.depth[0] >= count or shape.depth[-1] < (shape.kind == "box"):
            raise InputError(f"a {shape.kind} lies outside its {count} slices; count them from 0")
        first = max(int(shape.depth[0]), 0)
        if shape.kind == "box":
            slices = slice(first, min(math.ceil(shape.depth[1]), count))
            boxes.append(SolidBox.of(place_box(shape.points, size, int(shape.label)), slices))
        else:
            x, y = shape.points
            clicks.append(VoxelClick.of(Click(*_pixel_at(x, y, size), int(shape.label)), first))
    drawn = strokes.with_classes(int(each.label) for each in shapes)
    return replace(drawn, boxes=tuple(boxes), clicks=tuple(clicks))


def place_box(points: Points, size: Size, class_id: int) -> Box:
    upright = Box(*fit_box(Polygon(points).bounds(), size), class_id)
    return TurnedBox.within(upright, np.reshape(points, (4, 2))) if len(points) > 4 else upright


def fit_box(corners: Points, size: Size) -> Window:
    """The nearest whole pixels within the picture, and at least one."""
    (x0, y0, x1, y1), (height, width) = corners, size
    if x0 >= width or y0 >= height or x1 <= 0 or y1 <= 0:
        raise _outside(f"the box {x0:g},{y0:g},{x1:g},{y1:g}", size)
    left, top = min(max(round(x0), 0), width - 1), min(max(round(y0), 0), height - 1)
    return left, top, min(max(round(x1), left + 1), width), min(max(round(y1), top + 1), height)


def _check_flat(size: Size) -> None:
    if len(size) != 2:
        raise InputError("files of shapes are for flat pictures; give a stack strokes, --box or --click")


def _as_patch(shape: Shape) -> Shape:
    if shape.kind == "box":
        return Shape("patch", shape.label, parts=(Polygon(corners_of_box(shape)),))
    return replace(shape, kind="patch") if shape.parts else shape


def _has_four_corners(shape: Shape) -> bool:
    return all(isinstance(each, Polygon) and len(each.points) == 8 for each in shape.parts)


def _as_turned_box(shape: Shape) -> Shape:
    """If its corners are right angles."""
    if not (shape.parts and isinstance(part := shape.parts[0], Polygon)):
        return shape
    corners = np.reshape(part.points, (4, 2))
    radii = np.linalg.norm(corners - corners.mean(axis=0), axis=1)
    is_box = np.ptp(radii) < SQUARE * radii.mean() and len(np.unique(corners, axis=0)) == 4
    return Shape("box", shape.label, part.points) if is_box else shape


def _part_overlaps(areas: list[tuple[Outline, bool]]) -> tuple[list[Outline], list[Outline]]:
    """The outlines and the patches among these, which say whether they are patches.

    A patch makes a hole in an outline that is larger, or that it was drawn over without hiding it.
    """
    outlines, patches = (
        [(at, area) for at, (area, own) in enumerate(areas) if own == kind] for kind in (0, 1)
    )
    for (patch_at, patch), (outline_at, outline) in product(patches, outlines):
        pairs = zip(patch.box, outline.box, strict=True)
        shared = tuple(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in pairs)
        if any(span.start >= span.stop for span in shared):
            continue
        of_patch, of_outline = (each.mask[relative(shared, each.box)] for each in (patch, outline))
        both, size = of_patch & of_outline, outline.mask.sum()
        is_hole = patch.mask.sum() < size or (patch_at > outline_at and both.sum() < HIDDEN * size)
        (of_outline if is_hole else of_patch)[both] = False
    return [area for _, area in outlines], [area for _, area in patches]


def _pixel_at(x: float, y: float, size: Size) -> tuple[int, int]:
    """The far edges count, since a pointer can rest on them."""
    if not (0 <= x <= size[1] and 0 <= y <= size[0]):
        raise _outside(f"the click at {x:g},{y:g}", size)
    return min(int(x), size[1] - 1), min(int(y), size[0] - 1)


def _draw_line(points: Points, size: Size) -> tuple[tuple[slice, slice], np.ndarray]:
    x0, y0, x1, y1 = _window([Polygon(points).bounds()], size, margin=LINE_WIDTH)
    canvas, within = Image.new("1", (x1 - x0, y1 - y0)), np.reshape(points, (-1, 2)) - (x0, y0)
    ImageDraw.Draw(canvas).line(within.ravel().tolist(), fill=1, width=LINE_WIDTH)
    ImageDraw.Draw(canvas).point(within.ravel().tolist(), fill=1)  # a line may have no length
    return np.s_[y0:y1, x0:x1], np.array(canvas)


def _draw_area(parts: Sequence[Area], size: Size) -> tuple[tuple[slice, slice], np.ndarray]:
    """Cut to the pixels that it holds."""
    x0, y0, x1, y1 = _window([each.bounds() for each in parts], size)
    mask = np.zeros((y1 - y0, x1 - x0), bool)
    for part in parts:
        mask |= part.draw(x0, y0, x1, y1)
    rows, columns = (np.flatnonzero(mask.any(axis)).tolist() or [0] for axis in (1, 0))
    top, bottom, left, right = rows[0], rows[-1] + 1, columns[0], columns[-1] + 1
    return np.s_[y0 + top : y0 + bottom, x0 + left : x0 + right], mask[top:bottom, left:right].copy()


def _window(bounds: Sequence[Bounds], size: Size, margin: int = 1) -> Window:
    (x0, y0, _, _), (_, _, x1, y1) = np.min(bounds, axis=0), np.max(bounds, axis=0)
    if x0 > size[1] or y0 > size[0] or x1 < 0 or y1 < 0:
        raise _outside(f"the shape at {x0:g},{y0:g}", size)
    corners = math.floor(x0) - margin, math.floor(y0) - margin, math.ceil(x1) + margin, math.ceil(y1) + margin
    return fit_box(corners, size)


def _outside(what: str, size: Size) -> InputError:
    return InputError(
        f"{what} lies outside the photo's {describe_shape(size)}; "
        "give x before y, in pixels of the photo as viewers show it"
    )
