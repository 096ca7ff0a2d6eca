"""A timer in place of a photo-eye."""

import time
from typing import Annotated

from pydantic import Field

from canvision_edge.devices.protocols import Arrival

CansPerMinute = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class TimerTrigger:
    """Can k, counted from 1, arrives k intervals after the first call, however late it is read."""

    def __init__(self, cans_per_minute: float) -> None:
        self._interval_ns = 60e9 / cans_per_minute
        self._start_ns: int | None = None
        self._reported = 0

    def wait(self, timeout_s: float) -> Arrival | None:
        """The next can, or None if it is not due in time."""
        if self._start_ns is None:
            self._start_ns = time.monotonic_ns()
        due_after_ns = (self._reported + 1) * self._interval_ns
        early_s = (due_after_ns - (time.monotonic_ns() - self._start_ns)) / 1e9
        if early_s > 0:
            time.sleep(min(early_s, timeout_s))
        if early_s > timeout_s:
            return None
        self._reported += 1
        return Arrival(self._reported - 1, self._start_ns + int(due_after_ns))
