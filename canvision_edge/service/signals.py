"""Turn SIGTERM and SIGINT into a request to stop."""

import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def stop_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Call ``stop`` on either signal. It interrupts the main thread, so it must take no lock."""
    with ExitStack() as restore:
        for number in (signal.SIGTERM, signal.SIGINT):
            restore.callback(signal.signal, number, signal.signal(number, lambda *_: stop()))
        yield
