"""What a user may do to the classes. Whatever it is, every stroke keeps its meaning."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from segprop.apps.paint.class_list import class_called, with_class, with_rest
from segprop.apps.paint.folder import PhotoFolder
from segprop.apps.paint.status import StatusIndex
from segprop.apps.paint.store import is_ours, read_work, recolour, write_work
from segprop.core.errors import InputError
from segprop.core.image import Image
from segprop.io.classes import Legend, free_id, list_classes, parse_classes
from segprop.io.folders import fold_name
from segprop.io.images.formats import read_raster, stem_of

MOST_STROKED = 0.5  # of a picture; more is a photo that was taken for strokes


def change_classes(photos: PhotoFolder, statuses: StatusIndex, request: Any) -> int | None:
    """Returns the id of a class that was added."""
    legend, accepted = photos.class_list.read(), set()
    if _changed(legend, request, ()).colours != legend.colours:
        found = statuses.look(wait=True)  # before the lock, which the brush needs
        accepted = {each for own in found.values() if own.state == "accepted" for each in own.ids}
    with photos.class_list.lock:
        old = photos.class_list.read()
        needs_heir = request.get("into") == 0 and request.get("id") in accepted
        new = _changed(with_rest(old) if needs_heir else old, request, statuses.ids)
        if new.colours != old.colours:
            _save_colours_as_ids(photos, statuses, old)
        photos.class_list.change(lambda _: new)
        if any(new.colours.get(key, own) != own for key, own in old.colours.items()):
            for path in photos.stroke_files():
                if is_ours(path, old):
                    recolour(path, new.colours)
    return min(new.classes.keys() - old.classes.keys(), default=None)


def _save_colours_as_ids(photos: PhotoFolder, statuses: StatusIndex, legend: Legend) -> None:
    """An editor's strokes are read by the classes' colours, so they must be settled before those change."""
    listing, unread = photos.listing(), set(photos.stroke_files())
    for entry, status in statuses.look(wait=True, thorough=True).items():
        with suppress(InputError):  # it is reported when the photo is opened
            strokes = photos.strokes(entry, listing)
            if status.by_colour:
                work = read_work(strokes, photos.reader.picture(entry.image), legend)
                write_work(strokes, work, work, legend, entry.image)
            if status.state != "faulty":
                unread.discard(strokes)
    # Their photo is away or damaged for now. Only strokes that were painted over it cannot be read without.
    for strokes in (each for each in unread if each.is_file() and not is_ours(each, legend)):
        with suppress(InputError):
            work = read_work(
                strokes, Image(np.zeros((*read_raster(strokes).pixels.shape[:2], 3), np.uint8)), legend
            )
            is_alone = len(listing.get(fold_name(stem_of(strokes)), ())) < 2
            if work.by_colour and is_alone and work.marks.astype(bool).mean() < MOST_STROKED:
                write_work(strokes, work, work, legend, photos.source)


def _changed(legend: Legend, request: Any, in_files: Collection[int]) -> Legend:
    match request:
        case {"add": True}:  # an id is never used twice
            class_id = free_id({*legend.classes, *legend.merged, *in_files})
            added, name = with_class(legend, class_id), str(request.get("name", "")).strip()
            is_free = name and class_called(legend, name) is None
            return _restyled(added, class_id, {"name": name}) if is_free else added
        case {"id": int(class_id)} if class_id not in legend.classes:
            raise InputError("that class was merged or deleted meanwhile")
        case {"id": int(class_id), "name": str(name)} if name.strip():
            if class_called(legend, name) not in (None, class_id):
                raise InputError(f"another class is called “{name}”; choose another name, or merge the two")
            return _restyled(legend, class_id, {"name": name.strip()})
        case {"id": int(class_id), "colour": str(colour)}:
            return _restyled(legend, class_id, {"colour": colour})
        case {"id": int(class_id), "counted": bool(wanted)}:
            objects = {*legend.objects, class_id} if wanted else set(legend.objects) - {class_id}
            return replace(legend, objects=tuple(sorted(objects)))
        case {"id": int(class_id), "background": True}:
            return replace(legend, background=class_id)
        case {"id": int(class_id), "into": int(other)}:
            return _merged(legend, class_id, other)
    raise InputError("that is no change to a class")


def _restyled(legend: Legend, class_id: int, fields: dict[str, str]) -> Legend:
    (entry,) = list_classes({class_id: legend.classes[class_id]})
    return replace(legend, classes=legend.classes | parse_classes([entry | fields]))


def _merged(legend: Legend, old: int, new: int) -> Legend:
    """Into 0 to delete. Files of ids stay as they are, however many there are."""
    classes = {key: style for key, style in legend.classes.items() if key != old}
    if new not in (0, *classes):
        raise InputError("that class was merged or deleted meanwhile")
    if not classes:
        raise InputError("the last class cannot be deleted; rename it")
    background = (new or None) if legend.background == old else legend.background
    merged, heirs = (
        {key: heir if own == old else own for key, own in gone.items()} | {old: heir}
        for gone, heir in ((legend.merged, new), (legend.heirs, new or background or 0))
    )
    counted = {*legend.objects, new} if old in legend.objects and new != background else legend.objects
    return replace(
        legend,
        classes=classes,
        merged=merged,
        objects=tuple(sorted(classes.keys() & counted)),
        background=background,
        vacated={key: own for key, own in heirs.items() if own != merged[key]},
    )
