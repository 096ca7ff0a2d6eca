"""Running figures of production, for the page and the metrics."""

import time
from bisect import bisect_left
from collections import Counter, deque
from dataclasses import dataclass

from canvision_edge.wire import CanVerdict

LATENCY_BOUNDS_MS = (5, 10, 20, 35, 50, 75, 100, 150, 250, 500, 1000)
RATED_CANS = 500
_SHOWN_CANS = 50
_MINUTE_S = 60


@dataclass(frozen=True, slots=True)
class Figures:
    """A tally at one moment.

    Attributes:
        cans_per_minute: Over the last minute.
        reject_rate: Among the last ``RATED_CANS``, or None before the first.
        in_a_row: The longest run of rejects that goes on, or ended in the last minute.
        recent: Whether each of the last few cans passed, oldest first.
        kinds: Cans that had each kind of defect.
        latencies: Cans up to each of ``LATENCY_BOUNDS_MS`` and above the one before, then the rest.
        latency_sum_ms: Of them all.
    """

    cans_per_minute: float
    reject_rate: float | None
    in_a_row: int
    recent: list[bool]
    kinds: dict[str, int]
    latencies: list[int]
    latency_sum_ms: float


class Tally:
    """One thread adds to it. Any may ask for its figures."""

    def __init__(self) -> None:
        self._began_s: float | None = None
        # Each second, with its cans and its longest run of rejects.
        self._seconds: deque[list[int]] = deque(maxlen=_MINUTE_S + 1)
        self._passes: deque[bool] = deque(maxlen=RATED_CANS)
        self._kinds: Counter[str] = Counter()
        self._latencies = [0] * (len(LATENCY_BOUNDS_MS) + 1)
        self._latency_sum_ms = 0.0
        self._in_a_row = 0

    def add(self, can: CanVerdict) -> None:
        """Count a can of production."""
        now_s = time.monotonic()
        self._began_s = self._began_s or now_s
        if not self._seconds or self._seconds[-1][0] != int(now_s):
            self._seconds.append([int(now_s), 0, 0])
        self._seconds[-1][1] += 1
        self._passes.append(can.reason is None)
        self._in_a_row = self._in_a_row + 1 if can.reason else 0
        self._seconds[-1][2] = max(self._seconds[-1][2], self._in_a_row)
        self._latencies[bisect_left(LATENCY_BOUNDS_MS, can.latency_ms)] += 1
        self._latency_sum_ms += can.latency_ms
        if can.reason:
            self._kinds.update({defect.kind for view in can.views for defect in view.defects})

    def figures(self) -> Figures:
        """As of now."""
        now_s, passes = time.monotonic(), list(self._passes)
        since_s = int(now_s) - _MINUTE_S
        minute = [second for second in list(self._seconds) if second[0] >= since_s]
        span_s = now_s - max(since_s, self._began_s or now_s)
        return Figures(
            sum(cans for _, cans, _ in minute) * _MINUTE_S / max(span_s, 1),
            passes.count(False) / len(passes) if passes else None,
            max([self._in_a_row, *(run for _, _, run in minute)]),
            passes[-_SHOWN_CANS:],
            dict(self._kinds),
            list(self._latencies),
            self._latency_sum_ms,
        )
