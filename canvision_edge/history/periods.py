"""Hours and shifts in local time. Each is a span of real seconds, whatever the clocks do."""

from datetime import UTC, datetime, time, timedelta
from itertools import pairwise
from typing import Literal
from zoneinfo import ZoneInfo

from canvision_edge.history.config import HistoryConfig

By = Literal["hour", "shift"]

_DAY_S = 86_400
_QUARTER_S = 900  # every zone's offset is a multiple of this


class Calendar:
    """A plant's time zone and shifts."""

    def __init__(self, config: HistoryConfig) -> None:
        self._zone = ZoneInfo(config.timezone) if config.timezone else None
        self._starts = [time.fromisoformat(start) for start in config.shifts]

    def local(self, at_s: float) -> datetime:
        """A time with its offset from UTC."""
        return datetime.fromtimestamp(at_s, UTC).astimezone(self._zone)

    def spans(self, since_s: float, until_s: float, by: By) -> list[tuple[float, float]]:
        """The start and end of each whole period that overlaps this time, oldest first."""
        edges = self._hours(since_s, until_s) if by == "hour" else self._shifts(since_s, until_s)
        return [(start, end) for start, end in pairwise(edges) if end > since_s and start < until_s]

    def _hours(self, since_s: float, until_s: float) -> list[float]:
        quarters = range(int(since_s // _QUARTER_S) - 8, int(until_s // _QUARTER_S) + 9)
        times = (quarter * _QUARTER_S for quarter in quarters)
        return [at_s for at_s in times if self.local(at_s).minute == 0]

    def _shifts(self, since_s: float, until_s: float) -> list[float]:
        """A start that the clocks skip comes an hour later, and a repeated one counts once."""
        first = self.local(since_s).date()
        days = (first + timedelta(n) for n in range(-2, int(until_s - since_s) // _DAY_S + 4))
        return sorted(
            {
                datetime.combine(day, at, self._zone).timestamp()
                for day in days
                for at in self._starts
            }
        )
