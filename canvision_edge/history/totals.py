"""Counts by time, kind and lot. They are sums of tallies, so they outlive the cans."""

import json
import sqlite3
import time
from collections import Counter
from dataclasses import dataclass

from canvision_edge.core import Reason
from canvision_edge.history.audit import Audit, Challenge
from canvision_edge.history.database import HistoryError, NotStoredError, check_limit
from canvision_edge.history.periods import By, Calendar
from canvision_edge.history.schema import SLOT_S
from canvision_edge.history.search import EVERY_CAN, Search, tally_filter

_MOST_PERIODS = 2000
_OF_LOT = "FROM setups CROSS JOIN tallies ON setup = setups.id WHERE lot = ? AND NOT challenge"


@dataclass(frozen=True, slots=True)
class Totals:
    """Numbers of cans, with the commonest reason and kind first.

    A can counts once for each kind of defect that it has. ``unsynced`` cans were timed by a clock
    that was not synchronised.
    """

    cans: int
    passed: int
    rejected: int
    unsynced: int
    reasons: dict[Reason, int]
    kinds: dict[str, int]


@dataclass(frozen=True, slots=True)
class Period:
    """An hour or a shift. Its name is its local start, such as ``2027-01-04 06:00 +0100``."""

    start_s: float
    end_s: float
    name: str
    totals: Totals


@dataclass(frozen=True, slots=True)
class Lot:
    """A lot, and when it ran."""

    lot: str
    first_s: float
    last_s: float
    cans: int
    rejected: int


@dataclass(frozen=True, slots=True)
class Setup:
    """What judged some of a lot's cans. ``models`` gives each view's model id."""

    station: str
    recipe: str
    revision: str
    models: dict[str, str]
    cans: int


@dataclass(frozen=True, slots=True)
class LotReport:
    """All about one lot. ``shifts`` has only those in which it ran."""

    lot: str
    first_s: float
    last_s: float
    totals: Totals
    setups: tuple[Setup, ...]
    shifts: tuple[Period, ...]
    challenges: tuple[Challenge, ...]


class Sums(Audit):
    """Sums production. Times are rounded outwards to five minutes."""

    def totals(self, search: Search = EVERY_CAN) -> Totals:
        """How many cans match, by reason and by kind."""
        with self.verdicts.reading() as db:
            return _totals(db, search)

    def trend(self, search: Search, by: By = "hour") -> tuple[Period, ...]:
        """Every whole period from ``since_s`` to ``until_s`` or now, oldest first."""
        if search.since_s is None or by not in {"hour", "shift"}:
            raise HistoryError("A trend needs a start and a step. Give since_s, and hour or shift.")
        until_s = time.time() if search.until_s is None else search.until_s
        per_day = 24 if by == "hour" else len(self.config.shifts)
        if (until_s - search.since_s) / 86_400 * per_day > _MOST_PERIODS:
            raise HistoryError(f"That is over {_MOST_PERIODS} {by}s. Choose a shorter time.")
        spans = Calendar(self.config).spans(search.since_s, until_s, by)
        with self.verdicts.reading() as db:
            return tuple(self._period(db, search, span) for span in spans)

    def shift_at(self, at_s: float) -> tuple[float, float]:
        """The start and end of the shift that holds this time."""
        return Calendar(self.config).spans(at_s, at_s + 1, "shift")[0]

    def lots(self, limit: int = 50) -> tuple[Lot, ...]:
        """The lots that were begun last, latest first."""
        with self.verdicts.reading() as db:
            names = db.execute(
                "SELECT lot FROM setups WHERE lot != '' GROUP BY lot ORDER BY max(id) DESC LIMIT ?",
                (check_limit(limit),),
            ).fetchall()
            return tuple(lot for (name,) in names if (lot := _lot(db, name)))

    def lot_report(self, lot: str) -> LotReport:
        """A lot's totals, what judged it, its shifts, and the challenges run during it."""
        search = Search(lot=lot)
        with self.verdicts.reading() as db:
            if (found := _lot(db, lot)) is None:
                raise NotStoredError(f"No can of lot {lot!r} is stored. Check its spelling.")
            setups = tuple(
                Setup(station, recipe, revision, json.loads(models), cans)
                for station, recipe, revision, models, cans in db.execute(
                    f"""SELECT station, recipe, revision, models, sum(cans) {_OF_LOT}
                        GROUP BY 1, 2, 3, 4 ORDER BY min(setups.id)""",
                    (lot,),
                )
            )
            # Not every shift from first to last: a wrong clock may have put years between them.
            spans: list[tuple[float, float]] = []
            for (slot,) in db.execute(f"SELECT DISTINCT slot {_OF_LOT} ORDER BY slot", (lot,)):
                if not spans or slot * SLOT_S >= spans[-1][1]:
                    spans.append(self.shift_at(slot * SLOT_S))
            shifts = tuple(self._period(db, search, span) for span in spans)
            totals = _totals(db, search)
        challenges = self.challenges(limit=1000, lot=lot)
        return LotReport(lot, found.first_s, found.last_s, totals, setups, shifts, challenges)

    def _period(self, db: sqlite3.Connection, search: Search, span: tuple[float, float]) -> Period:
        start_s, end_s = span
        totals = _totals(db, search.model_copy(update={"since_s": start_s, "until_s": end_s}))
        name = f"{Calendar(self.config).local(start_s):%Y-%m-%d %H:%M %z}"
        return Period(start_s, end_s, name, totals)


def _lot(db: sqlite3.Connection, lot: str) -> Lot | None:
    first_s, last_s, cans, rejected = db.execute(
        f"SELECT min(first_s), max(last_s), sum(cans), sum(cans * (reason != '')) {_OF_LOT}", (lot,)
    ).fetchone()
    return Lot(lot, first_s, last_s, cans, rejected) if cans else None


def _totals(db: sqlite3.Connection, search: Search) -> Totals:
    if search.can_id is not None or search.with_photos:
        raise HistoryError("Totals are not kept by can id or by photo. Leave out that filter.")
    condition, values = tally_filter(search)
    reasons: Counter[Reason] = Counter()
    kinds: Counter[str] = Counter()
    total = unsynced = 0
    for reason, named, cans, doubtful in db.execute(
        f"""SELECT reason, kinds, sum(cans), sum(cans * (NOT clock_synced))
            FROM tallies WHERE {condition} GROUP BY reason, kinds""",  # noqa: S608
        values,
    ):
        total, unsynced = total + cans, unsynced + doubtful
        if reason:
            reasons[Reason(reason)] += cans
        kinds.update(dict.fromkeys(json.loads(named), cans))
    rejected = reasons.total()
    by_reason, by_kind = dict(reasons.most_common()), dict(kinds.most_common())
    return Totals(total, total - rejected, rejected, unsynced, by_reason, by_kind)
