"""What the next can will be judged by."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from canvision_edge.station.setup import Setup, Stamp
from canvision_edge.wire import Alarm
from canvision_edge.wire.messages import Known

RECIPE_HOLD, CHALLENGE_HOLD = "recipe", "challenge"


class Orders:
    """Any thread may read or change them. The lock is never held for more than an assignment.

    Attributes:
        setup: The recipe in use.
        lot: Empty if none is set.
        holds: By kind, why the station is not ready.
        switching: Another recipe has been asked for.
        alarms: For the heartbeat.
        changes: Counts up at each change, so that a heartbeat can tell of it at once.
        next_known: What the next can is known to be. Called once for each can.
    """

    def __init__(self, setup: Setup, wake: Callable[[], None]) -> None:
        self.setup = setup
        self.lot = ""
        self.holds: Mapping[str, str] = {}
        self.switching = False
        self.alarms: tuple[Alarm, ...] = ()
        self.changes = 0
        self.next_known: Callable[[], Known | None] = lambda: None
        self._wake = wake
        self._lock = threading.Lock()

    def stamp(self) -> Stamp:
        """The orders for the can that has just arrived."""
        holds = self.holds  # first, since a hold ends only after its recipe is in place
        return Stamp(self.setup, self.lot, holds or self.holds, self.next_known())

    def use(self, setup: Setup) -> None:
        """Judge the cans that arrive from now on by this recipe."""
        with self._changing():
            self.setup = setup

    def set_lot(self, lot: str) -> None:
        """Name the lot of the cans that arrive from now on."""
        with self._changing():
            self.lot = lot

    def set_switching(self, *, switching: bool) -> None:
        """Say whether another recipe is on its way."""
        with self._changing():
            self.switching = switching

    def hold(self, kind: str, why: str | None) -> None:
        """Reject every can for this reason, or with None, no longer."""
        with self._changing():
            holds = {**self.holds, kind: why}
            self.holds = {name: text for name, text in holds.items() if text}

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._lock:
            yield
            self.changes += 1
        self._wake()
