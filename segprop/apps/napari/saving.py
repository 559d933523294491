"""One image's work as the painting page saves it, so that the commands give the same mask and objects."""

from dataclasses import replace
from pathlib import Path

from segprop.apps.napari.history import Solved
from segprop.apps.napari.solver import LayerRequest
from segprop.apps.paint.class_list import ClassList, with_class
from segprop.apps.paint.photo import DEFAULTS
from segprop.apps.paint.store import backup
from segprop.core.errors import InputError
from segprop.io.atomic import check_outputs, write_files
from segprop.io.classes import FOLDER_LEGEND, MAX_ID, Legend
from segprop.io.extras import Extras, extras_path
from segprop.io.masks import encode_mask, natural_suffix


def save_marks(folder: Path, name: str, request: LayerRequest, step: Solved, image: Path | None) -> Path:
    """Files that it replaces are kept in originals/."""
    ids, class_list, options = step.shown.ids, ClassList(folder / FOLDER_LEGEND), request.options
    if max(ids) > MAX_ID:
        raise InputError(f"a folder of marks holds labels up to {MAX_ID}; save the layers from the File menu")
    if image and image.parent.resolve() == folder.resolve():
        raise InputError(f"{folder}: the image lies there; choose a folder for the marks alone")
    choices = {"method": DEFAULTS["method"], "features": str(options.features), "find": options.find}
    legend = class_list.read() if class_list.path.exists() else Legend({}, choices=choices)
    if gone := ids & legend.merged.keys():
        raise InputError(f"{class_list.path}: label {min(gone)} was merged or deleted there; use another")
    for class_id in ids - legend.classes.keys():
        legend = with_class(legend, class_id)
    counted = sorted({*legend.objects, *(ids & {request.counted})})

    # With another model or other choices, the strokes alone would give another mask.
    is_repeated = not options.model and (DEFAULTS | legend.choices).items() >= choices.items()
    extras = Extras(edits=request.edits, mask=step.corrected or (None if is_repeated else step.shown))
    strokes = folder / f"{Path(name).name}{natural_suffix(MAX_ID, step.marks.ids.ndim)}"
    contents = encode_mask(step.marks.ids.astype("uint8"), legend.colours, strokes.suffix)
    files = {extras_path(strokes): extras.encode(), strokes: contents}
    check_outputs([*files, class_list.path])
    replaced = [path for path, own in files.items() if path.is_file() and path.read_bytes() != own]
    class_list.change(lambda _: replace(legend, objects=tuple(counted)))
    write_files(
        {kept: own for path in replaced for kept, own in backup(path, path.read_bytes()).items()} | files
    )
    return strokes
