import csv
import io
import itertools
import random

import numpy as np
import pytest
from pydantic import ValidationError

from canvision_edge.core import Reason, Verdict
from canvision_edge.history import History, HistoryError, NotStoredError, Search
from tests.history.cans import CONFIG, NOON, WINDOW, entry, picture, seqs, store


def test_a_verdict_reads_back_whole(folder, history):
    """Every field comes back, with a clean photo and the map of scores."""
    image = np.dstack([np.tile(np.arange(160, dtype=np.uint8), (120, 1))] * 3)
    given = entry(7, "dent", image=image, lot="L1", recipe="r", revision="3", clock_synced=False)
    store(folder, [given])
    can = history.find("run", 7, "c7")
    for name in ("station", "at_s", "lot", "recipe", "revision", "score", "latency_ms", "reason"):
        assert getattr(can, name) == getattr(given, name)
    assert (can.verdict, can.clock_synced, can.kept) == (Verdict.REJECT, False, "reject")
    assert [(v.name, v.model, v.finding) for v in can.views] == [
        (v.name, v.model, v.finding) for v in given.views
    ]
    photo = history.photo(can.id, "side")
    assert np.abs(photo.image().astype(int) - image).max() <= 2
    assert photo.window == WINDOW
    np.testing.assert_array_equal(photo.scores, given.views[0].scores)


def test_a_folder_with_no_history_reads_as_empty(folder, history):
    assert history.search().cans == history.lots() == history.audit_log() == ()
    assert history.totals().cans == 0
    assert history.scores() == history.places() == {}
    for ask in (lambda: history.can(1), lambda: history.lot_report("L")):
        with pytest.raises(NotStoredError):
            ask()
    assert not folder.exists()


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    rng = random.Random(0)
    outcomes = [{}] * 4 + [{"reason": Reason.LATE}]
    entries = [
        entry(
            seq,
            *rng.choice([(), (), ("dent",), ("dent", "rust"), ('de"nt',)]),
            **rng.choice(outcomes),
            at_s=NOON + 7 * seq,
            lot=f"L{seq // 70 % 2}",
            can_id=f"c{seq % 9}",
            challenge=seq % 31 == 0,
        )
        for seq in range(300)
    ]
    folder = tmp_path_factory.mktemp("mixed")
    store(folder, entries)
    return History(folder, CONFIG), entries


_FILTERS = [
    ({"lot": "L1"}, lambda e: e.lot == "L1"),
    ({"can_id": "c4"}, lambda e: e.can_id == "c4"),
    ({"kind": "dent"}, lambda e: any(d.kind == "dent" for d in e.views[0].finding.defects)),
    ({"reason": "late"}, lambda e: e.reason is Reason.LATE),
    ({"verdict": "pass"}, lambda e: e.reason is None),
    ({"since_s": NOON + 490}, lambda e: e.at_s >= NOON + 490),
    ({"until_s": NOON + 1400}, lambda e: e.at_s < NOON + 1400),
]


@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_filters_combine_and_pages_neither_skip_nor_repeat(mixed, count):
    history, entries = mixed
    for chosen in itertools.combinations(_FILTERS, count):
        search = Search(**{key: value for fields, _ in chosen for key, value in fields.items()})
        page = history.search(search, limit=23)
        found = seqs(page)
        while page.next is not None:
            page = history.search(search, limit=23, before=page.next)
            found += seqs(page)
        wanted = [e.seq for e in entries if not e.challenge and all(f(e) for _, f in chosen)]
        assert found == wanted[::-1], search


def test_challenge_cans_are_found_only_when_asked_for(mixed):
    history, entries = mixed
    challenges = [e.seq for e in entries if e.challenge]
    assert seqs(history.search(Search(challenge=True))) == challenges[::-1]
    assert history.totals().cans == len(entries) - len(challenges)
    assert history.totals(Search(challenge=None)).cans == len(entries)
    assert len(history.scores()["top"].ids) == len(entries) - len(challenges)


def test_a_clock_that_steps_back_hides_no_can(folder, history):
    times = [NOON, NOON + 1, 5.0, 6.0, NOON + 2]
    store(folder, [entry(n, at_s=at, clock_synced=at > 9, lot="L") for n, at in enumerate(times)])
    first = history.search(limit=3)
    assert seqs(first) + seqs(history.search(before=first.next)) == [4, 1, 0, 3, 2]
    report = history.lot_report("L")
    assert (report.totals.unsynced, len(report.shifts)) == (2, 2)


def test_bad_requests_are_refused_in_words(history):
    with pytest.raises(HistoryError, match="1 to 1000"):
        history.search(limit=0)
    with pytest.raises(HistoryError, match="cannot hold"):
        history.search(before=10**30)
    with pytest.raises(HistoryError, match="Leave out"):
        history.totals(Search(can_id="c1"))
    with pytest.raises(HistoryError, match="shorter"):
        history.trend(Search(since_s=0))
    with pytest.raises(ValidationError):
        Search(since_s=float("nan"))


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_typed_text_stays_text_in_csv(folder, history, separator):
    """No cell begins a formula, whichever separator the spreadsheet expects."""
    typed = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "a;=1", 'a",=1', "a\r\n=1", "＝1"]
    store(folder, [entry(n, t, lot=t, can_id=t, image=picture(0)) for n, t in enumerate(typed)])
    history.label(1, "side", good=True, by="=me", note="=note")
    rows = list(csv.reader(io.StringIO("".join(history.csv()), newline=""), delimiter=separator))
    assert len(rows) > len(typed)
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@＝"))]


def test_csv_streams_every_can(folder, history):
    store(folder, [entry(n, lot="007", recipe="Gemüse \ud800", score=-0.25) for n in range(1201)])
    pieces = list(history.csv())
    rows = list(csv.DictReader(io.StringIO("".join(pieces).encode().decode("utf-8-sig"))))
    assert len(pieces) > 2
    assert [int(row["seq"]) for row in rows] == list(range(1200, -1, -1))
    assert rows[-1]["time"] == "2026-06-01T12:00:00.000+00:00"
    assert [rows[0][key] for key in ("lot", "recipe", "score")] == ["'007", "Gemüse ?", "-0.25"]
