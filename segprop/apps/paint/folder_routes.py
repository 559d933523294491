"""The routes about the whole folder: its photos, classes, choices, model and export."""

from typing import Any

from flask import Blueprint, Response, request

from segprop.apps.paint.class_changes import change_classes
from segprop.apps.paint.export import FolderExport
from segprop.apps.paint.folder import PhotoFolder
from segprop.apps.paint.photo import DEFAULTS
from segprop.apps.paint.state import ServerState
from segprop.apps.paint.status import StatusIndex
from segprop.apps.paint.store import stamp
from segprop.apps.paint.suggester import Suggester
from segprop.core.errors import InputError, one_line
from segprop.features.backbone import COLOUR_ONLY, SHORT_NAMES
from segprop.io.classes import Legend, list_classes
from segprop.propagation.methods import METHODS
from segprop.segmentation.options import Options
from segprop.workflows.learn import check_model_target

MODEL = "model.segprop"
OFFERED = {
    "method": list(METHODS),
    "features": [COLOUR_ONLY, *SHORT_NAMES],
    "find": ["auto", "marked", "all"],
    "suggest": ["auto", "model", "frame", "off"],
}


def folder_routes(
    photos: PhotoFolder, statuses: StatusIndex, suggester: Suggester, state: ServerState
) -> Blueprint:
    routes = Blueprint("folder", __name__, static_folder="static", static_url_path="/static")
    class_list, export = photos.class_list, FolderExport(photos, statuses)
    first = DEFAULTS | class_list.read().choices
    offered = {name: list(dict.fromkeys([*usual, first[name]])) for name, usual in OFFERED.items()}

    @routes.get("/")
    def page() -> Response:
        return routes.send_static_file("index.html")

    @routes.get("/folder")
    def contents() -> dict[str, Any]:
        """The photos are listed only if the page's `listed` is out of date."""
        questions, listed = photos.questions(), str(stamp(photos.source))
        current = request.args.get("photo", "")
        found = {} if questions else statuses.look(current=current)
        legend, review, entries = class_list.read(), photos.review, photos.entries()
        doubts = suggester.doubts.copy() if legend.choices.get("suggest") != "off" else {}
        ranked = suggester.mask_doubts.copy()
        doubts |= {each.key: ranked[each.stem] for each in entries if each.stem in ranked} if ranked else {}
        answer = _classes_of(legend) | {
            "questions": questions,
            "choices": DEFAULTS | legend.choices,
            "states": {entry.key: own.state for entry, own in found.items()},
            "revision": next((own.revision for entry, own in found.items() if entry.key == current), None),
            "doubts": doubts,
            "faults": suggester.faults,
            "review": review and {"ranked": len(ranked), "total": len(review.files)},
            "model": suggester.notice(found, legend),
            "export": export.progress.copy(),
            "listed": listed,
        }
        if request.args.get("listed") == listed:
            return answer
        names = [[each.key, each.name] for each in entries]
        last = state.recall("photo", "")
        return answer | {"photos": names, "offered": offered, "last": last, "folder": photos.source.is_dir()}

    @routes.post("/classes")
    def classes() -> dict[str, Any]:
        if photos.questions():
            raise InputError("old class files disagree; answer the question on the page first")
        return {"id": change_classes(photos, statuses, request.get_json())} | _classes_of(class_list.read())

    @routes.post("/model")
    def save_model() -> dict[str, Any]:
        check_model_target(path := photos.exports / MODEL, [])
        taught = suggester.model.save(statuses.look(wait=True, thorough=True), class_list.read(), path)
        return {"taught": taught, "file": one_line(Warning(path))}

    @routes.post("/choices")
    def choose() -> dict[str, Any]:
        match request.get_json():
            case {"name": str(name), "value": value} if value in offered.get(name, ()):
                Options.of(class_list.read().choices | {name: value})  # refuses a missing extra
                photos.choose({name: value})
                return {}
        raise InputError("that was not offered; pass it to segprop paint")

    @routes.post("/answers")
    def answer() -> dict[str, Any]:
        with class_list.lock:
            migration = photos.migration()
            match request.get_json():
                case {"questions": asked, "answers": list(names)} if asked == migration.questions():
                    migration.settle([str(name) for name in names])
                    return {}
        raise InputError("the class files have changed meanwhile; reload the page")

    @routes.post("/export/<form>")
    def start_export(form: str) -> dict[str, Any]:
        export.start(form)
        return {}

    return routes


def _classes_of(legend: Legend) -> dict[str, Any]:
    return {
        "classes": list_classes(legend.classes),
        "merged": legend.merged,
        "objects": legend.objects,
        "background": legend.background,
    }
