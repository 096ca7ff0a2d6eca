"""A challenge check: known bad cans, then known good ones."""

from collections import deque
from dataclasses import asdict, dataclass

from canvision_edge.core import Reason
from canvision_edge.wire import CanVerdict
from canvision_edge.wire.messages import Known

MOST_CANS = 20


@dataclass(frozen=True, slots=True)
class Result:
    """What became of one can."""

    known: Known
    can_id: str
    reason: Reason | None
    score: float | None

    @property
    def is_right(self) -> bool:
        """A bad can that was only late, say, shows nothing about the model."""
        return self.reason is (Reason.DEFECT if self.known == "bad" else None)

    def facts(self) -> dict[str, object]:
        """As it is stored and shown."""
        return asdict(self) | {"right": self.is_right}


class Challenge:
    """The trigger's thread takes from it, and the loop's adds to it.

    Attributes:
        results: So far.
    """

    def __init__(self, bad: int, good: int, by: str) -> None:
        self.bad, self.good, self.by = bad, good, by
        self._to_come: deque[Known] = deque(["bad"] * bad)
        self._to_come += ["good"] * good
        self.results: list[Result] = []

    def next_known(self) -> Known | None:
        """What the can that has just arrived is, or None if all have come."""
        return self._to_come.popleft() if self._to_come else None

    def add(self, known: Known, can: CanVerdict) -> None:
        """Count a verdict."""
        self.results.append(Result(known, can.can_id, can.reason, can.score))

    @property
    def is_complete(self) -> bool:
        """Whether every can has its verdict."""
        return len(self.results) >= self.bad + self.good

    @property
    def passed(self) -> bool:
        """Whether every bad can was rejected for a defect, and every good one passed."""
        return self.is_complete and all(result.is_right for result in self.results)
