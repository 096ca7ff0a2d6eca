"""What a subscriber says about a can, and about a station."""

from dataclasses import dataclass
from enum import StrEnum

from canvision_edge.core import Defect, Reason, Verdict
from canvision_edge.wire.messages import CanVerdict, Heartbeat, State
from canvision_edge.wire.offset import Offset


class Lapse(StrEnum):
    """Why a subscriber rejects a can, whatever the station said."""

    MISSING = "missing"
    STALE = "stale"


@dataclass(frozen=True, slots=True)
class Outcome:
    """What to do with one can.

    Attributes:
        endpoint: The station's, as it was given to the subscriber.
        run_id: Changes when the station restarts.
        seq: The can's number in that run.
        reason: None for a pass.
        message: What the station said, or None if it could not be had.
        triggered_ns: The earliest and the latest that the can can have reached the cameras, by
            this machine's ``time.monotonic_ns``. None if that is not known.
    """

    endpoint: str
    run_id: str
    seq: int
    reason: Reason | Lapse | None
    message: CanVerdict | None = None
    triggered_ns: tuple[int, int] | None = None

    @property
    def passed(self) -> bool:
        """Whether the can was proved good in time."""
        return self.reason is None

    @property
    def verdict(self) -> Verdict:
        """The same, as a word."""
        return Verdict.PASS if self.passed else Verdict.REJECT

    @property
    def can_id(self) -> str | None:
        """The can's id, if the station's message came."""
        return self.message.can_id if self.message else None

    @property
    def defect(self) -> Defect | None:
        """The worst defect in any view."""
        views = self.message.views if self.message else ()
        defects = (defect for view in views for defect in view.defects)
        return max(defects, key=lambda defect: defect.score, default=None)


@dataclass(frozen=True, slots=True)
class Status:
    """A station, as a subscriber finds it now.

    Attributes:
        endpoint: As it was given to the subscriber.
        online: It has lately both sent a heartbeat and answered a request.
        heartbeat: The last of its present run, however old.
        offset: Places the station's times on this machine's clock.
        skipped: Cans of the first run that came before the subscriber did, and have no outcome.
    """

    endpoint: str
    online: bool = False
    heartbeat: Heartbeat | None = None
    offset: Offset | None = None
    skipped: int = 0

    @property
    def state(self) -> State | None:
        """What it is doing, or None if it is silent."""
        return self.heartbeat.state if self.online and self.heartbeat else None

    @property
    def ready(self) -> bool:
        """Whether a can that came now would be inspected. In a fault it is, and rejected."""
        return self.state in {State.RUNNING, State.FAULT}
