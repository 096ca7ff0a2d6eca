"""The writer's connection: appends batches, and deletes the oldest to stay within the cap."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from canvision_edge.history.config import MB
from canvision_edge.history.database import Folder
from canvision_edge.history.rows import Row, append
from canvision_edge.history.schema import VERSION

_PAGE_BYTES = 4096
_MOST_STEPS = 8  # after each batch, so that a lowered cap does not stall the writer
_CAN_BYTES = 250
_CAP_BYTES_PER_TALLY = 8000  # so that totals take a few hundredths of the cap


def size_of(files: Iterable[Path]) -> int:
    """The bytes in those of these files that exist."""
    total = 0
    for file in files:
        with suppress(OSError):
            total += file.stat().st_size
    return total


class Store:
    """One thread uses it. Every failure is a ``HistoryError``, after which it may be used again.

    Attributes:
        batch_bytes: The most that should be appended at once.
    """

    def __init__(self, files: Folder) -> None:
        self._files = files
        self._cap = files.config.cap_mb * MB
        self.batch_bytes = min(self._cap // 32, 4 * MB)
        # For the write-ahead log, and for what is appended before the oldest is deleted.
        self._headroom = 8 * self.batch_bytes
        self._db: sqlite3.Connection | None = None
        self._identity: int | None = None
        self._last_labelled = 0

    def append(self, rows: Sequence[Row]) -> None:
        """Write all the rows or none. With no rows, it only proves that the disk takes a write."""
        db = self._connection()
        with self._files.verdicts.explained(mend=True), db:
            db.execute("BEGIN IMMEDIATE")
            if not rows:
                db.execute(f"PRAGMA user_version = {VERSION}")
            append(db, rows, self._last_labelled)

    def records_crowd_the_cap(self) -> bool:
        """Whether labels and the audit log, which are never deleted, fill over half the cap."""
        return self._records_bytes() > self._cap // 2

    def prune(self) -> None:
        """Delete the oldest photos while they fill over half the room, else the oldest cans."""
        db, verdicts = self._connection(), self._files.verdicts
        room = self._cap - self._headroom - min(self._records_bytes(), self._cap // 2)
        with verdicts.explained(mend=True):
            if (damaged := verdicts.damaged()) and _used(db) + size_of(damaged) > room:
                for file in damaged:
                    file.unlink()
            for _ in range(_MOST_STEPS):
                if _used(db) <= room:
                    break
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    self._delete_oldest(db, room)
            # Freed pages are used again, so the file is cut only when its room has shrunk.
            excess = _one(db, "PRAGMA page_count") * _PAGE_BYTES - room - 2 * self.batch_bytes
            if excess > 0:
                pages = min(excess, 2 * self.batch_bytes) // _PAGE_BYTES + 1
                db.executescript(f"PRAGMA incremental_vacuum({pages})")

    def close(self) -> None:
        """Let go of the file. The next call opens it again."""
        if self._db is not None:
            self._db.close()
            self._db = None

    def _records_bytes(self) -> int:
        return size_of([self._files.records.path, *self._files.records.damaged()])

    def _connection(self) -> sqlite3.Connection:
        verdicts = self._files.verdicts
        if self._db is None or self._identity != verdicts.identity():
            self.close()
            # Labels outlive the verdicts' file, and a new can must not take one of their numbers.
            records = self._files.records
            with records.reading() as labels, records.explained(mend=True):
                self._last_labelled = _one(labels, "SELECT max(can) FROM labels")
            self._db, self._identity = verdicts.open(create=True), verdicts.identity()
            with verdicts.explained():
                self._db.executescript(
                    "PRAGMA journal_mode = WAL;"  # a snapshot of an empty history has none
                    f"PRAGMA wal_autocheckpoint = {self.batch_bytes // _PAGE_BYTES};"
                    f"PRAGMA journal_size_limit = {2 * self.batch_bytes}"
                )
        return self._db

    def _delete_oldest(self, db: sqlite3.Connection, room: int) -> None:
        step_bytes = self.batch_bytes // 2
        if _one(db, "SELECT sum(bytes) FROM photos") > room // 2:
            for can, size in db.execute(
                "SELECT can, sum(bytes) FROM photos GROUP BY can ORDER BY can LIMIT 1000"
            ).fetchall():
                db.execute("DELETE FROM photos WHERE can = ?", (can,))
                if (step_bytes := step_bytes - size) <= 0:
                    return
            return
        # The newest stays, because the next can's number follows from it.
        first, last = (_one(db, f"SELECT {end}(id) FROM cans") for end in ("min", "max"))  # noqa: S608
        stay = min(first + step_bytes // _CAN_BYTES, last)
        db.execute("DELETE FROM photos WHERE can < ?", (stay,))
        db.execute("DELETE FROM cans WHERE id < ?", (stay,))
        gone = db.execute(
            """DELETE FROM tallies WHERE id <= (SELECT max(id) FROM tallies) - ?
               AND NOT EXISTS (SELECT 1 FROM cans WHERE tally = tallies.id) RETURNING setup""",
            (self._cap // _CAP_BYTES_PER_TALLY,),
        )
        db.executemany(
            """DELETE FROM setups
               WHERE id = ? AND NOT EXISTS (SELECT 1 FROM tallies WHERE setup = setups.id)""",
            {tuple(row) for row in gone},
        )


def _one(db: sqlite3.Connection, query: str) -> int:
    return int(db.execute(query).fetchone()[0] or 0)


def _used(db: sqlite3.Connection) -> int:
    return (_one(db, "PRAGMA page_count") - _one(db, "PRAGMA freelist_count")) * _PAGE_BYTES
