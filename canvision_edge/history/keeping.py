"""Chooses the cans whose photos are stored."""

from canvision_edge.core import Reason
from canvision_edge.history.config import HistoryConfig
from canvision_edge.history.entries import Entry, Kept

_LESSER_COST = 4


class Keeper:
    """Rations photos with a token bucket that holds one minute's allowance.

    Defects and challenge cans may empty it. The rest stop at half, so that a flood of dark frames
    or near misses leaves room for the next defect, and they cost more, to spare the SD card.

    Attributes:
        to_keep: How many more cans are wanted for teaching.
        batch: The name under which those are stored.
        skipped: Cans whose photos were wanted but were over the allowance.
    """

    def __init__(self, config: HistoryConfig) -> None:
        self._config = config
        self._tokens = float(config.photos_per_minute)
        self._filled_s = 0.0
        self._passes = 0
        self.to_keep = self.skipped = 0
        self.batch = ""

    def choose(self, entry: Entry, now_s: float, *, has_room: bool = True) -> Kept | None:
        """Why this can's photos are to be stored, if they are. ``now_s`` is monotonic."""
        shown = [view.image is not None for view in entry.views]
        if not any(shown):
            return None
        if self.to_keep and has_room and all(shown) and not entry.challenge:
            self.to_keep -= 1
            return Kept.TEACHING
        if (why := self._wanted(entry)) is None:
            return None
        allowance = self._config.photos_per_minute
        self._tokens = min(self._tokens + (now_s - self._filled_s) * allowance / 60, allowance)
        self._filled_s = now_s
        urgent = entry.challenge or entry.reason is Reason.DEFECT
        if has_room and self._tokens >= 1 + (0 if urgent else allowance // 2):
            self._tokens -= 1 if urgent else _LESSER_COST
            return why
        self.skipped += 1
        return None

    def _wanted(self, entry: Entry) -> Kept | None:
        if entry.challenge:
            return Kept.CHALLENGE
        if entry.reason is not None:
            return Kept.REJECT
        if (entry.score or 0) >= self._config.near_miss:
            return Kept.NEAR_MISS
        self._passes += 1
        every = self._config.pass_every
        return Kept.SAMPLE if every and self._passes % every == 0 else None
