"""Watches cans go by, to find when each view should be taken and where the can then is."""

import statistics
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from canvision_edge.core import CanvisionError
from canvision_edge.devices import Arrival, Trigger
from canvision_edge.devices.calibration import ViewCalibration
from canvision_edge.devices.config import LiveConfig
from canvision_edge.devices.sensor import Frame
from canvision_edge.station.rig import Hardware, Rig
from canvision_edge.vision.flat import crop
from canvision_edge.vision.silhouette import find_can

CANS = 3
Point = tuple[float, float]

_FIRST_CAN_S = 120
_LONGEST_DELAY_NS = 5_000_000_000
_FRAME_WAIT_NS = 5_000_000_000
_MARGIN = 0.12  # of the can's diameter, for play between the guide rails
_KEEP_S = 10


def centre(box: tuple[float, float, float, float]) -> Point:
    """The middle of a box."""
    return box[0] + box[2] / 2, box[1] + box[3] / 2


def region_round(
    view: ViewCalibration, middle: Point, axis: int, travel_mm: float
) -> ViewCalibration:
    """The view with a region that holds a can at ``middle``, give or take half of ``travel_mm``."""
    margins = [2 * _MARGIN * view.can_box[2 + axis]] * 2
    margins[axis] += travel_mm / view.mm_per_px
    width, height = (min(round(view.can_box[2 + k] + margins[k]), view.area[2 + k]) for k in (0, 1))
    x = min(max(round(middle[0] - width / 2), 0), view.area[2] - width)
    y = min(max(round(middle[1] - height / 2), 0), view.area[3] - height)
    return view.model_copy(update={"region": (x, y, width, height)})


class _Watcher:
    """Follows cans through one view."""

    def __init__(self, name: str, rig: Rig, camera: LiveConfig, view: ViewCalibration) -> None:
        self._name, self._stream = name, rig.cameras[name].stream
        self._axis, self._view = camera.axis, view

    def place_at(self, at_ns: int) -> Point:
        """Where the can is in the frame that the daemon would take."""
        if place := self._place(self._frame(at_ns)):
            return place
        raise CanvisionError(
            f"There is no can in the view {self._name} when it is taken. Aim the camera at the "
            "place where the can then is, or change its after_ms."
        )

    def delay_ms(self, from_ns: int) -> float:
        """When to ask for a frame, so that on average it shows the can where it stood."""
        target, length = centre(self._view.can_box)[self._axis], self._view.can_box[2 + self._axis]
        before: tuple[int, float] | None = None
        at_ns = from_ns - 1
        while (at_ns := (frame := self._frame(at_ns + 1)).at_ns) < from_ns + _LONGEST_DELAY_NS:
            if not (place := self._place(frame)):
                continue
            offset, due_ns = place[self._axis] - target, None
            if before and offset * before[1] < 0 and abs(offset - before[1]) < 0.8 * length:
                due_ns = at_ns - (at_ns - before[0]) * offset / (offset - before[1])
            elif abs(offset) < 0.02 * length:
                due_ns = at_ns
            if due_ns:
                return max(due_ns - frame.period_ns / 2 - from_ns, 0) / 1e6
            before = at_ns, offset
        raise CanvisionError(
            f"No can reached the middle of the view {self._name} within 5 s of the photo-eye. Put "
            "the eye just upstream of the cameras, and check the camera's travel."
        )

    def _frame(self, from_ns: int) -> Frame:
        give_up_ns = max(from_ns, time.monotonic_ns()) + _FRAME_WAIT_NS
        return self._stream.first_frame(from_ns, give_up_ns) or self._stream.frame_of(from_ns, 0)

    def _place(self, frame: Frame) -> Point | None:
        view = self._view
        if not (box := find_can(crop(frame.image, view.area), view.belt)):
            return None
        (x, y), scale = centre(box), view.area[2] / view.belt.shape[1]
        return x * scale, y * scale


def time_cans(
    hardware: Hardware, views: Mapping[str, ViewCalibration]
) -> tuple[dict[str, float], dict[str, Point]]:
    """Open the rig as the daemon does, and watch ``CANS`` cans.

    Returns:
        The delay of each view that a photo-eye times, and the can's usual place in each other view.
    """
    config = hardware.config
    rig = Rig(hardware, dict(views), keep_s=_KEEP_S)
    rig.delay_ms = 0
    watchers = {name: _Watcher(name, rig, config.live[name], views[name]) for name in views}
    timed = [name for name in views if config.eye and config.live[name].after_ms is None]
    delays: dict[str, list[float]] = {name: [] for name in timed}
    places: dict[str, list[Point]] = {name: [] for name in views if name not in timed}
    with rig.open() as trigger, ThreadPoolExecutor(len(views)) as pool:
        rig.wait_ready()
        for _ in range(CANS):
            at_ns = _next_can(trigger).at_ns
            jobs = {name: pool.submit(watchers[name].delay_ms, at_ns) for name in timed}
            found = {name: job.result() for name, job in jobs.items()}
            first_ms = min(found.values(), default=(config.eye and config.eye.delay_ms) or 0)
            for name in timed:
                delays[name].append(found[name])
            for name, seen in places.items():
                after_ms = first_ms + (config.live[name].after_ms or 0)
                seen.append(watchers[name].place_at(at_ns + round(after_ms * 1e6)))
    return (
        {name: round(statistics.median(values), 1) for name, values in delays.items()},
        {name: _median(seen) for name, seen in places.items()},
    )


def _median(places: list[Point]) -> Point:
    return statistics.median(x for x, _ in places), statistics.median(y for _, y in places)


def _next_can(trigger: Trigger) -> Arrival:
    since_ns, give_up_s = time.monotonic_ns(), time.monotonic() + _FIRST_CAN_S
    while time.monotonic() < give_up_s:
        if (arrival := trigger.wait(0.5)) and arrival.at_ns >= since_ns:
            return arrival
    raise CanvisionError(
        f"No can came in {_FIRST_CAN_S} s. Check the trigger's wiring, its pin and active_low."
    )
