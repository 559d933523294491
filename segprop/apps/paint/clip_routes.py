"""The routes about a clip: its timeline, each frame as it is tracked, and the exports of `segprop track`."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from flask import Blueprint, Response, request

from segprop.apps.paint.clip_folder import ClipFolder
from segprop.apps.paint.runs import encode_runs
from segprop.apps.paint.status import StatusIndex
from segprop.apps.paint.tracking import Tracking
from segprop.core.errors import InputError, one_line
from segprop.core.palette import hue_of
from segprop.io.masks import encode_picture
from segprop.io.truth import read_labels
from segprop.workflows.exports import COCO
from segprop.workflows.outputs import OUTPUTS, Cutting
from segprop.workflows.video.linked import CTC, MOT, NUMBERS
from segprop.workflows.video.summaries import TABLE, VIDEO

FORMATS: dict[str, dict[str, Any]] = {
    "Masks": {},
    "Overlay video": {"exports": (VIDEO,)},
    "Overlays": {"extras": ("overlay",)},
    "Cutouts": {"extras": ("cutout",)},
    "Cutout video, ProRes": {"videos": {"alpha": "cutout.mov"}},
    "Cutout video, WebM": {"videos": {"alpha": "cutout.webm"}},
    "Cutout matte, MP4": {"videos": {"matte": "matte.mp4"}},
    "Table": {"exports": (TABLE,)},
    "COCO": {"exports": (COCO,)},
    "MOT": {"exports": (MOT,)},
    "CTC": {"exports": (CTC,)},
}
COLOURS = 255  # after which objects' numbers wrap round, as the page holds a byte for each pixel


def clip_routes(frames: ClipFolder, statuses: StatusIndex) -> Blueprint:
    routes, tracking = Blueprint("clip", __name__), Tracking(frames, statuses)

    @routes.get("/")
    def page() -> str:
        return (
            (Path(routes.root_path) / "static/index.html")
            .read_text("utf-8")
            .replace("<body", '<body class="clip"')
        )

    @routes.get("/clip")
    def timeline() -> dict[str, Any]:
        run, export = tracking.now(), tracking.exported
        return {
            "run": run.number,
            "over": run.is_over,
            "step": run.step,
            "fault": run.fault,
            "doubts": {index: round(doubt, 5) for index, doubt in run.doubts.copy().items()},
            "rate": frames.clip.rate,
            "formats": list(FORMATS),
            "export": export
            and {"over": export.is_over, "fault": export.fault, "out": one_line(Warning(tracking.out))},
        }

    @routes.post("/clip/export")
    def export() -> dict[str, Any]:
        match request.get_json():
            case {"format": str(name), "class": int(class_id)} if name in FORMATS:
                videos = {kind: tracking.out / own for kind, own in FORMATS[name].get("videos", {}).items()}
                cutting = Cutting((class_id,) if name.startswith("Cutout") else ())
                tracking.now(FORMATS[name] | {"videos": videos, "cutting": cutting})
                return {}
        raise InputError("that format was not offered; reload the page")

    @routes.get("/photos/<key>/glimpse")
    def glimpse(key: str) -> Response:
        """Quick enough to play."""
        photo = frames.open(frames.find(key)).photo
        return Response(encode_picture(photo.rgb, ".jpeg", profile=photo.profile), mimetype="image/jpeg")

    @routes.get("/photos/<key>/tracked")
    def tracked(key: str) -> Response:
        """The mask that was last written, and then any objects, whose colours a tint would drown."""
        run, name = tracking.now(), frames.find(key).image.stem
        is_fresh, is_over, mask, objects, shown = int(name) in run.doubts, run.is_over, b"", b"", []
        with suppress(InputError, OSError):  # it is yet to be written
            if is_fresh or not run.fault:
                labels = _written(tracking.out / OUTPUTS["mask"].folder, name)
                mask = encode_runs(labels)
                if NUMBERS in (run.written or ()):
                    numbers = _written(tracking.out / NUMBERS, name).astype(np.int64)
                    is_clear = (numbers > 0) | (labels == frames.class_list.read().background)
                    mask = encode_runs(np.where(is_clear, 0, labels))
                    objects = encode_runs(np.where(numbers, (numbers - 1) % COLOURS + 1, 0))
                    shown = np.unique(numbers[numbers > 0]).tolist()
        colours = {(each - 1) % COLOURS + 1: f"#{bytes(hue_of(each)).hex()}" for each in shown}
        facts = {
            "run": run.number,
            "fresh": is_fresh,
            "over": is_over,
            "bytes": len(mask),
            "count": len(shown),
        }
        headers = {"X-Facts": json.dumps(facts | {"colours": colours})}
        return Response(mask + objects, mimetype="application/octet-stream", headers=headers)

    return routes


def _written(folder: Path, name: str) -> np.ndarray:
    png = folder / f"{name}.png"
    return read_labels(png if png.exists() else png.with_suffix(".tif"))
