"""The routes about one photo: its work, and all that follows from it."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

from flask import Blueprint, Response, request

from segprop.apps.paint import pictures
from segprop.apps.paint.edits import KINDS
from segprop.apps.paint.folder import PhotoFolder
from segprop.apps.paint.hint import best_place
from segprop.apps.paint.history import UndoStore
from segprop.apps.paint.photo import OpenPhoto
from segprop.apps.paint.review import Review
from segprop.apps.paint.runs import encode_outlined, list_runs
from segprop.apps.paint.state import ServerState
from segprop.apps.paint.status import Status, StatusIndex
from segprop.apps.paint.store import Work, stamp
from segprop.apps.paint.suggester import Suggester
from segprop.core.errors import InputError, one_line
from segprop.segmentation.options import Options
from segprop.workflows.outputs import Cutting, Outputs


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
        return opened(key).outputs(saved(key))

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
        entry, own, change, objects = photos.find(key), opened(key), request.get_json(), None
        match change, photos.review:
            case {"source": "masks"}, Review() as review if entry.stem in review.files:
                objects = review.mask(entry.stem, own.photo, photos.class_list.read()).objects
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
        return Response(pictures.thumbnail(image, stamp(image)), mimetype="image/jpeg")

    @routes.get("/prepare")
    def prepare(key: str) -> tuple[str, int]:
        opened(key).prepared.prepare(Options.of(photos.class_list.read().choices))
        return "", 204

    @routes.get("/preview")
    def preview(key: str) -> Response:
        runs, tag = opened(key).changes(opened(key).preview(saved(key)).labels, request.args.get("since", ""))
        return _runs(runs, tag=tag)

    @routes.get("/mask")
    def mask(key: str) -> Response:
        photo, own = opened(key), saved(key)
        result, shown = photo.result(own), photo.shown(own)
        runs, tag = photo.changes(result.labels, request.args.get("since", ""))
        answer = _runs(
            runs, tag=tag, converged=bool(result.converged), find=result.find, objects=bool(result.given)
        )
        answer.call_on_close(lambda: shown.ids)  # which the next mark would wait for
        return answer

    @routes.get("/objects")
    def objects(key: str) -> Response:
        own = outputs(key)
        counts = Counter(dict.fromkeys(own.counting.class_ids, 0))
        counts.update(int(each.class_id) for each in own.found)
        return _runs(encode_outlined(own.found.numbers()), counts=counts)

    @routes.get("/suggestion")
    def suggestion(key: str) -> Response:
        """The runs of any objects follow those of the mask."""
        found, is_fresh = suggester.suggest(photos.find(key), "patient" in request.args)
        if not found:
            return _runs(b"", fresh=is_fresh, fault=suggester.faults.get(key))
        return _runs(found.runs + found.objects, source=found.source, fresh=is_fresh, bytes=len(found.runs))

    @routes.get("/uncertainty")
    def uncertainty(key: str) -> Response:
        return Response(pictures.doubt(opened(key).result(saved(key)).uncertainty), mimetype="image/png")

    @routes.get("/hint")
    def hint(key: str) -> list[int]:
        own, photo = saved(key), opened(key)
        result = photo.result(own) if own.extras.give_a_mask else photo.preview(own)
        return list(best_place(result.uncertainty))

    @routes.get("/download/<any(mask, overlay, cutout):kind>")
    def download(key: str, kind: str) -> Response:
        own, asked = outputs(key), request.args
        if kind == "overlay":
            view, opacity = asked.get("view", "tint"), min(max(asked.get("opacity", 40, type=int), 0), 100)
            doubt = opened(key).result(saved(key)).uncertainty if view == "uncertainty" else None
            picture = pictures.overlay(own, doubt, opacity / 100 * (view == "tint"))
            return Response(picture, mimetype="image/png")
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
