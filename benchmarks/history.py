"""Times each screen's query on a large history of made-up verdicts.

python benchmarks/history.py FOLDER [--cans 10000000] [--per-minute 1200]

An empty folder is filled first, in bulk. One that holds a history is only timed.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from canvision_edge.history import History, Search
from canvision_edge.history.schema import SLOT_S

_BUDGET_MS = 300
_REPEATS = 5
_START_S = 1_780_272_000
_LOT_CANS = 100_000
_DAY_S = 86_400

# 2% of cans have one of five kinds of defect and 0.3% are not judged, for one of three reasons.
# One early can has a kind, and another a reason, that no other has.
_OUTCOMES = """
CREATE TEMP TABLE outcomes (id INTEGER PRIMARY KEY, reason, kind, kept);
INSERT INTO outcomes VALUES (0, 'defect', 'dent', 'reject'), (1, 'defect', 'scratch', 'reject'),
    (2, 'defect', 'rust', 'reject'), (3, 'defect', 'pinhole', 'reject'),
    (4, 'defect', 'flange', 'reject'), (5, 'late', NULL, ''), (6, 'no_can', NULL, 'reject'),
    (7, 'bad_image', NULL, 'reject'), (8, '', NULL, 'near_miss'), (9, '', NULL, 'sample'),
    (10, '', NULL, ''), (11, 'defect', 'rare', 'reject'), (12, 'internal_error', NULL, '');
"""
# Until they are counted, a tally's id spells out its slot, setup and outcome.
_CANS = """
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :cans),
drawn AS (SELECT n, :start + n * :gap AS at_s, n * 7919 % 1000 AS draw FROM numbers)
INSERT INTO cans SELECT n,
    ((CAST(at_s AS INT) / :slot - :start / :slot) * :lots + n / :lot) * 16 + outcomes.id,
    at_s, n, printf('5f0c3a9e71d24b68-%d', n), iif(kind IS NULL, draw / 1300.0, 2.5), 14.2,
    iif(kind IS NULL,
        printf('{"side":{"reason":null,"score":0.%04d},"top":{"reason":null,"score":0.1234}}',
            draw * 7),
        printf('{"side":{"reason":"defect","score":2.5,"defects":[{"box":[%d,%d,32,32],'
            || '"kind":"%s","score":2.5}]},"top":{"reason":null,"score":0.1234}}',
            n % 277, n % 401, kind)),
    iif(kept = '', NULL, '{"side":[40,40,300,430],"top":[40,40,370,370]}')
FROM drawn CROSS JOIN outcomes ON outcomes.id = CASE
    WHEN n = 500 THEN 11 WHEN n = 600 THEN 12 WHEN draw < 20 THEN draw % 5
    WHEN draw < 25 THEN draw - 15 ELSE 10 END
"""
_TALLIES = """
INSERT INTO tallies SELECT tally, CAST(first_s AS INT) / :slot, tally / 16 % :lots, 0, 1, reason,
    iif(kind IS NULL, '[]', json_array(kind)), kept, '', cans, first_s, last_s
FROM (SELECT tally, count(*) AS cans, min(at_s) AS first_s, max(at_s) AS last_s
      FROM cans GROUP BY tally) JOIN outcomes ON outcomes.id = tally % 16
"""
_SETUPS = """
INSERT INTO setups SELECT DISTINCT setup, 'lot-' || setup, '5f0c3a9e71d24b68', 'line-1',
    'recipe-' || (setup % 3), '1', '{"side":"0123456789ab","top":"ba9876543210"}' FROM tallies
