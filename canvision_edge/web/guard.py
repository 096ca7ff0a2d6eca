"""Keeps other sites from reading the page, or making a browser act on it."""

import ipaddress
import socket
from urllib.parse import urlsplit

import flask
from werkzeug.exceptions import Forbidden, UnsupportedMediaType

from canvision_edge.web.site import site

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def check_request() -> None:
    """Refuse a name that is not this station's, and a change that its own page did not send."""
    request = flask.request
    if not _is_ours(request.host):
        # Another site can point its own name at this address, and is then of the same origin.
        raise Forbidden("This station does not go by that name. Add the name to web_names.")
    is_foreign = request.headers.get("Sec-Fetch-Site", "none") not in {"same-origin", "none"}
    if request.method in {"GET", "HEAD"}:
        if is_foreign and request.path.startswith("/api/"):
            raise Forbidden("Only the station's own page may ask this.")
        return
    origin = request.headers.get("Origin")
    if is_foreign or (origin is not None and origin.partition("://")[2] != request.host):
        raise Forbidden("Only the station's own page may change it.")
    if not request.is_json:  # which no form can send, nor any script of another site unasked
        raise UnsupportedMediaType("Send JSON, as application/json.")


def add_headers(response: flask.Response) -> flask.Response:
    """Let no script but the page's own run, and no other page frame it."""
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _is_ours(host: str) -> bool:
    config, own = site().settings.config, socket.gethostname()
    names = ("localhost", own, f"{own}.local", (config.web or "").rpartition(":")[0])
    try:
        name = urlsplit(f"//{host}").hostname or ""
        if name not in {each.lower() for each in (*names, *config.web_names)}:
            ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
