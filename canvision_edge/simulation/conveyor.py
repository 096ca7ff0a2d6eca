"""A simulated belt that carries cans past a photo-eye, a gate sensor and an ejector.

It moves in steps, in real time. Distances are counted in steps. When the machine is too busy to
take a step on time, the belt has stood still for that while, as its sensors then say.
"""

import time
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator, MutableSequence, Sequence
from dataclasses import dataclass
from typing import Protocol

STEP_MM = 18.0
CAN_STEPS = 4
GAP_STEPS = 2
PITCH_STEPS = CAN_STEPS + GAP_STEPS
SENSOR_STEPS = 60  # from the photo-eye
EJECTOR_STEPS = SENSOR_STEPS + 8
DECISION_STEPS = EJECTOR_STEPS + CAN_STEPS // 2  # a can goes if ejected as its middle passes
NEVER_NS = 2**63 - 1
_LEAD_STEPS = 1  # a can is in the cameras' view this far before it reaches the eye


@dataclass(frozen=True, slots=True)
class Step:
    """What the sensors read after one step's time, in which the belt may have stood.

    Attributes:
        start_ns: Later than the last step's end, if the belt stood in between.
        can_left: The ejector has just taken a can off the belt.
    """

    start_ns: int
    end_ns: int
    has_moved: bool
    position: int
    eye: bool
    sensor: bool
    can_left: bool

    @property
    def middle_ns(self) -> int:
        """When the eye and the sensor changed."""
        return (self.start_ns + self.end_ns) // 2


class Controls(Protocol):
    """Whatever is wired to the belt."""

    def command(self) -> tuple[bool, bool]:
        """Whether the belt may take a step, and whether the ejector is on during it."""

    def sense(self, step: Step) -> None:
        """Take the sensors' readings."""


def can_in_view(in_view_ns: Sequence[int], at_ns: int) -> int:
    """The number of the can that the cameras saw then, counted from 0."""
    return max(bisect_right(in_view_ns, at_ns) - 1, 0)


class Conveyor:
    """Carries ``len(in_view_ns)`` cans.

    Args:
        controls: Reads the sensors, and drives the motor and the ejector.
        in_view_ns: Is filled in as each can reaches the cameras. Until then, ``NEVER_NS``.
        at_sensor_ns: The same for the gate sensor.
        step_s: The time of one step.

    Attributes:
        fed: How many cans have been put on.
        gap: Gives the steps between the next can and the one before.
        is_feeding: Cans are being put on.
        is_stopped: Someone has stopped the belt.
        stuck_eye: The level at which the photo-eye is stuck.
    """

    def __init__(
        self,
        controls: Controls,
        in_view_ns: MutableSequence[int],
        at_sensor_ns: MutableSequence[int],
        step_s: float,
    ) -> None:
        self._controls = controls
        self._in_view_ns = in_view_ns
        self._at_sensor_ns = at_sensor_ns
        self.step_s = step_s
        self.fed = 0
        self.gap: Callable[[], int] = lambda: GAP_STEPS
        self.is_feeding = True
        self.is_stopped = False
        self.stuck_eye: bool | None = None
        self._position = self._next_front = 0
        self._cans: deque[tuple[int, int]] = deque()  # number, and position when at the eye

    def run(self, is_done: Callable[[], bool]) -> Iterator[tuple[int, int, bool]]:
        """Yield each can's number, its position when at the eye, and whether it was ejected."""
        end_ns = time.monotonic_ns()
        while not is_done():
            step_ns = round(self.step_s * 1e9)
            time.sleep(max(end_ns + step_ns - time.monotonic_ns(), 0) / 1e9)
            may_run, is_ejecting = self._controls.command()
            now_ns = time.monotonic_ns()
            start_ns = end_ns if now_ns - end_ns < 1.5 * step_ns else now_ns - step_ns
            end_ns = start_ns + step_ns
            has_moved = may_run and not self.is_stopped
            decided = self._move((start_ns + end_ns) // 2) if has_moved else None
            eye = self._is_blocked(0) if self.stuck_eye is None else self.stuck_eye
            sensor, can_left = self._is_blocked(SENSOR_STEPS), bool(decided and is_ejecting)
            self._controls.sense(
                Step(start_ns, end_ns, has_moved, self._position, eye, sensor, can_left)
            )
            if decided:
                yield (*decided, is_ejecting)

    def _move(self, at_ns: int) -> tuple[int, int] | None:
        self._position += 1
        front = self._position + _LEAD_STEPS
        if self.is_feeding and front >= self._next_front and self.fed < len(self._in_view_ns):
            self._in_view_ns[self.fed] = at_ns
            self._cans.append((self.fed, front))
            self._next_front = front + CAN_STEPS + self.gap()
            self.fed += 1
        for number, front in self._cans:
            if self._position == front + SENSOR_STEPS:
                self._at_sensor_ns[number] = at_ns
        is_due = self._cans and self._position == self._cans[0][1] + DECISION_STEPS
        return self._cans.popleft() if is_due else None

    def _is_blocked(self, place: int) -> bool:
        return any(0 <= self._position - place - front < CAN_STEPS for _, front in self._cans)
