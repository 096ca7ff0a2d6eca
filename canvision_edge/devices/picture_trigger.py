"""A trigger from the picture itself, for lines with no sensor."""

import time

import numpy as np

from canvision_edge.devices.config import LiveConfig
from canvision_edge.devices.protocols import Arrival
from canvision_edge.devices.sensor import Frame
from canvision_edge.devices.stream import Stream
from canvision_edge.vision.arrays import Flags, Image
from canvision_edge.vision.flat import crop
from canvision_edge.vision.silhouette import changed, thumbnail

_WATCHED_PX = 96
_FILLED = 0.08  # of a line across the belt, for it to count as covered
_BAND = 0.04  # of the view's length, on each side of its middle
_CLEAR = 0.4  # of that band. A can must cover it all, so an edge that stops there changes nothing.
_CENTRED = 0.02  # of the view's length
_JUMP = 0.3  # of a can's length, against the belt


class Passage:
    """Follows what crosses the middle of a view, and picks one frame of each can."""

    def __init__(self) -> None:
        self._first: float | None = None  # the can's offset from the middle when it came
        self._last = 0.0
        self._last_ns = 0
        self._picked = False

    def see(self, covered: Flags, at_ns: int) -> int | None:
        """The time of the frame that shows a new can best, once that is known.

        Args:
            covered: For each place along the belt, whether something stands there.
            at_ns: The time of this frame.
        """
        middle, reach = len(covered) // 2, max(round(_BAND * len(covered)), 2)
        share = covered[middle - reach : middle + reach].mean()
        if share < _CLEAR:
            too_fast = self._first is not None and not self._picked
            self._first, self._picked = None, False
            return self._last_ns if too_fast else None
        if share < 1:
            return None
        gaps = np.flatnonzero(~covered)
        start = gaps[gaps < middle].max(initial=-1) + 1
        end = gaps[gaps > middle].min(initial=len(covered))
        offset = float(start + end) / 2 - middle
        if self._first is None or (  # or the gap between two cans went by between two frames
            self._picked
            and (offset - self._last) * np.sign(self._first) > _JUMP * (end - start)
            and offset * self._first > 0
        ):
            self._first, self._picked = offset, False
        self._last, self._last_ns = offset, at_ns
        if not self._picked and (
            abs(offset) <= _CENTRED * len(covered) or offset * self._first < 0
        ):
            self._picked = True
            return at_ns
        return None


class PictureTrigger:
    """A can arrives when it reaches the middle of the view.

    Args:
        stream: The watched camera.
        config: The watched view.
        belt: The view with no can. Without it, the first frame must show none.
    """

    def __init__(self, stream: Stream, config: LiveConfig, belt: Image | None = None) -> None:
        self._stream, self._config = stream, config
        self.expect(belt)
        self._passage = Passage()
        self._seen_ns = 0
        self._reported = 0

    def expect(self, belt: Image | None) -> None:
        """Take this for the view with no can from now on."""
        self._belt = None if belt is None else thumbnail(belt, _WATCHED_PX)

    def wait(self, timeout_s: float) -> Arrival | None:
        """The next can, or None if none comes in time."""
        end_ns = time.monotonic_ns() + round(timeout_s * 1e9)
        while frame := self._stream.first_frame(self._seen_ns + 1, end_ns):
            self._seen_ns = frame.at_ns
            if (at_ns := self._passage.see(self._covered(frame), frame.at_ns)) is not None:
                self._reported += 1
                return Arrival(self._reported - 1, at_ns)
            if time.monotonic_ns() >= end_ns:
                break
        return None

    def _covered(self, frame: Frame) -> Flags:
        picture = crop(frame.image, self._config.box)
        if (belt := self._belt) is None:
            self._belt = belt = thumbnail(picture, _WATCHED_PX)
        return np.asarray(changed(picture, belt).mean(self._config.axis) > _FILLED)
