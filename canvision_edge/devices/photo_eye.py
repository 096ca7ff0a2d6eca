"""A photo-eye as the trigger."""

import time
from collections import deque

from canvision_edge.devices.gpio import Inputs
from canvision_edge.devices.protocols import Arrival

EYE = "photo_eye"


class PhotoEyeTrigger:
    """A can arrives ``delay_ms`` after the input named ``EYE`` becomes active.

    Any number of cans may be between the eye and the cameras. ``delay_ms`` may be changed while
    it runs.
    """

    def __init__(self, inputs: Inputs, delay_ms: float = 0) -> None:
        self._inputs = inputs
        self.delay_ms = delay_ms
        self._due_ns: deque[int] = deque()
        self._reported = 0

    @property
    def lost_edges(self) -> int:
        """How many edges the kernel has dropped. Cans among them have no verdict."""
        return self._inputs.lost_edges(EYE)

    def wait(self, timeout_s: float) -> Arrival | None:
        """The next can, or None if none is due in time."""
        end_ns = time.monotonic_ns() + round(timeout_s * 1e9)
        while True:
            wake_ns = min(end_ns, self._due_ns[0]) if self._due_ns else end_ns
            edges = self._inputs.read(max(wake_ns - time.monotonic_ns(), 0) / 1e9)
            delay_ns = round(self.delay_ms * 1e6)
            self._due_ns += (edge.at_ns + delay_ns for edge in edges if edge.active)
            now_ns = time.monotonic_ns()
            if self._due_ns and self._due_ns[0] <= now_ns:
                self._reported += 1
                return Arrival(self._reported - 1, self._due_ns.popleft())
            if now_ns >= end_ns:
                return None
