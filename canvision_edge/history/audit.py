"""Who changed what, and how each challenge check went."""

import json
import sqlite3
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from canvision_edge.history.clock import clock_is_synced
from canvision_edge.history.database import Folder, NotStoredError, check_limit, plain

Detail = Mapping[str, object]


@dataclass(frozen=True, slots=True)
class AuditLine:
    """One change. Lines are never altered or deleted."""

    id: int
    at_s: float
    clock_synced: bool
    who: str
    action: str
    detail: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Challenge:
    """One run of known cans. It has ``passed`` if the station judged them as it should."""

    id: int
    at_s: float
    clock_synced: bool
    by: str
    passed: bool
    recipe: str
    lot: str
    detail: dict[str, Any]
    acknowledged_by: str | None
    acknowledged_s: float | None


class Audit(Folder):
    """Each write is on the disk when it returns, or raises ``HistoryError``."""

    def audit(self, who: str, action: str, detail: Detail | None = None) -> None:
        """Add a line to the audit log."""
        with self.records.writing() as db:
            add_line(db, who, action, detail)

    def audit_log(self, *, limit: int = 100, before: int | None = None) -> tuple[AuditLine, ...]:
        """The latest lines whose ``id`` is below ``before``, latest first."""
        with self.records.reading() as db:
            rows = db.execute(
                "SELECT * FROM audit WHERE id < ifnull(?, 1e18) ORDER BY id DESC LIMIT ?",
                (before, check_limit(limit)),
            )
            return tuple(AuditLine(**_fields(row)) for row in rows)

    def add_challenge(
        self,
        *,
        by: str,
        passed: bool,
        recipe: str = "",
        lot: str = "",
        detail: Detail | None = None,
    ) -> int:
        """Store and audit a challenge's outcome, and return its ``id``."""
        with self.records.writing() as db:
            number = db.execute(
                "INSERT INTO challenges VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)",
                (*_now(), plain(by), passed, plain(recipe), plain(lot), _json(detail)),
            ).lastrowid
            add_line(db, by, "challenge", {"challenge": number, "passed": passed})
        return number or 0

    def acknowledge_challenge(self, number: int, /, *, by: str) -> None:
        """Note who has seen a challenge's outcome. The first to do so stays on it."""
        with self.records.writing() as db:
            if not db.execute(
                """UPDATE challenges SET acknowledged_by = ifnull(acknowledged_by, ?),
                   acknowledged_s = ifnull(acknowledged_s, ?) WHERE id = ?""",
                (plain(by), time.time(), number),
            ).rowcount:
                raise NotStoredError(f"There is no challenge {number}. Choose one from the list.")
            add_line(db, by, "acknowledge_challenge", {"challenge": number})

    def challenges(self, *, limit: int = 50, lot: str | None = None) -> tuple[Challenge, ...]:
        """The latest challenges, latest first."""
        with self.records.reading() as db:
            rows = db.execute(
                "SELECT * FROM challenges WHERE lot = ifnull(?, lot) ORDER BY id DESC LIMIT ?",
                (lot, check_limit(limit)),
            )
            return tuple(Challenge(**_fields(row)) for row in rows)


def add_line(db: sqlite3.Connection, who: str, action: str, detail: Detail | None) -> None:
    """Audit a change in the transaction that makes it."""
    db.execute(
        "INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)",
        (*_now(), plain(who), plain(action), _json(detail)),
    )


def _now() -> tuple[float, bool]:
    return time.time(), clock_is_synced()


def _json(detail: Detail | None) -> str:
    return plain(json.dumps(dict(detail or {}), ensure_ascii=False, default=str))


def _fields(row: sqlite3.Row) -> dict[str, Any]:
    decode: dict[str, Callable[[Any], object]]
    decode = {"clock_synced": bool, "passed": bool, "detail": json.loads}
    return {
        name: decode[name](value) if name in decode else value for name, value in dict(row).items()
    }
