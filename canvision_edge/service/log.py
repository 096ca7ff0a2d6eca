"""A log that never makes its caller wait: JSON for a service, readable on a terminal."""

import logging
import os
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NoReturn

import structlog
from structlog.typing import EventDict, FilteringBoundLogger, Processor

Log = FilteringBoundLogger
Level = Literal["debug", "info", "warning", "error"]

_STDERR = 2
_BACKLOG_LINES = 1000
_FLUSH_S = 1.0


class _Writer(threading.Thread):
    """Renders and writes events on its own thread. Those that do not fit are counted."""

    def __init__(self, fd: int) -> None:
        super().__init__(name="log", daemon=True)
        self._fd = fd
        self._events: queue.Queue[EventDict | None] = queue.Queue(_BACKLOG_LINES)
        self._lock = threading.Lock()
        self._dropped = 0
        self._render: Processor = structlog.processors.JSONRenderer()
        if os.isatty(fd):
            self._render = structlog.dev.ConsoleRenderer(
                colors=not os.environ.get("NO_COLOR"),
                sort_keys=False,
                exception_formatter=structlog.dev.plain_traceback,
            )

    def enqueue(self, _logger: object, _level: str, event: EventDict) -> NoReturn:
        try:
            self._events.put_nowait(event)
        except queue.Full:
            self._count_dropped(1)
        raise structlog.DropEvent

    def run(self) -> None:
        while (event := self._events.get()) is not None:
            with self._lock:
                dropped, self._dropped = self._dropped, 0
            if dropped:
                event["dropped_log_lines"] = dropped
            event = structlog.processors.format_exc_info(None, "", event)
            line = f"{self._render(None, '', event)!s}\n".encode(errors="replace")
            try:
                # Not through sys.stderr: a write stuck there holds a lock that exiting needs.
                while line:
                    line = line[os.write(self._fd, line) :]
            except OSError:
                self._count_dropped(dropped + 1)

    def finish(self) -> None:
        with suppress(queue.Full):
            self._events.put(None, timeout=_FLUSH_S)
            self.join(_FLUSH_S)

    def _count_dropped(self, lines: int) -> None:
        with self._lock:
            self._dropped += lines


@contextmanager
def open_log(level: Level = "info", fd: int = _STDERR) -> Iterator[Log]:
    """A logger for any thread. While ``fd`` is blocked, lines are dropped and counted."""
    writer = _Writer(fd)
    writer.start()
    try:
        yield structlog.wrap_logger(
            structlog.ReturnLogger(),
            wrapper_class=structlog.make_filtering_bound_logger(
                logging.getLevelNamesMapping()[level.upper()]
            ),
            processors=[
                structlog.processors.add_log_level,
                structlog.processors.TimeStamper(fmt="iso"),
                writer.enqueue,
            ],
        ).bind()
    finally:
        writer.finish()
