"""The one reader of marks: strokes, shapes, boxes, clicks and a mask become one picture's `Annotations`.

The readers of all but strokes are imported where they are needed, since a short run is mostly imports.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from segprop.core.annotations import FROM_SHAPES, OBJECT, REST, SAVED_AS_IDS, Annotations, Box, Click
from segprop.core.arguments import ImageLike, as_path, file_of, files_of, is_path
from segprop.core.arrays.ids import check_class_count, check_no_zero
from segprop.core.arrays.threads import look_up
from segprop.core.errors import InputError, blaming
from segprop.core.image import Image
from segprop.core.palette import family
from segprop.io.classes import (
    FOLDER_LEGEND,
    MAX_ID,
    KnownClasses,
    Legend,
    agree_on_names,
    find_background,
    free_id,
    legend_path,
    read_class_file,
    read_legend,
    usual_background,
)
from segprop.io.images.formats import stem_of
from segprop.io.shapes.shapes import Shape, ShapeList, is_annotation
from segprop.io.strokes.read import read_strokes
from segprop.io.strokes.trimap import as_trimap

if TYPE_CHECKING:
    from segprop.io.extras import Extras

Marks: TypeAlias = "ImageLike | ShapeList | None"
"""Strokes in any form, a file of shapes, or a picture's part of one that was read with its whole folder."""


def read_annotations(
    image: Image,
    scribbles: Marks = None,
    shapes: Sequence[Shape] = (),
    *,
    mask: "ImageLike | Annotations | None" = None,
    mask_holds: str = "auto",
    names: Mapping[int, str] | None = None,
    background: int | None = None,
    unmarked: int | None = None,
    palette: str | None = None,
    known: KnownClasses | None = None,
    expected: Sequence[int] = (),
) -> Annotations:
    """Ready to segment with. `names` overrule those of the files, and `known` are a model's classes."""
    source = scribbles.path if isinstance(scribbles, ShapeList) else file_of(scribbles)
    annotations = read_marks(image, scribbles, shapes, names, unmarked, known, palette=palette)
    if known:
        annotations = among_known(annotations.outlines_as_strokes(), known, source)
    if mask is not None:
        from segprop.io.whole_masks import add_mask

        annotations = add_mask(annotations, mask, image, mask_holds, background, known, expected)
    with blaming(source):
        # A file of shapes that holds none says that nothing is there. Strokes alone must tell two classes.
        says_more = (
            background or annotations.clicks or annotations.has_objects or annotations.mask is not None
        )
        if not (says_more or (source and annotations.kind == FROM_SHAPES)):
            check_class_count(len(annotations.ids))
        return with_background(annotations, background)


def read_marks(
    image: Image,
    scribbles: Marks = None,
    shapes: Sequence[Shape] = (),
    names: Mapping[int, str] | None = None,
    unmarked: int | None = None,
    known: KnownClasses | None = None,
    trimap: bool = True,
    palette: str | None = None,
) -> Annotations:
    """Just what is marked, of any number of classes, even none. `trimap` is whether it may be one."""
    if is_path(scribbles) and is_annotation(path := as_path(scribbles, "scribbles")):
        from segprop.io.shapes.numbering import number_classes
        from segprop.io.shapes.reading import Index, read_one_file

        boxed = [int(each.label) for each in shapes if each.kind == "box"]
        listed = number_classes(read_one_file(path), names or {}, known and known.naming, boxed)
        scribbles = Index(listed).only(image.path, path)
    if scribbles is None:
        annotations = Annotations.blank(image.shape)
    elif isinstance(scribbles, ShapeList):
        annotations = _from_shapes(scribbles, image)
    else:
        annotations = _from_strokes(scribbles, image, unmarked, palette, trimap and not (known or shapes))
    if shapes:
        from segprop.io.shapes.drawing import draw_shapes

        with blaming(image.path):
            annotations = draw_shapes(shapes, annotations)
    return annotations.with_styles({}, names) if names else annotations


def read_choices(scribbles: object) -> dict[str, Any]:
    """What was chosen on the painting page for this stroke file, or folder of them."""
    if not is_path(scribbles) or is_annotation(path := as_path(scribbles, "scribbles")):
        return {}
    legend = read_class_file(path / FOLDER_LEGEND) if path.is_dir() else read_legend(path)
    return {**legend.choices, "objects": legend.objects} if legend else {}


