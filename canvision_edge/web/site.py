"""What the routes share: the station, its files, and the request in hand."""

from dataclasses import dataclass
from typing import TypeVar

import flask
from pydantic import BaseModel, ConfigDict
from pydantic_core import to_json
from werkzeug.exceptions import Forbidden, Unauthorized

from canvision_edge.history import History
from canvision_edge.station.recipes import Recipe, Recipes
from canvision_edge.web.link import Remote
from canvision_edge.web.live import Live
from canvision_edge.web.process import PageSettings
from canvision_edge.web.sessions import Sessions
from canvision_edge.web.users import Role, User, Users
from canvision_edge.web.workshop import Workshop

_Form = TypeVar("_Form", bound=BaseModel)


class Form(BaseModel):
    """What a request brings."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True, slots=True)
class Site:
    """One for the process."""

    settings: PageSettings
    station: Remote
    live: Live
    history: History
    recipes: Recipes
    users: Users
    sessions: Sessions
    workshop: Workshop

    def recipe(self) -> Recipe:
        """The stored form of the recipe in use."""
        return self.recipes.find(self.live.heartbeat().recipe or "")


def site() -> Site:
    """That of the request in hand."""
    found: Site = flask.current_app.extensions["site"]
    return found


def cookie() -> str:
    """The session cookie's name. Browsers share cookies between ports, and stations must not."""
    return f"canvision-{flask.request.environ['SERVER_PORT']}"


def token() -> str:
    """The request's session, or an empty one."""
    return flask.request.cookies.get(cookie(), "")


def actor(*, loosens: bool = False) -> User:
    """The user who is logged in, and who must have the quality role to loosen inspection."""
    if (user := site().sessions.user(token(), acts=True)) is None:
        raise Unauthorized("Log in first.")
    if loosens and user.role is not Role.QUALITY:
        raise Forbidden("This loosens inspection, so it needs someone with the quality role.")
    return user


def posted(form: type[_Form]) -> _Form:
    """The request's JSON."""
    return form.model_validate_json(flask.request.get_data())


def asked(form: type[_Form]) -> _Form:
    """The request's query. An empty value is none."""
    return form.model_validate({key: value for key, value in flask.request.args.items() if value})


def reply(content: object = None, status: int = 200) -> flask.Response:
    """JSON."""
    return flask.Response(
        to_json(content, inf_nan_mode="null"), status, mimetype="application/json"
    )


def jpeg(content: bytes) -> flask.Response:
    """A picture."""
    return flask.Response(content, mimetype="image/jpeg")
