"""The routes about one photo: its work, and all that follows from it."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from flask import Blueprint, Response, request

from segprop.apps.paint import pictures
from segprop.apps.paint.edits import KINDS
from segprop.apps.paint.folder import PhotoFolder
from segprop.apps.paint.hint import best_place
from segprop.apps.paint.history import UndoStore
from segprop.apps.paint.photo import OpenPhoto
from segprop.apps.paint.runs import decode_runs, encode_outlined, list_runs
from segprop.apps.paint.state import ServerState
from segprop.apps.paint.status import Status, StatusIndex
from segprop.apps.paint.store import Work, stamp
from segprop.apps.paint.suggester import Suggester
from segprop.core.errors import InputError, one_line
from segprop.io.extras import SavedMask
from segprop.workflows.outputs import Cutting, Outputs
from segprop.workflows.request import MAX_PNG_OBJECTS


def photo_routes(
    photos: PhotoFolder, statuses: StatusIndex, suggester: Suggester, state: ServerState
) -> Blueprint:
    routes, history = Blueprint("photo", __name__), UndoStore(state.history)
    routes.before_request(suggester.request_begins)
    routes.teardown_request(suggester.request_ends)

    def opened(key: str) -> OpenPhoto:
        return photos.open(photos.find(key))

    def saved(key: str) -> Work:
        own = opened(key)
        return own.read(own.strokes or photos.strokes(photos.find(key)))[0]

    def outputs(key: str) -> Outputs:
        own = opened(key)
        if "suggested" in request.args and own.suggested:
            return own.if_accepted(own.suggested)
        return own.outputs(saved(key))

    def given_objects(key: str, source: object) -> np.ndarray | None:
        """Those that a mask under review tells apart."""
        stem, review = photos.find(key).stem, photos.review
        if source != "masks" or not review or stem not in review.files:
            return None
        return review.mask(stem, opened(key).photo, photos.class_list.read()).objects

    def check_settled() -> None:
        if photos.questions():
            raise InputError("old class files disagree; answer the question on the page first")

    @routes.get("/work")
    def work(key: str) -> dict[str, Any]:
        check_settled()
        entry = photos.find(key)
        own, revision = opened(key).read(strokes := photos.strokes(entry))
        statuses.note(entry, Status.of(own, opened(key).photo, strokes, revision))
        if state.recall("photo", "") != key:
            state.keep("photo", key)
        return _facts(own, revision) | {
            "shape": own.marks.shape,
            "runs": list_runs(own.marks),
            "add": {kind: getattr(own.extras, kind) for kind in KINDS},
            "file": one_line(Warning(strokes)),
        }

    @routes.post("/work")
    def edit(key: str) -> dict[str, Any]:
        entry, own, change = photos.find(key), opened(key), request.get_json()
        objects = given_objects(key, isinstance(change, dict) and change.get("source"))
        with photos.class_list.lock:
            check_settled()
            edited, before, revision = own.edit(photos.strokes(entry), change, history, objects)
            assert own.strokes
            statuses.note(entry, Status.of(edited, own.photo, own.strokes, revision))
        return _facts(edited, revision) | {"before": before}

    @routes.get("/picture")
    def picture(key: str) -> Response:
        contents, kind = pictures.picture(opened(key).photo)
        return Response(contents, mimetype=kind)

    @routes.get("/thumbnail")
    def thumbnail(key: str) -> Response:
        image = photos.find(key).image
        return Response(pictures.thumbnail(photos.reader, image, stamp(image)), mimetype="image/jpeg")

    @routes.get("/prepare")
    def prepare(key: str) -> tuple[str, int]:
        photos.open(photos.find(key), "ahead" in request.args).prepare()
        return "", 204

    @routes.get("/preview")
    def preview(key: str) -> Response:
        photo, rough = opened(key), request.args.get("rough") == "true"
        runs, tag = photo.changes(photo.preview(saved(key), rough).labels, request.args.get("since", ""))
        return _runs(runs, tag=tag)

    @routes.get("/mask")
    def mask(key: str) -> Response:
        photo, own = opened(key), saved(key)
        result, shown = photo.result(own), photo.shown(own)
        runs, tag = photo.changes(result.labels, request.args.get("since", ""))
        facts = {
            "converged": bool(result.converged),
            "find": result.find,
            "features": result.options.features,
        }
        answer = _runs(runs, tag=tag, **facts)
        answer.call_on_close(lambda: shown.text)  # which the next mark would wait for
        return answer

    @routes.get("/objects")
    def objects(key: str) -> Response:
        own = outputs(key)
        counts = Counter(dict.fromkeys(own.counting.class_ids, 0))
        counts.update(int(each.class_id) for each in own.found)
        return _runs(b"" if pictures.are_plain(own) else encode_outlined(own.found.numbers()), counts=counts)

    @routes.get("/suggestion")
    def suggestion(key: str) -> Response:
        found, is_fresh = suggester.suggest(photos.find(key), "patient" in request.args)
        if not found:
            return _runs(b"", fresh=is_fresh, fault=suggester.faults.get(key))
        own = opened(key)
        own.suggested = SavedMask(decode_runs(found.runs, own.photo.shape), given_objects(key, found.source))
        return _runs(found.runs, source=found.source, fresh=is_fresh)

    @routes.get("/uncertainty")
    def uncertainty(key: str) -> Response:
        return Response(pictures.doubt(outputs(key).result.uncertainty), mimetype="image/png")

    @routes.get("/hint")
    def hint(key: str) -> list[int]:
        own, photo = saved(key), opened(key)
        result = photo.result(own) if own.extras.give_a_mask else photo.sketch(own, rough=True)
        return list(best_place(result.uncertainty))

    @routes.get("/download/<any(mask, overlay, cutout, objects, measurements):kind>")
    def download(key: str, kind: str) -> Response:
        own, asked = outputs(key), request.args
        if kind == "overlay":
            view, opacity = asked.get("view", "tint"), min(max(asked.get("opacity", 40, type=int), 0), 100)
            doubt = own.result.uncertainty if view == "uncertainty" else None
            picture = pictures.overlay(own, doubt, opacity / 100 * (view == "tint"))
            return Response(picture, mimetype="image/png")
        if kind == "measurements":
            return Response(own.encode(kind, ".csv"), mimetype="text/csv")
        if kind == "objects" and max(own.found.numbering(), default=0) > MAX_PNG_OBJECTS:
            raise InputError("a PNG cannot number so many objects; export the folder, or use segprop segment")
        if kind == "cutout":
            if (class_id := asked.get("class", type=int)) not in own.annotations.ids:
                raise InputError("the chosen class is not on this photo; choose the class to cut out")
            own = replace(own, cutting=Cutting((class_id,)))
        return Response(own.encode(kind, ".png"), mimetype="image/png")

    return routes


def _facts(work: Work, revision: str) -> dict[str, Any]:
    extras = work.extras
    return {
        "revision": revision,
        "state": work.state,
        "ids": work.ids,
        "corrected": bool(extras.mask),
        "declined": extras.declined,
    }


def _runs(contents: bytes, **facts: object) -> Response:
    return Response(contents, mimetype="application/octet-stream", headers={"X-Facts": json.dumps(facts)})