def with_extras(strokes: Annotations, extras: "Extras", legend: Legend) -> Annotations:
    """With the painting page's boxes, clicks, mask and edits of objects, and the folder's background."""
    extras.check_fit(strokes.marks.shape)
    history = extras.answer.history if extras.answer else None
    annotations, background = (
        strokes.with_classes({*extras.ids, *(history.ids if history else ())}),
        legend.background,
    )
    if extras.leave_a_rest(annotations.ids):
        background = background or free_id({*legend.classes, *legend.merged, *annotations.ids})
        annotations = annotations.with_classes([background])
    if answer := extras.answer:
        numbers = np.searchsorted([0, *annotations.ids], np.arange(MAX_ID + 1)).astype(np.uint8)
        are_same = all(numbers[each] == each for each in answer.ids)
        annotations = replace(
            annotations,
            mask=answer.labels if are_same else look_up(numbers, answer.labels),
            mask_objects=answer.objects if OBJECT in annotations.ids else None,
        )
    elif extras.boxes and annotations.ids == [background]:  # their class was merged into it
        annotations = replace(annotations, mask=np.ones_like(annotations.marks))
    return replace(
        annotations.with_styles(legend.colours, legend.names),
        background=background if background in annotations.ids else None,
        boxes=tuple(Box(*each) for each in extras.boxes if each[-1] != background),
        clicks=tuple(starmap(Click, extras.clicks)),
        edits=extras.edits,
        history=history,
        complete=True,
    )


def with_background(annotations: Annotations, given: int | None = None) -> Annotations:
    """Settle which class takes whatever no other claims. It needs no mark."""
    background = _choose_background(annotations) if given is None else given
    if background in {box.class_id for box in annotations.boxes}:
        raise InputError(f"a box has the background's id, {background}; draw boxes around objects only")
    if background is not None:
        annotations = replace(annotations.with_classes([background]), background=background)
    if len(annotations.ids) > 1:
        check_class_count(len(annotations.ids))
    return annotations


def _choose_background(annotations: Annotations) -> int | None:
    ids, named, stroked = annotations.ids, find_background(annotations.names), annotations.stroked
    boxed = {box.class_id for box in annotations.boxes}
    if annotations.history:  # the newest mark alone must give what all of them would
        stroked = stroked.union(*(each.strokes.classes for each in annotations.history.parts))
    if annotations.background is not None:
        return annotations.background
    if named in ids:
        return named
    if boxed and named is None and len(stroked) > 1 and (others := stroked - boxed):
        # A box adds its object to what the strokes alone would give, so they still share the rest.
        return REST if REST in others else min(others) if len(others) == 1 else None
    if annotations.object_ids or (len(ids) < 2 and annotations.mask is None):
        return usual_background(annotations, boxed or ids)
    if len(ids) == 2 and annotations.clicks and not stroked:  # an object and its ground
        return REST if REST in ids else max(ids)
    return None


def _from_shapes(shapes: ShapeList, image: Image) -> Annotations:
    from segprop.io.shapes.drawing import draw_shapes, shapes_in_pixels

    is_shared = image.path and shapes.path.stem != stem_of(image.path)
    with blaming(f"{shapes.path} ({image.path.name})" if image.path and is_shared else shapes.path):
        drawn = draw_shapes(
            shapes_in_pixels(shapes, image.shape, image.place), Annotations.blank(image.shape)
        )
    return replace(drawn, names=dict(shapes.names), files=files_of(shapes.path))


def _from_strokes(
    source: ImageLike, image: Image, unmarked: int | None, palette: str | None, may_be_trimap: bool
) -> Annotations:
    strokes = read_strokes(source, image, unmarked, palette)
    path = as_path(source) if is_path(source) else None
    if path and (legend := read_legend(path)):
        from segprop.io.extras import read_extras

        extras = read_extras(path, legend)
        with blaming(path):
            return with_extras(strokes, extras, legend)
    return as_trimap(strokes) if may_be_trimap and unmarked is None else strokes


def among_known(annotations: Annotations, known: KnownClasses, source: Path | None) -> Annotations:
    with blaming(source):
        check_no_zero(annotations.ids)
        if annotations.kind not in (SAVED_AS_IDS, FROM_SHAPES):
            _check_brushes(annotations, known)
    namer = legend_path(source) if source and annotations.kind != FROM_SHAPES else source
    names = agree_on_names([known.naming, (namer or Path("--name"), annotations.names)])
    styled = annotations.with_classes(known.colours).with_styles(known.colours, names)
    return replace(styled, files=styled.files + known.files)


def _check_brushes(strokes: Annotations, known: KnownClasses) -> None:
    """A brush has its id by its hue, which in the model may be another class's."""
    for class_id, brush in strokes.palette.items():
        alike = [key for key, colour in known.colours.items() if family(colour) == family(brush)]
        if alike and class_id not in alike:
            raise InputError(
                f"a {family(brush)} brush means id {class_id}, but the model's {family(brush)} class is "
                f"id {alike[0]}; save these strokes as ids"
            )
