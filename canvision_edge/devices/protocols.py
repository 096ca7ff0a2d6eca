"""What a station asks of its hardware. All times are those of ``time.monotonic_ns``."""

from dataclasses import dataclass
from typing import Protocol

from canvision_edge.vision.arrays import Image

HUNG_S = 10.0
"""A device that has not returned from a call for this long needs a new process."""


@dataclass(frozen=True, slots=True)
class Arrival:
    """A can has reached the cameras.

    Attributes:
        index: How many cans this trigger reported before this one.
        at_ns: When the can arrived, which may be well before it is reported. Its deadline and
            its latency run from here.
        can_id: The line's own name for the can, if it has one.
    """

    index: int
    at_ns: int
    can_id: str | None = None


class Trigger(Protocol):
    """Reports each can once, in order of arrival. One thread calls it."""

    def wait(self, timeout_s: float) -> Arrival | None:
        """The next can, or None if none comes in time. An exception stops the station."""


class Camera(Protocol):
    """Takes one view. One thread calls it, in order of arrival, but may leave cans out."""

    def capture(self, arrival: Arrival, deadline_ns: int) -> Image:
        """The BGR picture of this can. There is no use in waiting for it beyond the deadline.

        The caller never alters the picture, but may keep it, so its memory must not be reused.

        An ``ImageError`` rejects the can as ``bad_image``, and any other exception as
        ``camera_fault``. Either way the camera is asked again for the next can.
        """


class Health(Protocol):
    """The state of a camera that streams, also while no can comes. Neither member may block."""

    @property
    def fault(self) -> str | None:
        """Why it has no pictures now, with the remedy."""

    def is_hung(self) -> bool:
        """Whether it is beyond its own repair."""
