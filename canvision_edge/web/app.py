"""Puts the page together, and serves it."""

import logging
import socket

import flask
import waitress
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from canvision_edge.core import CanvisionError
from canvision_edge.history import History, NotStoredError
from canvision_edge.service.log import Log, open_log
from canvision_edge.station.folder import HISTORY
from canvision_edge.station.recipes import Recipes
from canvision_edge.vision.threads import use_one_thread
from canvision_edge.web import guard, history_routes, line_routes, metrics, recipe_routes
from canvision_edge.web.link import Remote, SilentError
from canvision_edge.web.live import Live
from canvision_edge.web.process import PageSettings
from canvision_edge.web.sessions import Sessions
from canvision_edge.web.site import Site, reply
from canvision_edge.web.users import Users
from canvision_edge.web.workshop import Workshop

_MOST_BODY_BYTES = 64 * 1024
_MOST_CONNECTIONS = 200
_THREADS = 6


def serve(listener: socket.socket, station: Remote, settings: PageSettings) -> None:
    """Until the process ends."""
    use_one_thread()
    logging.getLogger("waitress").setLevel(logging.CRITICAL)  # it would warn of every busy moment
    with open_log() as log:
        waitress.serve(
            _make_app(station, settings, log),
            sockets=[listener],
            threads=_THREADS,
            connection_limit=_MOST_CONNECTIONS,
            channel_timeout=30,
            max_request_body_size=_MOST_BODY_BYTES,
            max_request_header_size=_MOST_BODY_BYTES,
            ident="canvision-edge",
        )


def _make_app(station: Remote, settings: PageSettings, log: Log) -> flask.Flask:
    history = History(settings.data / HISTORY, settings.config.history)
    recipes, users = Recipes(settings.data), Users(settings.data)
    workshop = Workshop(station, recipes, history, log)
    app = flask.Flask(__name__)
    app.extensions["site"] = Site(
        settings, station, Live(station), history, recipes, users, Sessions(users), workshop
    )
    app.before_request(guard.check_request)
    app.after_request(guard.add_headers)
    app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))
    for module in (line_routes, history_routes, recipe_routes, metrics):
        app.register_blueprint(module.routes)

    @app.errorhandler(Exception)
    def explain(error: Exception) -> flask.Response:
        status, words = _explain(error)
        if status == 500:
            log.error("a request failed", path=flask.request.path, exc_info=error)
        return reply({"error": words}, status)

    return app


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.code or 400, error.description or error.name
    if isinstance(error, ValidationError):
        mistake = error.errors()[0]
        rule = mistake["msg"].removeprefix("Value error, ").removeprefix("Input ")
        return 400, f"{'.'.join(map(str, mistake['loc'])) or 'The request'}: {rule}."
    if isinstance(error, CanvisionError):
        return {SilentError: 503, NotStoredError: 404}.get(type(error), 409), str(error)
    return 500, "The page failed. See the station's log."
