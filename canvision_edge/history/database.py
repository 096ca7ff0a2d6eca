"""Opens the two SQLite files, holds them to the schema's version, and explains their failures."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from canvision_edge.core import CanvisionError
from canvision_edge.history import schema
from canvision_edge.history.config import HistoryConfig

_BUSY_S = 10
_DEFAULTS = HistoryConfig()
_MOST_ROWS = 1000


class HistoryError(CanvisionError):
    """The history cannot be read or written, or was asked for something that makes no sense."""


class NotStoredError(HistoryError):
    """The can, photo or challenge is not in the history."""


def check_limit(limit: int, most: int = _MOST_ROWS) -> int:
    """The number of rows that a caller asks for, if it is within bounds."""
    if not 1 <= limit <= most:
        raise HistoryError(f"Cannot return {limit} at once. Ask for 1 to {most}.")
    return limit


def check_empty(folder: Path) -> None:
    """Refuse to mix an export with what a folder already holds."""
    if os.path.isfile(folder) or any(folder.glob("*")):  # noqa: PTH113 - never raises
        raise HistoryError(f"{folder} is not an empty folder. Name a new one.")


def plain(text: str) -> str:
    """Text that UTF-8 can carry. JSON from a browser may hold half a surrogate pair."""
    return text.encode(errors="replace").decode()


class Database:
    """One file. It holds no connection, so threads and processes may share it."""

    def __init__(self, path: Path, tables: str) -> None:
        self.path = path
        self._tables = tables

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A connection that sees one moment. A file that is yet to be made reads as empty."""
        with self.explained(), closing(self.open(create=False)) as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which is on the disk when the block ends."""
        with self.explained(mend=True), closing(self.open(create=True)) as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def open(self, *, create: bool) -> sqlite3.Connection:
        """A connection for the calling thread, which begins its own transactions."""
        with self.explained(mend=True):
            if create:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            elif not self.path.exists():
                return self._prepared(":memory:", create=True)
            options = "mode=rwc" if create else "mode=rw"
            if not (create or os.access(self.path.parent, os.W_OK) or self._logs()):
                options = "immutable=1"  # or SQLite fails to make its log on a read-only disk
            return self._prepared(f"{self.path.absolute().as_uri()}?{options}", create=create)

    @contextmanager
    def explained(self, *, mend: bool = False) -> Iterator[None]:
        """Turn failures into a ``HistoryError``. With ``mend``, set a corrupt file aside."""
        identity = self.identity()
        try:
            yield
        except (OverflowError, UnicodeEncodeError) as error:
            raise HistoryError(
                f"The history cannot hold this value: {error}. Correct it."
            ) from error
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            remedy = "Check that the disk has free space and that this user may write to it."
            if code in {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}:
                remedy = "It is damaged: check the SD card and the power supply."
                if mend and identity == self.identity():  # else another has been here first
                    with suppress(OSError):
                        self._set_aside()
            elif code == sqlite3.SQLITE_BUSY:
                remedy = "Close the other program that is using it."
            cause = getattr(error, "strerror", None) or error
            raise HistoryError(f"Cannot use {self.path}: {cause}. {remedy}") from error

    def identity(self) -> int | None:
        """Changes when the file is removed or replaced."""
        try:
            return self.path.stat().st_ino
        except OSError:
            return None

    def damaged(self) -> list[Path]:
        """The files that were set aside, oldest first."""
        return sorted(self.path.parent.glob(f"{self.path.stem}.damaged-*"))

    def _logs(self) -> list[Path]:
        return list(self.path.parent.glob(f"{self.path.name}-*"))

    def _set_aside(self) -> None:
        stamp = f".damaged-{time.time_ns() // 1000}."
        for file in (*self._logs(), self.path):  # the logs first, or a new file would take them
            file.rename(file.with_name(file.name.replace(".", stamp)))

    def _prepared(self, address: str, *, create: bool) -> sqlite3.Connection:
        db = sqlite3.connect(address, timeout=_BUSY_S, isolation_level=None, uri=True)
        try:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            self._check(version)
            # Debian's SQLite would otherwise write zeros over every photo that it deletes.
            db.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF")
            if create and not version:
                db.executescript(f"{self._tables} PRAGMA user_version = {schema.VERSION}; COMMIT")
        except BaseException:
            db.close()
            raise
        if not (create or version):
            db.close()
            return self._prepared(":memory:", create=True)
        db.row_factory = sqlite3.Row
        return db

    def _check(self, version: int) -> None:
        if version > schema.VERSION:
            raise HistoryError(
                f"{self.path} has schema version {version}, and this release knows only version "
                f"{schema.VERSION}. Install the newer release again, or move the folder away."
            )


class Folder:
    """The files of one station's history."""

    def __init__(self, folder: Path, config: HistoryConfig = _DEFAULTS) -> None:
        self.folder = folder
        self.config = config
        self.verdicts = Database(folder / "verdicts.sqlite", schema.VERDICTS)
        self.records = Database(folder / "records.sqlite", schema.RECORDS)
