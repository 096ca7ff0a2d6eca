"""The trigger's thread: give each can its deadline, its place in line, and to the views."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

from canvision_edge.core import Reason
from canvision_edge.devices import Arrival, Trigger
from canvision_edge.devices.protocols import HUNG_S
from canvision_edge.station.can import CanInFlight, unjudged
from canvision_edge.station.setup import Stamp
from canvision_edge.station.view import ViewWorker

MOST_CANS_IN_FLIGHT = 2048
_TRIGGER_WAIT_S = 0.1  # how soon a request to stop is noticed
_FULL_WAIT_S = 0.005


class Intake(threading.Thread):
    """Reads the trigger until it is closed, has had ``count`` cans, or fails.

    Attributes:
        cans: Those without a verdict, oldest first. The loop takes them from the left. While it
            is full, cans wait in the trigger, where their time runs on.
        finished: No more cans will be added.
        error: What the trigger raised.
    """

    def __init__(
        self,
        trigger: Trigger,
        workers: Sequence[ViewWorker],
        *,
        deadline_ms: float,
        count: int | None,
        stamp: Callable[[], Stamp],
        wake: Callable[[], None],
    ) -> None:
        super().__init__(name="trigger", daemon=True)
        self._trigger = trigger
        self._workers = workers
        self._deadline_ns = round(deadline_ms * 1e6)
        self._count = count
        self._stamp = stamp
        self._wake = wake
        self._closed = False
        self._polled_s = math.inf
        self.cans: deque[CanInFlight] = deque()
        self.finished = False
        self.error: Exception | None = None

    def close(self) -> None:
        """Ask the trigger for no more cans."""
        self._closed = True

    def is_hung(self) -> bool:
        """Whether the trigger is stuck in a call that will not return."""
        return not self.finished and time.monotonic() - self._polled_s > HUNG_S

    def run(self) -> None:
        """Admit every can that the trigger reports."""
        admitted = 0
        try:
            while not self._closed and admitted != self._count:
                self._polled_s = time.monotonic()
                if len(self.cans) >= MOST_CANS_IN_FLIGHT:
                    time.sleep(_FULL_WAIT_S)
                elif (arrival := self._trigger.wait(_TRIGGER_WAIT_S)) is not None:
                    self._admit(arrival)
                    admitted += 1
        except Exception as error:  # noqa: BLE001 - the loop finishes its cans, then raises it
            self.error = error
        finally:
            self.finished = True
            self._wake()

    def _admit(self, arrival: Arrival) -> None:
        can = CanInFlight(arrival, arrival.at_ns + self._deadline_ns, self._stamp())
        if time.monotonic_ns() >= can.deadline_ns:
            self._refuse(can, Reason.LATE, "the deadline passed before the trigger was read")
        elif all(worker.has_room(can) for worker in self._workers):
            for worker in self._workers:
                worker.submit(can)
        else:
            self._refuse(can, Reason.OVERRUN, "cans arrive faster than they can be scored")
        self.cans.append(can)
        if len(self.cans) == 1:  # otherwise the loop is timing an older can, and comes to this one
            self._wake()

    def _refuse(self, can: CanInFlight, reason: Reason, detail: str) -> None:
        for worker in self._workers:
            can.views[worker.view.name] = unjudged(worker.view.name, reason, detail)
