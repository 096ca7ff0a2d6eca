import time
from datetime import datetime

import pytest
from pydantic import ValidationError

from canvision_edge.core import Reason
from canvision_edge.history import History, HistoryError, Search
from tests.history.cans import NOON, config, entry, store


def at(text):
    return datetime.fromisoformat(text).timestamp()


def test_totals_count_cans_by_reason_and_kind(folder, history):
    cans = [entry(1), entry(2, "dent", "dent"), entry(3, "rust", "dent")]
    store(folder, [*cans, entry(4, reason=Reason.LATE)])
    store(folder, [entry(5, "dent"), entry(6, "rust", challenge=True)])
    totals = history.totals()
    assert (totals.cans, totals.passed, totals.rejected) == (5, 1, 4)
    assert totals.reasons == {Reason.DEFECT: 3, Reason.LATE: 1}
    assert list(totals.kinds.items()) == [("dent", 3), ("rust", 1)]


@pytest.fixture(params=["named", "system"])
def berlin(request, monkeypatch):
    if request.param == "named":
        yield "Europe/Berlin"
        return
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Europe/Berlin")
        time.tzset()
        yield None
    time.tzset()


@pytest.mark.parametrize(
    ("evening", "hours"), [("2026-03-28T22:00+01:00", 7), ("2026-10-24T22:00+02:00", 9)]
)
def test_the_night_that_the_clocks_change(folder, berlin, evening, hours):
    """The night shift has its true length, and each real hour is one period with its own name."""
    start = at(evening)
    store(folder, [entry(n, at_s=start + 600 * n) for n in range(6 * 12)])
    history = History(folder, config(timezone=berlin))
    search = Search(since_s=start, until_s=start + 12 * 3600)
    assert [p.totals.cans for p in history.trend(search, "shift")] == [6 * hours, 6 * (12 - hours)]
    by_hour = history.trend(search, "hour")
    assert [period.totals.cans for period in by_hour] == [6] * 12
    assert len({period.name for period in by_hour}) == 12


@pytest.mark.parametrize("day", ["2026-03-28", "2026-10-24"])
def test_a_shift_that_starts_in_the_changed_hour_leaves_no_gap(folder, berlin, day):
    start = at(f"{day}T12:00Z")
    store(folder, [entry(n, at_s=start + 600 * n) for n in range(144)])
    history = History(folder, config(timezone=berlin, shifts=("14:35", "02:30")))
    shifts = history.trend(Search(since_s=start, until_s=start + 86_400), "shift")
    assert sum(shift.totals.cans for shift in shifts) == 144
    assert [shift.end_s for shift in shifts[:-1]] == [shift.start_s for shift in shifts[1:]]


def test_hours_are_local_where_the_offset_is_not_whole(folder):
    store(folder, [entry(0)])
    history = History(folder, config(timezone="Asia/Kathmandu"))
    periods = history.trend(Search(since_s=NOON, until_s=NOON + 3600))
    assert [(period.name, period.totals.cans) for period in periods] == [
        ("2026-06-01 17:00 +0545", 1),
        ("2026-06-01 18:00 +0545", 0),
    ]


@pytest.mark.parametrize("bad", [{"shifts": ("6",)}, {"shifts": ("06:03",)}, {"timezone": "Rome"}])
def test_a_bad_shift_or_zone_is_refused_with_an_example(bad):
    with pytest.raises(ValidationError, match=r"06:00|Europe/Rome"):
        config(**bad)


def test_a_lot_report_names_what_judged_it(folder, history):
    store(
        folder,
        [
            entry(1, lot="A", revision="1"),
            entry(2, "dent", lot="A", revision="2", at_s=NOON + 3 * 3600),
            entry(3, "dent", lot="A", challenge=True),
            entry(4, lot="B"),
        ],
    )
    history.add_challenge(by="quality", passed=True, lot="A")
    report = history.lot_report("A")
    assert (report.first_s, report.last_s) == (NOON + 1, NOON + 3 * 3600)
    assert [(setup.revision, setup.cans) for setup in report.setups] == [("1", 1), ("2", 1)]
    assert report.setups[0].models == {"side": "m-side", "top": "m-top"}
    assert [(s.name[11:16], s.totals.rejected) for s in report.shifts] == [
        ("06:00", 0),
        ("14:00", 1),
    ]
    assert len(report.challenges) == 1
    assert [(lot.lot, lot.cans, lot.rejected) for lot in history.lots()] == [
        ("B", 1, 0),
        ("A", 2, 1),
    ]


def test_places_are_measured_from_the_located_can(folder, history):
    top_right, past_the_bottom = (100, 22, 6, 6), (12, 99, 6, 20)
    store(folder, [entry(1, "dent", box=top_right), entry(2, "rust", box=past_the_bottom)])
    assert history.places(grid=2)["side"].counts == [[0, 1], [1, 0]]
    assert history.places(Search(kind="rust"), grid=2)["side"].counts == [[0, 0], [1, 0]]


def test_another_limit_is_tried_on_recent_scores(folder, history):
    cans = [entry(n, score=score, revision="b") for n, score in enumerate([-0.2, 0.6, 0.9], 2)]
    rejects = [entry(5, "dent", revision="b"), entry(6, reason=Reason.LATE, revision="b")]
    store(folder, [entry(1, score=0.95, revision="a"), *cans, *rejects])
    scores = history.scores(Search(revision="b"))["side"]
    assert scores.histogram(2, top=1) == ([1, 3], [0, 0.5, 1])
    assert scores.what_if(0.7).newly_rejected == (4,)
    looser = scores.what_if(2)
    assert (looser.rejected_now, looser.rejected_then, looser.newly_passed) == (1, 0, (5,))
    with pytest.raises(HistoryError, match="above 0"):
        scores.what_if(float("nan"))
