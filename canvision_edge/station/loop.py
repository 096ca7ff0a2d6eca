"""The loop that holds every can to its deadline.

It calls no device and no scorer. Those run on threads of their own, so when one hangs the loop
still publishes a reject on time, and says why in the heartbeat.
"""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from canvision_edge.core import CanvisionError, Reason
from canvision_edge.devices import Trigger
from canvision_edge.devices.photo_eye import PhotoEyeTrigger
from canvision_edge.service.log import Log
from canvision_edge.station.can import CanInFlight
from canvision_edge.station.config import LoopConfig
from canvision_edge.station.intake import Intake
from canvision_edge.station.orders import Orders
from canvision_edge.station.plc import PlcTrigger
from canvision_edge.station.reporter import Reporter
from canvision_edge.station.setup import Setup, View
from canvision_edge.station.supervision import Supervision
from canvision_edge.station.view import ViewWorker
from canvision_edge.wire import CanVerdict, Fault, Publisher, State

_SUBSCRIBER_POLL_S = 0.02
_DEVICE_GRACE_S = 1.0  # how long a stop waits for a device that may have hung


class Station:
    """Publishes exactly one verdict for each can that the trigger reports, in order.

    Args:
        trigger: Reports the cans. A ``PlcTrigger`` is fed from the request channel.
        views: One or more, with different names. A can passes only if all of them pass.
        publisher: Used only by the thread that calls :meth:`run`. The caller closes it.
        log: Must never block.
        config: The station's name, deadline and queue length.
        count: Stop after this many cans.

    Attributes:
        name: The station's.
        log: As given.
        supervision: Its voice towards systemd.
        orders: What the next can is judged by. Any thread may change them.
        reporter: Its voice on the wire.
        on_verdict: Is told of each can once its verdict has gone out. It must never block.
        facts: Go into the log's first line.
    """

    def __init__(
        self,
        trigger: Trigger,
        views: Sequence[View],
        publisher: Publisher,
        log: Log,
        *,
        config: LoopConfig,
        count: int | None = None,
    ) -> None:
        if not views or len({view.name for view in views}) != len(views):
            raise ValueError("A station needs one or more views, with different names.")
        self._publisher = publisher
        self._eye = trigger if isinstance(trigger, PhotoEyeTrigger) else None
        self.name = config.station
        self.log = log
        self.supervision = Supervision()
        fire = trigger.fire if isinstance(trigger, PlcTrigger) else None
        self.orders = Orders(Setup.of(views), self._wake)
        self.on_verdict: Callable[[CanInFlight, CanVerdict], None] = lambda *_: None
        self.facts: dict[str, object] = {}
        self.reporter = Reporter(publisher, self.orders, config, log, fire)
        self._workers = [ViewWorker(view, config, log, self._on_result) for view in views]
        self._intake = Intake(
            trigger,
            self._workers,
            deadline_ms=config.deadline_ms,
            count=count,
            stamp=self.orders.stamp,
            wake=self._wake,
        )
        # Released to wake the loop. Unlike an Event, a bare lock is safe in a signal handler.
        self._asleep = threading.Lock()
        self._stop_asked_s: float | None = None

    def run(self, *, wait_for_subscriber: bool = False) -> None:
        """Inspect until stopped. A station runs once.

        Args:
            wait_for_subscriber: Leave the trigger unread until someone subscribes to verdicts.

        Raises:
            CanvisionError: The trigger failed. The cans before that have their verdicts.
        """
        self.reporter.introduce(**self.facts)
        self.reporter.responder.start()
        while wait_for_subscriber and self._stop_asked_s is None:
            if self._publisher.read_subscriptions():
                break
            self.reporter.status(State.WAITING, ())
            time.sleep(_SUBSCRIBER_POLL_S)
        for thread in (*self._workers, self._intake):
            thread.start()
        try:
            while not self._is_done():
                self._step()
            self._report(State.STOPPED, self._faults())
        finally:
            self.supervision.stopping()
            self._end_threads()
        if (error := self._intake.error) is not None:
            raise CanvisionError(
                f"The trigger failed: {error}. Check it, then start the station again."
            ) from error

    def stop(self) -> None:
        """Take no more cans, and finish those in flight. Safe in a thread or a signal handler."""
        self._intake.close()
        if self._stop_asked_s is None:
            self._stop_asked_s = time.monotonic()
        self._wake()

    def replace_views(self, views: Sequence[View]) -> None:
        """Judge later cans with these. Safe in any thread. Names and devices must not change."""
        self.orders.use(Setup.of(views))

    def _step(self) -> None:
        """Publish the oldest can if it is ready. Otherwise sleep until something may be due."""
        faults = self._faults()
        if self._stop_asked_s is not None:
            self._report(State.STOPPING, faults)
        elif self.orders.holds:
            self._report(State.NOT_READY, faults)
        else:
            self._report(State.FAULT if faults else State.RUNNING, faults)
        hung = self._intake.is_hung() or any(worker.is_hung() for worker in self._workers)
        self.supervision.step(faults, self.orders.holds.values(), hung=hung)
        now_ns, due_ns = time.monotonic_ns(), self.reporter.next_heartbeat_ns
        if self._intake.cans:
            can = self._intake.cans[0]
            if self._is_answered(can) or now_ns >= can.deadline_ns:
                views = [can.views.get(w.view.name) or w.missed() for w in self._workers]
                self.on_verdict(can, self.reporter.verdict(self._intake.cans.popleft(), views))
                return
            due_ns = min(due_ns, can.deadline_ns)
        self._asleep.acquire(timeout=max(due_ns - now_ns, 0) / 1e9)

    def _report(self, state: State, faults: Sequence[Fault]) -> None:
        self.reporter.status(state, faults, self._eye.lost_edges if self._eye else 0)

    def _is_done(self) -> bool:
        asked_s = self._stop_asked_s
        trigger_hangs = asked_s is not None and time.monotonic() - asked_s > _DEVICE_GRACE_S
        return (self._intake.finished or trigger_hangs) and not self._intake.cans

    def _faults(self) -> list[Fault]:
        faults = [fault for worker in self._workers if (fault := worker.fault())]
        if self._intake.error is not None:
            detail = f"the trigger failed: {self._intake.error!r}"
            faults.append(Fault(view=None, reason=Reason.INTERNAL_ERROR, detail=detail))
        return faults

    def _is_answered(self, can: CanInFlight) -> bool:
        return len(can.views) == len(self._workers)

    def _on_result(self, can: CanInFlight) -> None:
        if self._is_answered(can):
            self._wake()

    def _wake(self) -> None:
        with suppress(RuntimeError):  # already woken
            self._asleep.release()

    def _end_threads(self) -> None:
        self._intake.close()
        for worker in self._workers:
            worker.close()
        self.reporter.responder.close()
        give_up_s = time.monotonic() + _DEVICE_GRACE_S
        for thread in (*self._workers, self._intake):
            thread.join(max(give_up_s - time.monotonic(), 0))
