"""Match the cans at the gate to verdicts, by where they are on the belt and never by counting.

A position is the belt's travel at the moment when something reaches the gate sensor. Nothing here
touches a pin or reads a clock.
"""

from collections import deque
from dataclasses import dataclass
from enum import StrEnum

from canvision_edge.gate.config import Track
from canvision_edge.wire import Outcome

_MOST_CLAIMS = 4096


class Doubt(StrEnum):
    """Why a can is ejected, whatever any verdict said."""

    UNMATCHED = "unmatched"
    TOUCHING = "touching"
    UNTRACKED = "untracked"
    UNSEEN = "unseen"


@dataclass(slots=True)
class Passage:
    """A can between the gate sensor and the far side of the ejector.

    Attributes:
        front_mm: Where it began to block the sensor.
        back_mm: Where it ceased to, or None if it still does.
        seen_ns: When the sensor saw the front of it, or of the cans that it touches.
        outcome: The verdict for its place on the belt.
        doubt: Overrides that verdict.
        has_arrived: Its front has reached the ejector.
        through_ns: When its back was past the ejector.
        is_can: False for what may be a sliver, or nothing at all.
    """

    front_mm: float
    back_mm: float | None
    seen_ns: int
    outcome: Outcome | None = None
    doubt: Doubt | None = None
    has_arrived: bool = False
    through_ns: int | None = None
    is_can: bool = True

    @property
    def reason(self) -> str | None:
        """Why it must be ejected, or None if it may pass."""
        return self.doubt or (self.outcome.reason if self.outcome else Doubt.UNMATCHED)


@dataclass(frozen=True, slots=True)
class _Claim:
    least_mm: float
    most_mm: float
    outcome: Outcome


class Tracker:
    """Knows what is due at the gate, and what is in it. It begins by ejecting what it cannot know.

    Attributes:
        unseen: How many cans in a row had a verdict, and never blocked the sensor.
    """

    def __init__(self, track: Track) -> None:
        self._track = track
        self._claims: deque[_Claim] = deque(maxlen=_MOST_CLAIMS)
        self._passages: deque[Passage] = deque()
        self._untracked: list[Passage] = []
        self._blocking: Passage | None = None
        self._position_mm = self._clear_since_mm = self._blind_until_mm = 0.0
        self.unseen = 0
        self._go_blind(0)

    @property
    def must_eject(self) -> bool:
        """Whether the next can to reach the ejector must go.

        This changes as soon as a can is through, which leaves the most time before the next.
        """
        is_blind = self._position_mm < self._blind_until_mm
        return is_blind or bool(self._passages and self._passages[0].reason)

    def expect(self, outcome: Outcome, least_mm: float, most_mm: float) -> None:
        """Take the verdict for a can that reached the cameras between these two travels."""
        way_mm = self._track.camera_to_sensor_mm
        self._claims.append(_Claim(least_mm + way_mm, most_mm + way_mm, outcome))

    def sense(self, position_mm: float, at_ns: int, *, is_blocked: bool) -> None:
        """The gate sensor has changed."""
        self._split(position_mm)
        if is_blocked and self._blocking is None:
            self._blocking = Passage(position_mm, None, at_ns, self._match(position_mm))
            self._passages.append(self._blocking)
            self.unseen = 0
        elif not is_blocked and (passage := self._blocking) is not None:
            passage.back_mm, self._blocking, self._clear_since_mm = position_mm, None, position_mm
            if position_mm - passage.front_mm < self._track.can_mm - self._track.tolerance_mm:
                # No can is this short, so the belt has moved further than was measured.
                passage.is_can = False
                self._go_blind(position_mm)

    def lose_track(self, position_mm: float) -> None:
        """Edges were lost. Eject all that is in the gate or on its way there."""
        self._claims.clear()
        self._go_blind(position_mm)

    def advance(self, position_mm: float) -> tuple[list[Passage], list[Passage]]:
        """Move on, and return the cans that have reached the ejector, and those now through it."""
        self._position_mm = position_mm
        self._split(position_mm)
        self._expire(position_mm)
        at_ejector_mm = position_mm - self._track.sensor_to_ejector_mm
        arrived = [p for p in self._passages if p.front_mm <= at_ejector_mm and not p.has_arrived]
        for passage in arrived:
            passage.has_arrived = True
            if position_mm < self._blind_until_mm:
                passage.doubt = passage.doubt or Doubt.UNTRACKED
        through, self._untracked = self._untracked, []
        while self._passages:
            back_mm = self._passages[0].back_mm
            if back_mm is None or back_mm > at_ejector_mm:
                break
            through.append(self._passages.popleft())
        return arrived, through

    def _match(self, front_mm: float) -> Outcome | None:
        """The verdict that is certainly for this place, if no other one may be."""
        least_mm, most_mm = front_mm - self._track.tolerance_mm, front_mm + self._track.tolerance_mm
        near = [c for c in self._claims if c.least_mm <= most_mm and c.most_mm >= least_mm]
        if len(near) != 1 or near[0].least_mm < least_mm or near[0].most_mm > most_mm:
            return None
        self._claims.remove(near[0])
        return near[0].outcome

    def _split(self, position_mm: float) -> None:
        """A block too long for one can is several, and one verdict cannot speak for them."""
        longest_mm = self._track.can_mm + self._track.tolerance_mm
        while (first := self._blocking) and position_mm - first.front_mm > longest_mm:
            first.back_mm, first.doubt = first.front_mm + self._track.can_mm, Doubt.TOUCHING
            self._blocking = Passage(first.back_mm, None, first.seen_ns, doubt=Doubt.TOUCHING)
            self._passages.append(self._blocking)

    def _expire(self, position_mm: float) -> None:
        """Eject where a can was due and none was seen, in case the sensor has failed."""
        while self._claims and self._claims[0].most_mm + self._track.tolerance_mm < position_mm:
            claim = self._claims.popleft()
            if self._blocking is None and self._clear_since_mm <= claim.least_mm:
                self.unseen += 1
                back_mm = claim.most_mm + self._track.can_mm
                self._passages.append(
                    Passage(claim.least_mm, back_mm, 0, doubt=Doubt.UNSEEN, is_can=False)
                )

    def _go_blind(self, position_mm: float) -> None:
        self._blind_until_mm = position_mm + self._track.sensor_to_ejector_mm
        for passage in self._passages:
            passage.doubt = Doubt.UNTRACKED
        while self._passages and self._passages[0] is not self._blocking:
            self._untracked.append(self._passages.popleft())
