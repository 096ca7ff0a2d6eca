"""A PLC in place of a photo-eye."""

import queue
import time

from canvision_edge.devices import Arrival

_WAITING_CANS = 64


class PlcTrigger:
    """Reports the cans that arrive as requests. A station gives it those that it receives."""

    def __init__(self) -> None:
        self._arrivals: queue.Queue[Arrival] = queue.Queue(_WAITING_CANS)
        self._reported = 0

    def fire(self, can_id: str) -> bool:
        """A can is at the cameras now. False if too many are waiting. One thread calls it."""
        try:
            self._arrivals.put_nowait(Arrival(self._reported, time.monotonic_ns(), can_id))
        except queue.Full:
            return False
        self._reported += 1
        return True

    def wait(self, timeout_s: float) -> Arrival | None:
        """The next can, or None if none comes in time."""
        try:
            return self._arrivals.get(timeout=timeout_s)
        except queue.Empty:
            return None
