"""What both bridges tell systemd and the log."""

from canvision_edge.service.log import Log
from canvision_edge.service.notify import Notifier
from canvision_edge.wire import Status


class Service:
    """A bridge's life, from ready to stopped."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._notifier = Notifier()
        self._state: str | None = None
        self.is_stopping = False

    def ready(self, **facts: object) -> None:
        """The bridge has started."""
        self._log.info("ready", **facts)
        self._notifier.ready()

    def alive(self, station: Status) -> None:
        """The bridge's loop has come round again. Says so when the station's state changes."""
        self._notifier.alive()
        if (state := station.state or "silent") != self._state:
            say = self._log.info if station.ready else self._log.warning
            say(f"station {state}", endpoint=station.endpoint)
            self._notifier.status(f"Station {state}")
            self._state = state

    def stop(self) -> None:
        """Ask the loop to end. Safe in a thread or a signal handler."""
        self.is_stopping = True
