"""The routes about the whole folder: its photos, classes, choices and export."""

import os
from typing import Any

from flask import Blueprint, Response, abort, request

from segprop.errors import InputError
from segprop.features.backbone import COLOUR_ONLY, SHORT_NAMES
from segprop.files.classes import list_classes
from segprop.methods import METHODS
from segprop.paint.album import Album
from segprop.paint.export import Export
from segprop.paint.memory import Memory
from segprop.paint.sheet import DEFAULTS, settings_of
from segprop.paint.store import recolour, stamp
from segprop.paint.suggester import Suggester
from segprop.paint.survey import Survey

OFFERED = {
    "method": list(METHODS),
    "features": [COLOUR_ONLY, *SHORT_NAMES],
    "find": ["auto", "marked", "all"],
    "suggest": ["auto", "model", "frame", "off"],
}


def folder_routes(album: Album, survey: Survey, suggester: Suggester, memory: Memory) -> Blueprint:
    routes = Blueprint("folder", __name__, static_folder="static", static_url_path="/static")
    book, export = album.book, Export(album)
    first = DEFAULTS | book.read().choices
    offered = {name: list(dict.fromkeys([*usual, first[name]])) for name, usual in OFFERED.items()}

    @routes.get("/")
    def page() -> Response:
        return routes.send_static_file("index.html")

    @routes.get("/album")
    def contents() -> dict[str, Any]:
        """The photos are listed only if the page's `listed` is out of date."""
        questions, listed = album.questions(), str(stamp(album.source))
        current = request.args.get("photo", "")
        found = {} if questions else {each.key: own for each, own in survey.look(current=current).items()}
        legend = book.read()
        answer = {
            "questions": questions,
            "classes": list_classes(legend.classes),
            "merged": legend.merged,
            "objects": legend.objects,
            "choices": DEFAULTS | legend.choices,
            "states": {key: own.state for key, own in found.items()},
            "revision": own.revision if (own := found.get(current)) else None,
            "doubts": suggester.doubts.copy() if legend.choices.get("suggest") != "off" else {},
            "export": export.progress.copy(),
            "listed": listed,
        }
        if request.args.get("listed") == listed:
            return answer
        photos = [
            [each.key, os.fsencode(each.image.name).decode(errors="replace")] for each in album.entries()
        ]
        last = memory.recall("photo", "")
        return answer | {"photos": photos, "offered": offered, "last": last, "folder": album.source.is_dir()}

    @routes.post("/classes")
    def change_classes() -> dict[str, Any]:
        if album.questions():
            raise InputError("old class files disagree; answer the question on the page first")
        match request.get_json():
            case {"add": True}:
                return {"id": book.add(survey.ids)}
            case {"id": int(class_id), "name": str(name)}:
                book.restyle(class_id, {"name": name})
            case {"id": int(class_id), "colour": str(colour)}:
                book.restyle(class_id, {"colour": colour})
                recolour_files()
            case {"id": int(class_id), "split": bool(wanted)}:
                book.split(class_id, wanted)
            case {"id": int(class_id), "into": int(other)}:
                book.merge(class_id, other)
            case _:
                abort(400, "that is no change to a class")
        return {}

    def recolour_files() -> None:
        files = [album.folder / name for names in album.listing().values() for name in names]
        for path in [album.scribbles] if album.one_file else files:
            with book.lock:
                if path.is_file():
                    recolour(path, {key: style.colour for key, style in book.read().classes.items()})

    @routes.post("/choices")
    def choose() -> dict[str, Any]:
        match request.get_json():
            case {"name": str(name), "value": value} if value in offered.get(name, ()):
                settings_of(book.read().choices | {name: value})  # a missing extra is said before it is saved
                book.choose({name: value})
                return {}
        raise InputError("that was not offered; pass it to segprop paint")

    @routes.post("/answers")
    def answer() -> dict[str, Any]:
        with book.lock:
            migration = album.migration()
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
