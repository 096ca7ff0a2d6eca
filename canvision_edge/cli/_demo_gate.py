"""The demo's gate: the real station and ejector, on a simulated belt where something goes wrong."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from rich.console import Console

from canvision_edge.cli._daemon import open_station
from canvision_edge.core import CanvisionError
from canvision_edge.devices import Arrival, Camera
from canvision_edge.devices.photo_eye import PhotoEyeTrigger
from canvision_edge.gate.ejector import Ejector
from canvision_edge.gate.tracker import Passage
from canvision_edge.service.log import open_log
from canvision_edge.simulation.cable import Header
from canvision_edge.simulation.conveyor import (
    GAP_STEPS,
    NEVER_NS,
    PITCH_STEPS,
    Conveyor,
    can_in_view,
)
from canvision_edge.simulation.line import Belt
from canvision_edge.simulation.wiring import EjectorWiring, ejector_config
from canvision_edge.station import View
from canvision_edge.station.config import LoopConfig
from canvision_edge.vision.arrays import Image
from canvision_edge.wire import ANY_LOOPBACK_PORT
from canvision_edge.wire.subscriber import DEFAULT_MAX_AGE_MS

_FAULTS = {
    "camera": "the cameras fail",
    "photo-eye": "the photo-eye sees nothing, so the station does not know of these cans",
    "touching": "the cans touch, so the photo-eye takes them for one",
}
_FAULTY_CANS = 4
_ROW = "{:>4}  {:<8} {:<13} {}"


@dataclass(frozen=True, slots=True)
class _BeltCamera:
    """Shows the can that is in view, whatever the trigger has counted."""

    camera: Camera
    in_view_ns: Sequence[int]
    fails_for: range

    def capture(self, arrival: Arrival, deadline_ns: int) -> Image:
        can = can_in_view(self.in_view_ns, arrival.at_ns)
        if can in self.fails_for:
            raise CanvisionError("the demo has unplugged this camera")
        return self.camera.capture(replace(arrival, index=can), deadline_ns)


class GateDemo:
    """Prints what the gate does with each can, beside the truth."""

    def __init__(
        self, console: Console, truth: Belt, *, count: int, rate: float, fault: str | None
    ) -> None:
        self._console = console
        self._truth = truth
        self._count = count
        self._fault = fault
        self._faulty = range(count // 3, min(count // 3 + _FAULTY_CANS, count) if fault else 0)
        self._in_view_ns, self._at_sensor_ns = [NEVER_NS] * count, [NEVER_NS] * count
        self._wiring = EjectorWiring("encoder")
        step_s = 60 / rate / PITCH_STEPS
        self._belt = Conveyor(self._wiring, self._in_view_ns, self._at_sensor_ns, step_s)
        self._belt.is_feeding = False
        if fault == "touching":
            self._belt.gap = lambda: 0 if self._belt.fed in self._faulty[:-1] else GAP_STEPS
        self._ejected: dict[int, bool] = {}
        self._reasons: dict[int, str | None] = {}  # by when the gate sensor saw the can
        self._fates: Counter[tuple[bool, bool]] = Counter()  # (truly defective, ejected)

    def run(self, views: Sequence[View]) -> None:
        """Run until the last can is through the gate, or a signal comes."""
        fails_for = self._faulty if self._fault == "camera" else range(0)
        views = [
            replace(view, camera=_BeltCamera(view.camera, self._in_view_ns, fails_for))
            for view in views
        ]
        with ExitStack() as stack:
            wiring = stack.enter_context(closing(self._wiring))
            eye = PhotoEyeTrigger(Header(stack.enter_context(wiring.station.plug())))
            pins = Header(stack.enter_context(wiring.ejector.plug()))
            config = LoopConfig(station="demo")
            station, endpoint = stack.enter_context(
                open_station(
                    eye, views, config=config, endpoint=ANY_LOOPBACK_PORT, log_level="error"
                )
            )
            hold = Path(stack.enter_context(tempfile.TemporaryDirectory()), "hold")
            settings = ejector_config(
                endpoint, "encoder", self._belt.step_s, hold, DEFAULT_MAX_AGE_MS
            )
            log = stack.enter_context(open_log("error"))
            ejector = Ejector(settings, pins, pins, log, wait=pins.wait, report=self._note)
            threads = stack.enter_context(ThreadPoolExecutor(2))
            running = [threads.submit(part.run) for part in (station, ejector)]
            stack.callback(station.stop)
            stack.callback(ejector.stop)
            self._console.print(f"An ejector follows the verdicts from {endpoint}.\n")
            self._console.print(_ROW.format("can", "gate", "why", "truth"), style="bold")

            def is_done() -> bool:
                self._tend(is_ready=ejector.station.ready)
                return self._fates.total() == self._count or any(r.done() for r in running)

            for can, _, is_ejected in self._belt.run(is_done):
                self._ejected[can] = is_ejected
        for part in running:
            part.result()
        self._show_totals()

    def _note(self, passage: Passage) -> None:
        self._reasons[passage.seen_ns] = passage.reason

    def _tend(self, *, is_ready: bool) -> None:
        """Between two steps of the belt: inject the fault, and show the next can if it is known."""
        self._belt.is_feeding |= is_ready
        if self._fault == "photo-eye":
            self._belt.stuck_eye = False if self._belt.fed - 1 in self._faulty else None
        can = self._fates.total()
        if can in self._ejected:
            seen_ns = self._at_sensor_ns[can]
            # Touching cans reach the sensor as one, which the ejector has reported by now.
            follows = self._fault == "touching" and can in self._faulty[1:]
            if follows or seen_ns in self._reasons:
                self._show(can, "touching" if follows else self._reasons.pop(seen_ns))

    def _show(self, can: int, reason: str | None) -> None:
        flaws, is_ejected = self._truth.can(can).defects, self._ejected.pop(can)
        self._fates[bool(flaws), is_ejected] += 1
        if self._fault and can == self._faulty[0]:
            self._console.print(f"Fault: {_FAULTS[self._fault]}.", style="bold yellow")
        truth = ", ".join(f"{flaw.view}: {flaw.kind}" for flaw in flaws) or "good"
        row = _ROW.format(can + 1, "ejected" if is_ejected else "passed", reason or "-", truth)
        self._console.print(row, style="red" if is_ejected else "green")
        if self._fault and can == self._faulty[-1]:
            self._console.print("The fault is over.", style="bold yellow")

    def _show_totals(self) -> None:
        say, fates = self._console.print, self._fates
        caught, lost = fates[True, True], fates[False, True]
        passed = fates.total() - caught - lost
        say(f"\n{fates.total()} cans: {passed} passed, {caught + lost} ejected.", style="bold")
        say(f"Defective cans ejected: {caught} of {caught + fates[True, False]}.")
        say(f"Good cans passed: {fates[False, False]} of {fates[False, False] + lost}.")
