"""The page's routes. They are private to the page that ships with them."""

import logging
import mimetypes
import socket
from typing import Any

from flask import Blueprint, Flask, Response, abort, request
from PIL import Image
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from segprop.errors import InputError, MissingExtraError, one_line
from segprop.features.backbone import COLOUR_ONLY, SHORT_NAMES
from segprop.files.classes import list_classes, parse_classes
from segprop.files.masks import encode_picture
from segprop.jobs.settings import Settings
from segprop.methods import METHODS, make_method
from segprop.paint.album import Album
from segprop.paint.guard import protect
from segprop.paint.hint import best_place
from segprop.paint.runs import encode_runs
from segprop.paint.sheet import OutdatedError, Sheet
from segprop.palette import default_colours, to_hex
from segprop.pictures.overlay import draw_uncertainty

LOSSLESS_PIXELS = 2_000_000
UNCERTAINTY_SIDE = 2000
STATUS = {InputError: 400, MissingExtraError: 400, OutdatedError: 409}


def listen(app: Flask, port: int) -> BaseWSGIServer:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    try:
        bound = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"port {port} is taken or not allowed; choose another, or leave --port out"
        ) from error
    with bound:
        return make_server("127.0.0.1", port, app, threaded=True, fd=bound.fileno())


def make_app(album: Album, method: str, features: str, token: str) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it down as plain text
    app = Flask(__name__, static_folder=None)
    protect(app, token)
    app.register_blueprint(_routes(album, method, features), url_prefix=f"/{token}")

    @app.errorhandler(Exception)
    def explain(error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return Response(error.description, error.code, mimetype="text/plain")
        return Response(one_line(error), STATUS.get(type(error), 500), mimetype="text/plain")

    return app


def _routes(album: Album, method: str, features: str) -> Blueprint:
    routes = Blueprint("page", __name__, static_folder="static", static_url_path="/static")
    offered = list(dict.fromkeys([features, COLOUR_ONLY, *SHORT_NAMES]))

    def sheet(number: int) -> Sheet:
        return album.open(number) if number < len(album) else abort(404)

    def settings() -> Settings:
        if (chosen := request.args.get("features", features)) not in offered:
            raise InputError("those features were not offered; pass them to segprop paint --features")
        return Settings(make_method(request.args.get("method", method)), chosen)

    @routes.get("/")
    def page() -> Response:
        return routes.send_static_file("index.html")

    @routes.get("/album")
    def contents() -> dict[str, Any]:
        return {
            "photos": album.listing(),
            "methods": list(dict.fromkeys([method, *METHODS])),
            "features": offered,
            "colours": [to_hex(colour) for colour in default_colours(range(256))],
        }

    @routes.get("/photos/<int:number>")
    def facts(number: int) -> dict[str, Any]:
        own = sheet(number)
        height, width = own.photo.shape
        return {
            "width": width,
            "height": height,
            "classes": list_classes(own.classes),
            "file": str(own.strokes),
        }

    @routes.get("/photos/<int:number>/picture")
    def picture(number: int) -> Response:
        shown = Image.fromarray(sheet(number).photo.rgb)
        kind = "png" if shown.width * shown.height <= LOSSLESS_PIXELS else "jpeg"
        return Response(encode_picture(shown, f".{kind}"), mimetype=f"image/{kind}")

    @routes.get("/photos/<int:number>/strokes")
    def strokes(number: int) -> Response:
        return _binary(encode_runs(sheet(number).marks))

    @routes.post("/photos/<int:number>/strokes")
    def edit(number: int) -> dict[str, bool]:
        match request.get_json():
            case {"runs": runs, "classes": classes}:
                return {"done": sheet(number).edit(runs, parse_classes(classes))}
        abort(400, "an edit needs runs and classes")

    @routes.get("/photos/<int:number>/prepare")
    def prepare(number: int) -> tuple[str, int]:
        sheet(number).segmenter(settings())
        return "", 204

    @routes.get("/photos/<int:number>/<any(preview, mask):stage>")
    def mask(number: int, stage: str) -> Response:
        own = sheet(number)
        result = own.preview(settings()) if stage == "preview" else own.segment(settings())
        response = _binary(encode_runs(result.labels))
        response.headers["X-Converged"] = str(int(result.converged))
        return response

    @routes.get("/photos/<int:number>/uncertainty")
    def uncertainty(number: int) -> Response:
        doubt = sheet(number).segment(settings()).uncertainty
        step = -(-max(doubt.shape) // UNCERTAINTY_SIDE)
        shown = Image.fromarray(draw_uncertainty(doubt[::step, ::step]))
        shown.putpalette([level for amount in range(256) for level in (amount, amount * 3 // 4, 0)])
        return Response(encode_picture(shown), mimetype="image/png")

    @routes.get("/photos/<int:number>/hint")
    def hint(number: int) -> list[int]:
        return list(best_place(sheet(number).preview(settings()).uncertainty))

    @routes.get("/photos/<int:number>/download/<any(mask, overlay, cutout):kind>")
    def download(number: int, kind: str) -> Response:
        outputs = sheet(number).outputs(settings(), request.args.get("class", type=int))
        return Response(getattr(outputs, kind)(".png"), mimetype="image/png")

    return routes


def _binary(contents: bytes) -> Response:
    return Response(contents, mimetype="application/octet-stream")
