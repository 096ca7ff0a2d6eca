"""Turn SIGTERM and SIGINT into a request to stop, and SIGHUP into one to reload."""

import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def stop_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Call ``stop`` on either signal. It interrupts the main thread, so it must take no lock."""
    with ExitStack() as restore:
        for number in (signal.SIGTERM, signal.SIGINT):
            restore.callback(signal.signal, number, signal.signal(number, lambda *_: stop()))
        yield


@contextmanager
def reload_on_hangup(reload: Callable[[], None]) -> Iterator[None]:
    """Call ``reload`` on a thread of its own after SIGHUP, one call at a time."""
    if sys.platform == "win32":  # which has no such signal
        yield
        return
    asked: queue.SimpleQueue[bool] = queue.SimpleQueue()  # its put is safe in a signal handler

    def serve() -> None:
        while asked.get():
            reload()

    threading.Thread(target=serve, name="reload", daemon=True).start()
    before = signal.signal(signal.SIGHUP, lambda *_: asked.put(item=True))
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, before)
        asked.put(item=False)
