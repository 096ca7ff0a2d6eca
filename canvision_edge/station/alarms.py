"""The alarms that need no model: of the line and of the computer."""

import time
from collections.abc import Iterator

from canvision_edge.service import board
from canvision_edge.station.config import AlarmConfig
from canvision_edge.wire import Alarm

KINDS = (
    "consecutive_rejects",
    "overheating",
    "low_voltage",
    "disk",
    "drift_light",
    "drift_lens",
    "drift_camera",
    "drift_score",
)

_READ_EVERY_S = 10
_COOLED_C = 3  # below the limit, before the alarm ends


class Vitals:
    """One thread calls it, and may be kept waiting.

    Attributes:
        temperature_c: As last read, or None if there is no sensor.
    """

    def __init__(self, config: AlarmConfig) -> None:
        self._config = config
        self._next_read_s = 0.0
        self._is_hot = self._has_dropped = False
        self.temperature_c: float | None = None

    def alarms(self, rejects_in_a_row: int) -> Iterator[Alarm]:
        """Those that stand now."""
        if time.monotonic() >= self._next_read_s:
            self._read()
        if rejects_in_a_row >= (most := self._config.consecutive_rejects):
            yield Alarm(
                kind="consecutive_rejects",
                detail=f"{most} or more cans in a row were rejected. Look at the latest reject, "
                "and check the recipe and the machines upstream.",
            )
        if self._is_hot:
            detail = f"The processor is over {self._config.temperature_c:g} °C. {board.COOL}"
            yield Alarm(kind="overheating", detail=detail)
        if self._has_dropped:
            detail = f"The voltage has dropped since the computer was switched on. {board.SUPPLY}"
            yield Alarm(kind="low_voltage", detail=detail)

    def _read(self) -> None:
        self.temperature_c = celsius = board.temperature_c()
        limit_c = self._config.temperature_c - _COOLED_C * self._is_hot
        self._is_hot = celsius is not None and celsius > limit_c
        self._has_dropped = bool((power := board.power()) and power.dropped)
        self._next_read_s = time.monotonic() + _READ_EVERY_S
