"""The ejector's loop: read the pins, follow the cans, drive the valve, prove that it lives."""

import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from canvision_edge.devices.gpio import Edge, Inputs, Outputs
from canvision_edge.gate.config import EjectorConfig
from canvision_edge.gate.hold import Hold
from canvision_edge.gate.odometer import Odometer
from canvision_edge.gate.service import Service
from canvision_edge.gate.tracker import Passage, Tracker
from canvision_edge.service.log import Log
from canvision_edge.wire import Outcome, Status, Subscriber

_RECEIVE_S = 0.05
_WAITING_OUTCOMES = 4096
_RELAY_S = 0.5
_UNSEEN_CANS = 3
_COUNTS_EVERY_NS = 60_000_000_000


class Ejector:
    """Ejects every can that it cannot match to a pass.

    Args:
        config: Its settings.
        inputs: ``belt`` and ``sensor``, and ``confirm`` and ``acknowledge`` if configured.
        outputs: ``eject`` and ``health``.
        log: Must never block.
        wait: Waits one step, and returns the time up to which the inputs can then be read.
        report: Is told of each can that is through the gate.

    Attributes:
        counts: Cans through the gate: ``pass``, or the reason for ejecting them.
        station: Its status, as last seen.
    """

    def __init__(
        self,
        config: EjectorConfig,
        inputs: Inputs,
        outputs: Outputs,
        log: Log,
        *,
        wait: Callable[[], int] | None = None,
        report: Callable[[Passage], None] = lambda _: None,
    ) -> None:
        self._config = config
        self._inputs = inputs
        self._outputs = outputs
        self._log = log
        self._wait = wait or self._sleep
        self._report = report
        self._service = Service(log)
        self.stop = self._service.stop
        self._hold = None if config.shadow else Hold(config.hold_file, log)
        self.station = Status(config.subscribe)
        self._outcomes: deque[Outcome] = deque(maxlen=_WAITING_OUTCOMES)
        self._tracker = Tracker(config.track)
        self._counted_ns = self._wait()
        self._odometer = Odometer(config.belt, self._counted_ns, is_active=inputs.is_active("belt"))
        self._tracker.sense(0, self._counted_ns, is_blocked=inputs.is_active("sensor"))
        self._lost_edges = 0
        self._unconfirmed: deque[Passage] = deque()
        self._is_acknowledged = self._health = False
        self.counts: Counter[str] = Counter()

    def run(self) -> None:
        """Work until ``stop`` is called."""
        with self._config.subscriber() as subscriber, ThreadPoolExecutor(1) as background:
            reading = background.submit(self._read, subscriber)
            try:
                self._service.ready(shadow=self._config.shadow)
                while not reading.done():
                    self.step()
                    self._service.alive(self.station)
            finally:
                self.stop()
                time.sleep(_RELAY_S)  # the valve stays as it is until the relay has dropped
            reading.result()
        self._log.info("stopped", counts=dict(self.counts))

    def take(self, outcome: Outcome) -> None:
        """Queue a verdict for the next step. Safe in any thread."""
        self._outcomes.append(outcome)

    def acknowledge(self) -> None:
        """Let a held belt run again. Safe in a thread or a signal handler."""
        self._is_acknowledged = True

    def step(self) -> None:
        """Catch up with the belt and set the outputs."""
        # The time is taken before the edges, so that after a freeze it cannot run ahead of them.
        now_ns = self._wait()
        outcomes = [self._outcomes.popleft() for _ in range(len(self._outcomes))]
        edges = self._inputs.read(0)
        now_ns = max([now_ns, *(edge.at_ns for edge in edges)])
        self._follow(edges, outcomes, now_ns)
        arrived, through = self._tracker.advance(self._odometer.position_mm(now_ns))
        self._outputs.set("eject", active=self._tracker.must_eject and not self._config.shadow)
        if self._hold is not None:
            self._check(self._hold, edges, arrived, now_ns)
        if self._hold is None or not self._hold.is_on:
            self._health = not self._health
            self._outputs.set("health", active=self._health)
        self._count(through, now_ns)

    def _sleep(self) -> int:
        time.sleep(self._config.step_ms / 1000)
        return time.monotonic_ns()

    def _read(self, subscriber: Subscriber) -> None:
        while not self._service.is_stopping:
            if outcome := subscriber.receive(_RECEIVE_S):
                self.take(outcome)
            (self.station,) = subscriber.stations

    def _follow(self, edges: list[Edge], outcomes: list[Outcome], now_ns: int) -> None:
        odometer, tracker = self._odometer, self._tracker
        for edge in edges:
            if edge.name == "belt":
                odometer.take(edge)
        for outcome in outcomes:
            if outcome.triggered_ns and odometer.knows(outcome.triggered_ns[0]):
                tracker.expect(outcome, *map(odometer.position_mm, outcome.triggered_ns))
        for edge in edges:
            if edge.name == "sensor":
                tracker.sense(odometer.position_mm(edge.at_ns), edge.at_ns, is_blocked=edge.active)
        lost = self._inputs.lost_edges("belt") + self._inputs.lost_edges("sensor")
        if lost != self._lost_edges:
            self._log.error("input edges were lost", edges=lost - self._lost_edges)
            self._lost_edges = lost
            odometer.forget_before(now_ns)
            position_mm = odometer.position_mm(now_ns)
            tracker.lose_track(position_mm)
            tracker.sense(position_mm, now_ns, is_blocked=self._inputs.is_active("sensor"))

    def _check(self, hold: Hold, edges: list[Edge], arrived: list[Passage], now_ns: int) -> None:
        """Hold the belt if a can may have escaped."""
        if self._config.pins.confirm:
            self._unconfirmed += [can for can in arrived if can.reason and can.is_can]
        for edge in edges:
            if edge.name == "confirm" and edge.active and self._unconfirmed:
                self._unconfirmed.popleft()
            self._is_acknowledged |= edge.name == "acknowledge" and edge.active
        if self._is_acknowledged and hold.is_on:
            self._unconfirmed.clear()
            self._tracker.unseen = 0
            hold.release()
        self._is_acknowledged = False
        since_ns = self._unconfirmed[0].through_ns if self._unconfirmed else None
        if since_ns is not None and now_ns - since_ns > self._config.confirm_ms * 1e6:
            hold.engage("a can did not leave the belt. Find it, and check the ejector")
        if self._tracker.unseen >= _UNSEEN_CANS:
            hold.engage("the gate sensor sees no cans. Check it, and the distances in [track]")

    def _count(self, through: list[Passage], now_ns: int) -> None:
        for can in through:
            can.through_ns = now_ns
            self.counts[str(can.reason or "pass")] += 1
            self._report(can)
            if can.reason:
                self._log.info(
                    "would eject" if self._config.shadow else "eject",
                    reason=str(can.reason),
                    can_id=can.outcome.can_id if can.outcome else None,
                )
        if now_ns - self._counted_ns >= _COUNTS_EVERY_NS:
            self._counted_ns = now_ns
            self._log.info("counts", counts=dict(self.counts))
