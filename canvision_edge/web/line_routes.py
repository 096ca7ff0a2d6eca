"""Running the line: the live screen, logins, the lot, the recipe in use and challenge checks."""

import time
from contextlib import suppress

import flask
from pydantic import Field

from canvision_edge.core import CanvisionError
from canvision_edge.history import Search
from canvision_edge.station.challenge import MOST_CANS, Challenge
from canvision_edge.station.orders import RECIPE_HOLD
from canvision_edge.station.recipes import RecipeNumber
from canvision_edge.web.link import SilentError
from canvision_edge.web.site import Form, actor, cookie, jpeg, posted, reply, site, token
from canvision_edge.web.workshop import wait_for_switch
from canvision_edge.wire.messages import Name

routes = flask.Blueprint("line", __name__, url_prefix="/api")


class _Login(Form):
    name: Name
    password: str = Field(max_length=128)


class _Lot(Form):
    lot: Name


class _Switch(Form):
    number: RecipeNumber


class _Check(Form):
    bad: int = Field(ge=1, le=MOST_CANS)
    good: int = Field(ge=1, le=MOST_CANS)


@routes.get("/live")
def live() -> flask.Response:
    """What every screen's header shows, and with ``?cans``, the latest can and reject."""
    now, user, job = site().live.snapshot(), site().sessions.user(token()), site().workshop.job
    if now.heartbeat is None:
        raise SilentError
    can, reject = site().live.latest() if "cans" in flask.request.args else (None, None)
    return reply(
        {
            "heartbeat": now.heartbeat,
            "figures": now.figures,
            "clock_synced": now.history.clock_synced,
            "drift_learning": now.drift_learning,
            "challenge": now.challenge and _progress(now.challenge),
            "can": can and can.facts,
            "reject": reject and reject.facts,
            "user": user and {"name": user.name, "role": user.role},
            "job": job.title if job and not job.is_applied else None,
        }
    )


def _progress(check: Challenge) -> dict[str, object]:
    return {"bad": check.bad, "good": check.good, "cans": [r.facts() for r in check.results]}


@routes.get("/live/<int:seq>/<view>.jpg")
def live_picture(seq: int, view: str) -> flask.Response:
    """With its heat map."""
    return jpeg(site().live.picture(seq, view))


@routes.get("/aim/<view>.jpg")
def aim(view: str) -> flask.Response:
    """What the camera sees."""
    picture, sharpness = site().live.peek(view)
    response = jpeg(picture)
    response.headers["X-Sharpness"] = f"{sharpness:.3f}"
    return response


@routes.get("/shift")
def shift() -> flask.Response:
    """This shift's totals, and whether it has passed a challenge check."""
    history = site().history
    start_s, _ = history.shift_at(time.time())
    checked = any(last.passed and last.at_s >= start_s for last in history.challenges(limit=1))
    return reply({"totals": history.totals(Search(since_s=start_s)), "checked": checked})


@routes.post("/login")
def log_in() -> flask.Response:
    """Begin a session."""
    login, address = posted(_Login), flask.request.remote_addr or ""
    if not site().users.all():
        raise CanvisionError(
            "There is no user yet. On the station, run: canvision-edge user add NAME --role quality"
        )
    session = site().sessions.log_in(login.name, login.password, address)
    site().sessions.log_out(token())
    with suppress(CanvisionError):  # a full disk must not lock the operators out
        site().history.audit(login.name, "log in", {"from": address})
    response = reply()
    is_https = flask.request.headers.get("Origin", "").startswith("https:")
    response.set_cookie(cookie(), session, httponly=True, samesite="Strict", secure=is_https)
    return response


@routes.post("/logout")
def log_out() -> flask.Response:
    """End the session."""
    site().sessions.log_out(token())
    return reply()


@routes.post("/lot")
def set_lot() -> flask.Response:
    """Name the lot from the next can on."""
    by = actor().name
    return reply(site().station("keeper.set_lot", posted(_Lot).lot.strip(), by))


@routes.post("/switch")
def switch() -> flask.Response:
    """Switch recipe, and say how that went."""
    by = actor().name
    site().station("keeper.switch", str(posted(_Switch).number), by)
    wait_for_switch(site().station)
    if failure := site().live.heartbeat().holds.get(RECIPE_HOLD):
        raise CanvisionError(failure)
    return reply()


@routes.get("/challenges")
def challenges() -> flask.Response:
    """The latest checks."""
    return reply(site().history.challenges(limit=20))


@routes.post("/challenge")
def start_challenge() -> flask.Response:
    """Take the next cans for known ones."""
    by, check = actor().name, posted(_Check)
    return reply(site().station("keeper.start_challenge", check.bad, check.good, by))


@routes.post("/challenge/cancel")
def cancel_challenge() -> flask.Response:
    """End the check under way, which has then not passed."""
    site().station("keeper.audit", actor().name, "cancel challenge")
    return reply(site().station("keeper.end_challenge"))


@routes.post("/acknowledge")
def acknowledge() -> flask.Response:
    """Let the station run after a failed check."""
    return reply(site().station("keeper.acknowledge", actor().name))


@routes.post("/drift")
def accept_drift() -> flask.Response:
    """Take today's pictures for normal, which ends the drift warnings."""
    return reply(site().station("accept_drift", actor(loosens=True).name))
