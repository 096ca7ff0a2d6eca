"""Logins, roles and bad input, over real HTTP."""

import csv
import io
import re
from contextlib import closing
from pathlib import Path

import pytest
from werkzeug.exceptions import TooManyRequests, Unauthorized

from canvision_edge import web
from canvision_edge.core import CanvisionError
from canvision_edge.web.sessions import IDLE_S, Sessions
from canvision_edge.web.users import Role, Users
from tests.web.line import PASSWORD, Client, Line, bad, good


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    with closing(Line(tmp_path_factory.mktemp("data"), web=True, web_names=("line.test",))) as line:
        yield line


@pytest.fixture(scope="module")
def operator(line):
    return Client(line.url, "operator")


@pytest.fixture(scope="module")
def quality(line):
    return Client(line.url, "quality")


def test_every_change_needs_a_login(line):
    source = "".join(path.read_text() for path in Path(web.__file__).parent.glob("*.py"))
    paths = set(re.findall(r'routes\.post\(f?"/?(.+?)"', source)) - {"login", "logout"}
    assert len(paths) > 10
    for path in paths:
        status, _ = Client(line.url).post(path.replace("{_CAN}/<view>", "cans/1/side"))
        assert status == 401, path
    assert Client(line.url).fetch("api/audit")[0] == 401


def test_another_site_cannot_use_a_browser_that_is_logged_in(line, operator):
    assert operator.post("lot", {"Origin": line.url[:-1]}, lot="ours")[0] == 200
    foreign = (
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Host": "other.test", "Origin": "http://other.test"}, 403),
    )
    for headers, status in foreign:
        assert operator.post("lot", headers, lot="theirs")[0] == status, headers
    assert line.station.orders.lot == "ours"
    assert operator.fetch("", Host="line.test")[0] == 200
    assert "frame-ancestors 'none'" in operator.headers["Content-Security-Policy"]
    cookie = Client(line.url, "operator").headers["Set-Cookie"]
    assert ("HttpOnly" in cookie, "SameSite=Strict" in cookie) == (True, True)


def test_only_quality_may_loosen_and_only_with_a_reason_pass_a_known_defect(
    line, operator, quality
):
    label = f"cans/{line.stored(line.run(bad())[0]).id}/side/label"
    assert operator.post(label, good=False)[0] == 200
    assert [operator.post(label, good=good)[0] for good in (True, None)] == [403, 403]
    assert operator.post("drift")[0] == 403
    for loosening in {"false_reject_rate": 1e-6}, {"ignore": [[150, 150, 20, 20]]}:
        assert operator.post("try/rules", view="side", revision=1, **loosening)[0] == 200
        assert operator.post("apply", job=operator.job()["id"])[0] == 403
    tried = operator.job()["id"]

    missed = f"cans/{line.stored(line.run(good())[0]).id}/side/label"
    assert operator.post(missed, good=False)[0] == 200
    assert "labelled since" in quality.post("apply", job=tried)[1]
    quality.post("try/rules", view="side", revision=1, false_reject_rate=1e-6)
    assert quality.post("apply", job=tried)[0] == 409, "not the change that is on trial"
    assert "Give a reason" in quality.post("apply", job=quality.job()["id"], override=" ")[1]
    assert line.run(good())[0].revision == 1


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("lot", {"lot": "a\nb"}, "printable"),
        ("lot", {"lot": "x" * 65}, "at most 64"),
        ("challenge", {"bad": 0, "good": 1}, "bad: should be greater"),
        ("acknowledge", {}, "nothing to acknowledge"),
        ("try/product", {"name": "default", "number": 2, "cans": 50}, "already a recipe"),
        ("try/product", {"name": "7", "number": 2, "cans": 50}, "should have a letter"),
        ("try/rules", {"view": "lid", "revision": 1}, "Choose one of: side"),
        ("try/rules", {"view": "side", "revision": 9}, "changed meanwhile"),
        ("cans/99999/side/label", {"good": True}, "99999"),
    ],
)
def test_bad_input_is_explained(operator, path, body, words):
    status, error = operator.post(path, **body)
    assert (400 <= status < 500, words in error) == (True, True), error


def test_a_change_that_cannot_be_used_fails_on_trial(operator):
    operator.post("try/rules", view="side", revision=1, ignore=[[0, 0, 4000, 4000]])
    assert "cover the whole can" in operator.job()["error"]
    operator.post("rollback")
    assert "nothing to roll back" in operator.job()["error"]


def test_odd_requests_get_no_server_error(line):
    paths = ["cans?since_s=nan", "cans?x=1", f"cans/{2**70}", "cans?before=-1", "lot?lot=%00"]
    paths += ["aim/lid.jpg", "live/1/lid.jpg", "trends?by=year", "find", "cans.csv?reason=x"]
    for path in paths * 2:
        assert Client(line.url).fetch(f"api/{path}")[0] in {400, 404}, path


def test_a_typed_formula_is_text_in_the_csv(line, operator):
    operator.post("lot", lot="=1+1")
    line.stored(line.run(good())[0])
    for _ in range(3):  # each gives back its place among the exports
        _, body = operator.fetch("api/cans.csv?lot=%3D1%2B1")
        (row,) = csv.DictReader(io.StringIO(body.decode("utf-8-sig")))
        assert row["lot"] == "'=1+1"


def test_sessions_lapse_and_guesses_are_rationed(tmp_path):
    users, now = Users(tmp_path), [0]
    assert users.all() == {}
    with pytest.raises(CanvisionError, match="8 to 128"):
        users.add("shift a", Role.OPERATOR, "short")
    users.add("shift a", Role.OPERATOR, PASSWORD)
    assert PASSWORD not in (tmp_path / "users.json").read_text()
    sessions = Sessions(users, lambda: now[0])
    for name in ("shift a",) * 4 + ("nobody",):
        with pytest.raises(Unauthorized):
            sessions.log_in(name, "a guess", "phone")
    with pytest.raises(TooManyRequests):
        sessions.log_in("shift a", PASSWORD, "phone")
    watching, acting = (sessions.log_in("shift a", PASSWORD, "panel") for _ in range(2))
    now[0] = IDLE_S
    assert all((sessions.user(watching), sessions.user(acting, acts=True)))
    now[0] += 1
    assert (sessions.user(watching), sessions.user(acting).role) == (None, Role.OPERATOR)
    users.remove("shift a")
    assert sessions.user(acting) is None