"""
_PHOTOS = """
INSERT INTO photos SELECT id, 'side', 100000, NULL, zeroblob(100000) FROM cans
WHERE windows IS NOT NULL ORDER BY id DESC LIMIT 2000
"""


def fill(history: History, cans: int, per_minute: float) -> None:
    """Write the rows that the writer would, without its cost for each can."""
    values = {"cans": cans, "gap": 60 / per_minute, "start": _START_S, "slot": SLOT_S}
    values |= {"lot": _LOT_CANS, "lots": cans // _LOT_CANS + 1}
    with closing(history.verdicts.open(create=True)) as db:
        db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {_OUTCOMES} BEGIN")
        for statement in (_CANS, _TALLIES, _SETUPS, _PHOTOS):
            db.execute(statement, values)
        db.execute("COMMIT")
        db.execute("PRAGMA journal_mode = WAL")


def queries(history: History) -> dict[str, Callable[[], object]]:
    """What the screens ask, with the filters that are hardest to answer."""
    latest = history.search(limit=1).cans[0]
    now_s, lot = latest.at_s, "lot-0"
    day, week, month = (Search(since_s=now_s - n * _DAY_S, until_s=now_s) for n in (1, 7, 30))
    searches = {
        "latest": Search(),
        "rejects with photos": Search(verdict="reject", with_photos=True),
        "oldest lot": Search(lot=lot),
        "oldest lot's photos, all deleted": Search(lot=lot, with_photos=True),
        "one old minute": Search(since_s=_START_S + 70, until_s=_START_S + 130),
        "can id": Search(can_id="5f0c3a9e71d24b68-77"),
        "common kind": Search(kind="dent"),
        "kind of one can": Search(kind="rare"),
        "reason of one can": Search(reason="internal_error"),
        "lot, kind, reason and time": Search(lot=lot, kind="rust", reason="defect", since_s=0),
        "common kind and reason that never meet": Search(kind="dent", reason="late"),
    }
    return {
        **{f"Search: {name}": lambda s=s: history.search(s) for name, s in searches.items()},
        "Search: a page half way down": lambda: history.search(before=latest.id // 2),
        "One can and its photo": lambda: history.photo(
            history.search(Search(with_photos=True), limit=1).cans[0].id, "side"
        ),
        "Trend: a day by hour": lambda: history.trend(day, "hour"),
        "Trend: a week by hour": lambda: history.trend(week, "hour"),
        "Trend: 30 days by shift": lambda: history.trend(month, "shift"),
        "Kinds: a day": lambda: history.totals(day),
        "Kinds: all time": history.totals,
        "Places": history.places,
        "Places: kind of one can": lambda: history.places(Search(kind="rare")),
        "Scores and another limit": lambda: history.scores(Search(recipe=latest.recipe))[
            "side"
        ].what_if(0.7),
        "Lots": history.lots,
        "Lot report": lambda: history.lot_report(lot),
        "CSV: first rows": lambda: next(history.csv(Search(lot=lot))),
    }


def main() -> int:
    """Print the table. The status is 1 if any query's slowest run is over the budget."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cans", type=int, default=10_000_000)
    parser.add_argument("--per-minute", type=float, default=1200)
    options = parser.parse_args()
    history = History(options.folder)
    if not history.totals().cans:
        fill(history, max(options.cans, 1000), options.per_minute)
        print(f"Filled in {time.process_time():.0f} s of CPU.")
    print(
        f"{history.totals().cans:,} verdicts, {history.verdicts.path.stat().st_size / 1e6:.0f} MB"
    )
    print("\n| Query | Median, ms | Slowest, ms | Median CPU, ms |\n|---|---|---|---|")
    slowest = 0.0
    for name, query in queries(history).items():
        wall, cpu = [], []
        for _ in range(_REPEATS):
            began = time.perf_counter(), time.thread_time()
            query()
            wall.append(1000 * (time.perf_counter() - began[0]))
            cpu.append(1000 * (time.thread_time() - began[1]))
        figures = statistics.median(wall), max(wall), statistics.median(cpu)
        print(f"| {name} | {' | '.join(f'{figure:.0f}' for figure in figures)} |")
        slowest = max(slowest, *wall)
    return int(slowest > _BUDGET_MS)


if __name__ == "__main__":
    sys.exit(main())
