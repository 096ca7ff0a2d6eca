"""How far the belt had moved at any recent time."""

from bisect import bisect_right
from operator import itemgetter

from canvision_edge.devices.gpio import Edge
from canvision_edge.gate.config import EncoderBelt, TimedBelt

_KEPT_MARKS = 65_536


class Odometer:
    """Counts an encoder's pulses, or times a belt-running input."""

    def __init__(self, belt: EncoderBelt | TimedBelt, now_ns: int, *, is_active: bool) -> None:
        self._mm_per_count = belt.mm_per_count if isinstance(belt, EncoderBelt) else 0.0
        self._mm_per_ns = belt.mm_per_s / 1e9 if isinstance(belt, TimedBelt) else 0.0
        self._marks = [(now_ns, 0.0, is_active)]  # from when, from where, and the input's level

    def take(self, edge: Edge) -> None:
        """The belt's input has changed."""
        at_ns = max(edge.at_ns, self._marks[-1][0])
        position_mm = self.position_mm(at_ns) + self._mm_per_count * edge.active
        self._marks.append((at_ns, position_mm, edge.active))
        if len(self._marks) > 2 * _KEPT_MARKS:
            del self._marks[:_KEPT_MARKS]

    def forget_before(self, now_ns: int) -> None:
        """Edges were lost, so earlier times cannot be related to later ones."""
        now_ns = max(now_ns, self._marks[-1][0])
        self._marks = [(now_ns, self.position_mm(now_ns), self._marks[-1][2])]

    def knows(self, at_ns: int) -> bool:
        """Whether its record reaches back that far."""
        return at_ns >= self._marks[0][0]

    def position_mm(self, at_ns: int) -> float:
        """The travel up to then. Times before the record count as its start."""
        index = max(bisect_right(self._marks, at_ns, key=itemgetter(0)) - 1, 0)
        since_ns, position_mm, is_active = self._marks[index]
        return position_mm + self._mm_per_ns * is_active * max(at_ns - since_ns, 0)
