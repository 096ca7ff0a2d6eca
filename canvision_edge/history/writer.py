"""Takes verdicts without waiting, and writes them in batches on a thread of its own."""

import queue
import shutil
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from canvision_edge.history.audit import Audit
from canvision_edge.history.clock import clock_is_synced
from canvision_edge.history.config import MB, HistoryConfig
from canvision_edge.history.database import HistoryError
from canvision_edge.history.entries import Entry, Kept
from canvision_edge.history.keeping import Keeper
from canvision_edge.history.rows import Row, to_row
from canvision_edge.history.store import Store, size_of
from canvision_edge.service.log import Log

BACKLOG_CANS = 10_000
_BACKLOG_IMAGE_BYTES = 100 * MB
_NOTICE_S = 600  # how long an alarm stands for something that is already over
_CLOSE_S = 10
_EARLY_SHARE = 0.1  # of flush_s


@dataclass(frozen=True, slots=True)
class Status:
    """How the writer is doing. The counts are of cans, since it was made.

    Attributes:
        alarm: What is wrong, with the remedy.
        written: Verdicts on the disk.
        lost_verdicts: Verdicts that could not be written.
        lost_photos: Photos that could not be written.
        skipped_photos: Photos left out to hold the rate.
        used_bytes: The size of the folder.
        to_keep: What remains of :meth:`Writer.keep_next`.
        clock_synced: Whether the system's clock is synchronised.
    """

    alarm: str | None = None
    written: int = 0
    lost_verdicts: int = 0
    lost_photos: int = 0
    skipped_photos: int = 0
    used_bytes: int = 0
    to_keep: int = 0
    clock_synced: bool = False


@dataclass(slots=True)
class _Flush:
    is_last: bool = False
    written: bool = False
    done: threading.Event = field(default_factory=threading.Event)


