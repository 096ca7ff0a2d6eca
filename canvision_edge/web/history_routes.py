"""Looking back: trends, searches, lots, labels and the audit log."""

import io
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Literal

import flask
from PIL import Image
from pydantic import Field
from werkzeug.exceptions import TooManyRequests

from canvision_edge.core.rules import Region
from canvision_edge.history import Mark, NotStoredError, Search
from canvision_edge.web import pictures
from canvision_edge.web.site import Form, actor, asked, jpeg, posted, reply, site
from canvision_edge.wire.messages import Name

routes = flask.Blueprint("history", __name__, url_prefix="/api")

_CAN = f"/cans/<int(max={2**62}):number>"
_Id = Annotated[int, Field(ge=0, le=2**62)]
_PAGE_CANS = 30
_exports = threading.BoundedSemaphore(2)  # so that the server has threads left for the screens


class _Span(Form):
    by: Literal["hour", "shift"] = "hour"
    kind: str | None = None


class _Paged(Search):
    before: _Id | None = None


class _Before(Form):
    before: _Id | None = None


class _Verdict(Form):
    run_id: str
    seq: _Id
    can_id: str


class _Mark(Form):
    box: Region
    kind: Name


class _Label(Form):
    good: bool | None
    marks: tuple[_Mark, ...] = Field(default=(), max_length=50)
    note: str = Field(default="", max_length=500)


@routes.get("/trends")
def trends() -> flask.Response:
    """The last day by hour, or the last week by shift. Places are of the recipe in use."""
    span, history = asked(_Span), site().history
    hours = 23 if span.by == "hour" else 7 * 24
    periods = history.trend(Search(since_s=time.time() - hours * 3600), by=span.by)
    since_s, recipe = periods[0].start_s, site().live.heartbeat().recipe
    return reply(
        {
            "periods": periods,
            "totals": history.totals(Search(since_s=since_s)),
            "places": history.places(Search(since_s=since_s, recipe=recipe, kind=span.kind)),
        }
    )


@routes.get("/cans")
def search() -> flask.Response:
    """One page of a search."""
    paged = asked(_Paged)
    wanted = Search(**paged.model_dump(exclude={"before"}))
    return reply(site().history.search(wanted, limit=_PAGE_CANS, before=paged.before))


@routes.get("/cans.csv")
def spreadsheet() -> flask.Response:
    """All of a search."""
    with ExitStack() as stack:
        stack.enter_context(_exporting())
        response = flask.Response(site().history.csv(asked(Search)), mimetype="text/csv")
        response.call_on_close(stack.pop_all().close)
    response.headers["Content-Disposition"] = 'attachment; filename="cans.csv"'
    return response


@routes.get("/find")
def find() -> flask.Response:
    """The stored can of a verdict on the live screen."""
    can = asked(_Verdict)
    try:
        return reply(site().history.find(can.run_id, can.seq, can.can_id))
    except NotStoredError:
        site().station("writer.flush")
        return reply(site().history.find(can.run_id, can.seq, can.can_id))


@routes.get(_CAN)
def stored_can(number: int) -> flask.Response:
    """With the size of each photo."""
    history = site().history
    can = history.can(number)
    photos = {view.name: history.photo(number, view.name) for view in can.views if view.has_photo}
    sizes = {name: Image.open(io.BytesIO(photo.jpeg)).size for name, photo in photos.items()}
    return reply({"can": can, "sizes": sizes})


@routes.get(f"{_CAN}/<view>.jpg")
def photo(number: int, view: str) -> flask.Response:
    """As it is stored, or with ``?heat``, with its heat map."""
    stored = site().history.photo(number, view)
    if "heat" in flask.request.args:
        return jpeg(pictures.encode(stored.image(), stored.scores, stored.window))
    return jpeg(stored.jpeg)


@routes.post(f"{_CAN}/<view>/label")
def label(number: int, view: str) -> flask.Response:
    """Set a label, or with ``good`` null, remove it. Only quality may clear a known defect."""
    actor()
    said, history = posted(_Label), site().history
    before = [each.label for each in history.can(number).views if each.name == view]
    was_defect = any(old and not old.good for old in before)
    by = actor(loosens=was_defect and said.good is not False).name
    if said.good is None:
        history.unlabel(number, view, by=by)
    else:
        marks = [Mark(mark.box, mark.kind) for mark in said.marks]
        history.label(number, view, good=said.good, marks=marks, by=by, note=said.note)
    return reply()


@routes.get("/labelled")
def labelled() -> flask.Response:
    """The latest labelled cans of the recipe in use, and how many photos have each label."""
    cans = site().history.labelled(recipe=site().live.heartbeat().recipe)
    labels = [view.label.good for can in cans for view in can.views if view.label]
    return reply({"cans": cans[:12], "good": labels.count(True), "defective": labels.count(False)})


@routes.get("/labelled.zip")
def export_labelled() -> flask.Response:
    """Those cans, in the layout that ``train`` reads."""
    actor()
    with _exporting(), tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "labelled")).mkdir()
        site().history.export_labels(folder, recipe=site().live.heartbeat().recipe)
        archive = Path(shutil.make_archive(str(folder), "zip", folder)).open("rb")  # noqa: SIM115
    return flask.send_file(archive, as_attachment=True, download_name="labelled.zip")


@routes.get("/lots")
def lots() -> flask.Response:
    """The latest."""
    return reply(site().history.lots())


@routes.get("/lot")
def lot_report() -> flask.Response:
    """Of the lot named in the query."""
    return reply(site().history.lot_report(flask.request.args.get("lot", "")))


@routes.get("/audit")
def audit() -> flask.Response:
    """One page of the audit log."""
    actor()
    return reply(site().history.audit_log(limit=50, before=asked(_Before).before))


@contextmanager
def _exporting() -> Iterator[None]:
    if not _exports.acquire(blocking=False):
        raise TooManyRequests("Two exports are under way. Wait for one to end.")
    try:
        yield
    finally:
        _exports.release()
