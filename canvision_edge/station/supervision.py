"""What a station tells systemd."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from canvision_edge.service.notify import Notifier
from canvision_edge.wire import Fault


class Supervision:
    """Ready once every camera has pictures, and alive while the loop turns and nothing hangs."""

    def __init__(self) -> None:
        self._notifier = Notifier()
        self._is_ready = False
        self._status = ""

    def step(self, faults: Sequence[Fault], holds: Iterable[str], *, hung: bool) -> None:
        """The loop has turned once. A fault that it can mend by itself still feeds the watchdog."""
        troubles = (*holds, *(fault.detail for fault in faults))
        status = " ".join(dict.fromkeys(troubles)) or "Inspecting"
        if status != self._status:
            self._status = status
            self._notifier.status(status)
        if not faults and not self._is_ready:
            self._is_ready = True
            self._notifier.ready()
        if not hung:
            self._notifier.alive()

    @contextmanager
    def reloading(self) -> Iterator[None]:
        """Encloses a reload, which leaves a station that has not started as unready as it was."""
        if not self._is_ready:
            yield
            return
        self._notifier.reloading()
        try:
            yield
        finally:
            self._notifier.ready()

    def stopping(self) -> None:
        """The loop has ended."""
        self._notifier.stopping()
