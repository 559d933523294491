"""The page's server. Its routes are private to the page that ships with them."""

import logging
import mimetypes
import secrets
import socket
from contextlib import suppress

from flask import Flask, Response
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from segprop.apps.live.cancel import CancelledError
from segprop.apps.paint.clip_folder import ClipFolder
from segprop.apps.paint.edits import DeletedClassError
from segprop.apps.paint.folder import PhotoFolder
from segprop.apps.paint.folder_routes import folder_routes
from segprop.apps.paint.guard import protect
from segprop.apps.paint.photo_routes import photo_routes
from segprop.apps.paint.state import ServerState
from segprop.apps.paint.status import StatusIndex
from segprop.apps.paint.suggester import Suggester
from segprop.core.errors import InputError, MissingExtraError, one_line

STATUS = {InputError: 400, MissingExtraError: 400, CancelledError: 409, DeletedClassError: 410}


def start(photos: PhotoFolder, port: int | None) -> tuple[BaseWSGIServer, str]:
    """With its address: the last one if that is free, so that a page left open can save what it holds."""
    state = ServerState(photos.source, photos.scribbles)
    token = state.recall("token", "") or secrets.token_urlsafe(24)
    app, server = make_app(photos, token, state), None
    if not port:
        with suppress(InputError):
            server = listen(app, state.recall("port", 0))
    server = server or listen(app, port or 0)
    state.keep("token", token)
    state.keep("port", server.port)
    return server, f"http://127.0.0.1:{server.port}/{token}/"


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


def make_app(photos: PhotoFolder, token: str, state: ServerState) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it down as plain text
    app = Flask(__name__, static_folder=None)
    protect(app, token)
    statuses = StatusIndex(photos, state)
    parts = photos, statuses, Suggester(photos, statuses, state), state
    if isinstance(photos, ClipFolder):
        from segprop.apps.paint.clip_routes import clip_routes  # slow to import

        app.register_blueprint(clip_routes(photos, statuses), url_prefix=f"/{token}")  # its page goes first
    app.register_blueprint(folder_routes(*parts), url_prefix=f"/{token}")
    app.register_blueprint(photo_routes(*parts), url_prefix=f"/{token}/photos/<key>")

    @app.errorhandler(Exception)
    def explain(error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return Response(error.description, error.code, mimetype="text/plain")
        return Response(one_line(error), STATUS.get(type(error), 500), mimetype="text/plain")

    return app