class Writer:
    """Stores verdicts while its ``with`` block runs. No fault of the disk reaches the caller."""

    def __init__(self, folder: Path, config: HistoryConfig, log: Log) -> None:
        self._files = Audit(folder, config)
        self._config = config
        self._log = log
        self._thread = threading.Thread(target=self._run, name="history", daemon=True)
        self._inbox: queue.SimpleQueue[tuple[Entry, Kept | None, str] | _Flush]
        self._inbox = queue.SimpleQueue()
        self._wake = threading.Event()
        self._due_s = time.monotonic() + config.flush_s
        self._lock = threading.Lock()  # guards the next four, and is never held across I/O
        self._keeper = Keeper(config)
        self._status = Status(clock_synced=clock_is_synced())
        self._image_bytes = 0
        self._notice = ("", 0.0)
        # The rest belongs to the thread.
        self._store = Store(self._files)
        self._rows: list[Row] = []
        self._row_bytes = self._audited_losses = 0
        self._failure: str | None = None
        self._short_of_space = False

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ask(_Flush(is_last=True), _CLOSE_S)

    def record(self, entry: Entry) -> None:
        """Queue a verdict, or count it as lost if the queue is full. Any thread may call it."""
        if self._inbox.qsize() >= BACKLOG_CANS:
            self._lose(
                1, 0, "The disk is too slow, so verdicts were not stored. Check the SD card."
            )
            return
        with self._lock:
            has_room = self._image_bytes < _BACKLOG_IMAGE_BYTES
            kept = self._keeper.choose(entry, time.monotonic(), has_room=has_room)
            entry = entry if kept else _without_images(entry)
            self._image_bytes += _image_bytes(entry)
            self._inbox.put((entry, kept, self._keeper.batch if kept is Kept.TEACHING else ""))
        # Otherwise the thread sleeps on, and leaves the interpreter to the verdicts.
        if kept or self._is_nearly_due():
            self._wake.set()

    def keep_next(self, count: int, batch: str) -> None:
        """Store the next cans' photos under this name, whatever their verdicts. 0 cancels."""
        if count < 0:
            raise HistoryError(f"Cannot keep {count} cans. Ask for 0 or more.")
        with self._lock:
            self._keeper.to_keep, self._keeper.batch = count, batch

    def flush(self, timeout_s: float = 5) -> bool:
        """Write what is queued now. False if that fails, or takes longer than this."""
        return self._ask(_Flush(), timeout_s)

    @property
    def status(self) -> Status:
        """The counts, and any alarm. It does not touch the disk."""
        with self._lock:
            notice, until_s = self._notice
            return replace(
                self._status,
                alarm=self._status.alarm or (notice if time.monotonic() < until_s else None),
                skipped_photos=self._keeper.skipped,
                to_keep=self._keeper.to_keep,
            )

    def _is_nearly_due(self) -> bool:
        """A batch is written a little early, if that puts it in the lull after a verdict."""
        return time.monotonic() >= self._due_s - _EARLY_SHARE * self._config.flush_s

    def _ask(self, flush: _Flush, timeout_s: float) -> bool:
        self._inbox.put(flush)
        self._wake.set()
        return flush.done.wait(timeout_s) and flush.written

    def _run(self) -> None:
        self._commit(probe=True)
        while True:
            self._wake.wait(max(self._due_s - time.monotonic(), 0))
            self._wake.clear()
            for _ in range(self._inbox.qsize()):
                item = self._inbox.get()
                if not isinstance(item, _Flush):
                    self._encode(*item)
                    continue
                item.written = self._commit()
                if item.is_last:
                    self._store.close()
                    item.done.set()
                    return
                item.done.set()
            if self._is_nearly_due():
                self._commit()
                self._due_s = time.monotonic() + self._config.flush_s

    def _encode(self, entry: Entry, kept: Kept | None, batch: str) -> None:
        with self._lock:
            self._image_bytes -= _image_bytes(entry)
        if kept and self._short_of_space:
            entry, kept, batch = _without_images(entry), None, ""
            self._lose(0, 1)
        quality, synced = self._config.jpeg_quality, self._status.clock_synced
        try:
            row = to_row(entry, kept, batch, quality=quality, synced=synced)
        except Exception as error:  # noqa: BLE001 - one odd verdict must not end the history
            self._lose(1, int(bool(kept)), f"A verdict was not stored: {error!r}. Report this.")
            return
        self._rows.append(row)
        self._row_bytes += row.size
        if self._row_bytes >= self._store.batch_bytes:
            self._commit()

    def _commit(self, *, probe: bool = False) -> bool:
        rows, self._rows, self._row_bytes = self._rows, [], 0
        written, failure = 0, None
        try:
            if rows or probe or self._failure:
                self._store.append(rows)
                written = len(rows)
            self._notice_damage()
            self._store.prune()
        except Exception as error:  # noqa: BLE001 - inspection goes on, and the next batch tries again
            failure = f"The history is not being stored. {error}"
            if not written:
                self._lose(len(rows), sum(bool(row.photos) for row in rows))
            if "readonly" in failure:  # such a connection stays so after the disk is writable
                self._store.close()
        self._failure = failure
        self._report(written)
        return failure is None

    def _notice_damage(self) -> None:
        for file in self._files.verdicts.damaged():
            with suppress(OSError):
                if abs(time.time() - file.stat().st_ctime) < 2 * self._config.flush_s + 60:
                    self._lose(
                        0,
                        0,
                        "The stored verdicts were damaged, so the history has started again. "
                        "Check the SD card and the power supply.",
                    )

    def _report(self, written: int) -> None:
        alarm, used_bytes = self._failure, 0
        with suppress(OSError):
            used_bytes = size_of(self._files.folder.iterdir())
            free = shutil.disk_usage(self._files.folder).free
            self._short_of_space = free < self._config.reserve_mb * MB
            alarm = alarm or self._warning()
        synced = clock_is_synced()
        with self._lock:
            before = self._status
            self._status = replace(
                before,
                alarm=alarm,
                written=before.written + written,
                used_bytes=used_bytes,
                clock_synced=synced,
            )
        if alarm != before.alarm:
            say = self._log.error if alarm else self._log.info
            say(alarm or "the history is being stored again", lost=before.lost_verdicts)
        if not self._failure and (gap := before.lost_verdicts - self._audited_losses):
            with suppress(HistoryError):
                self._files.audit("station", "verdicts_lost", {"cans": gap})
                self._audited_losses += gap

    def _warning(self) -> str | None:
        if damaged := self._files.records.damaged():
            return (
                f"The labels and the audit log were damaged, and moved to {damaged[0]}. "
                "Restore a backup, or remove that file to go on without them."
            )
        if self._short_of_space:
            return (
                f"The disk has under {self._config.reserve_mb} MB free, so photos are not being "
                "stored. Free some space, or lower cap_mb."
            )
        if self._store.records_crowd_the_cap():
            return "Labelled photos and the audit log fill over half the cap. Raise cap_mb."
        return None

    def _lose(self, verdicts: int, photos: int, notice: str | None = None) -> None:
        with self._lock:
            self._status = replace(
                self._status,
                lost_verdicts=self._status.lost_verdicts + verdicts,
                lost_photos=self._status.lost_photos + photos,
            )
            if notice:
                self._notice = notice, time.monotonic() + _NOTICE_S


def _without_images(entry: Entry) -> Entry:
    return replace(entry, views=tuple(replace(v, image=None, scores=None) for v in entry.views))


def _image_bytes(entry: Entry) -> int:
    return sum(view.image.nbytes for view in entry.views if view.image is not None)
