"""One view's thread: capture, score, report."""

import statistics
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from canvision_edge.core import CanvisionError, Finding, ImageError, Reason
from canvision_edge.devices.protocols import HUNG_S
from canvision_edge.service.log import Log
from canvision_edge.station.can import CanInFlight, unjudged
from canvision_edge.station.config import LoopConfig
from canvision_edge.station.setup import View
from canvision_edge.wire import Fault, ViewVerdict

_TIMED_CANS = 9
_USABLE_SHARE = 0.8  # of a can's time, when deciding whether it can wait; the rest is for jitter


@dataclass(frozen=True, slots=True)
class _Step:
    is_capture: bool
    since_ns: int


class ViewWorker(threading.Thread):
    """Works through a bounded queue of cans. Nothing that other threads call waits for a device.

    Attributes:
        view: Gives its name and its camera's health. Each can brings the view that judges it.
    """

    def __init__(
        self, view: View, config: LoopConfig, log: Log, on_result: Callable[[CanInFlight], None]
    ) -> None:
        # A daemon thread, so that a hung camera cannot keep the process alive.
        super().__init__(name=f"view-{view.name}", daemon=True)
        self.view = view
        self._config = config
        self._log = log.bind(view=view.name)
        self._on_result = on_result
        self._changed = threading.Condition()
        self._waiting: deque[CanInFlight] = deque()
        self._recent_ns = deque([0] * _TIMED_CANS, maxlen=_TIMED_CANS)
        self._closed = False
        self._step: _Step | None = None
        self._failure: Fault | None = None

    def has_room(self, can: CanInFlight) -> bool:
        """Whether the can fits in the queue, and should get through it in time.

        Without the second test, an overloaded view would start each can just before its deadline
        and finish none in time.
        """
        now_ns = time.monotonic_ns()
        with self._changed:
            while self._waiting and self._waiting[0].deadline_ns <= now_ns:
                self._waiting.popleft()
            ahead = len(self._waiting) + (self._step is not None)
            if ahead == 0:
                return True
            needed_ns = (ahead + 1) * statistics.median(self._recent_ns)
            in_time = needed_ns < _USABLE_SHARE * (can.deadline_ns - now_ns)
            return in_time and len(self._waiting) < self._config.queue_cans

    def submit(self, can: CanInFlight) -> None:
        """Queue a can for which there is room."""
        with self._changed:
            self._waiting.append(can)
            self._changed.notify()

    def close(self) -> None:
        """End the thread once it has finished the can in hand."""
        with self._changed:
            self._closed = True
            self._changed.notify()

    def missed(self) -> ViewVerdict:
        """The reject for a can that has reached its deadline with no answer from this view."""
        awaits_frame = self.view.health and (step := self._step) and step.is_capture
        fault = self._stuck(0 if awaits_frame else self._config.deadline_ms / 2)
        if fault is None:
            return unjudged(self.view.name, Reason.LATE, "not scored by the deadline")
        return unjudged(self.view.name, fault.reason, fault.detail)

    def fault(self) -> Fault | None:
        """What is wrong now. A failure stands until the next can is scored."""
        if (health := self.view.health) and (detail := health.fault):
            return Fault(view=self.view.name, reason=Reason.CAMERA_FAULT, detail=detail)
        return self._stuck(self._config.deadline_ms) or self._failure

    def is_hung(self) -> bool:
        """Whether the camera or the scorer is stuck in a call that will not return."""
        if (health := self.view.health) and health.is_hung():
            return True
        return self._stuck(self._config.deadline_ms + 1000 * HUNG_S) is not None

    def run(self) -> None:
        """Judge each can whose deadline has not passed."""
        while (can := self._next()) is not None:
            if time.monotonic_ns() < can.deadline_ns:
                try:
                    result = self._judge(can)
                except Exception as error:  # noqa: BLE001 - whatever fails, the can is rejected
                    result = self._failed(error)
                self._step = None
                can.views[self.view.name] = result
                self._on_result(can)

    def _next(self) -> CanInFlight | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            return None if self._closed else self._waiting.popleft()

    def _judge(self, can: CanInFlight) -> ViewVerdict:
        start_ns = time.monotonic_ns()
        self._step = _Step(is_capture=True, since_ns=start_ns)
        view = can.stamp.setup.views[self.view.name]
        can.frames[view.name] = frame = view.camera.capture(can.arrival, can.deadline_ns)
        captured_ns = time.monotonic_ns()
        self._step = _Step(is_capture=False, since_ns=captured_ns)
        if self.view.health:  # waiting for a stream's frame holds up no later can
            start_ns = captured_ns
        found = view.scorer.inspect(frame)
        if not isinstance(found, Finding):
            can.examinations[view.name], found = found, found.finding
        result = ViewVerdict.of(view.name, found)
        with self._changed:
            self._recent_ns.append(time.monotonic_ns() - start_ns)
        self._failure = None
        return result

    def _failed(self, error: Exception) -> ViewVerdict:
        if isinstance(error, ImageError):
            return unjudged(self.view.name, Reason.BAD_IMAGE, str(error))
        in_camera = self._step is not None and self._step.is_capture
        reason = Reason.CAMERA_FAULT if in_camera else Reason.INTERNAL_ERROR
        expected = isinstance(error, CanvisionError)
        detail = str(error) if expected else f"{type(error).__name__}: {error}"
        if self._failure is None and not expected:
            traceback.clear_frames(error.__traceback__)  # or a queued log line keeps the image
            self._log.error("view failed", exc_info=error)
        result = unjudged(self.view.name, reason, detail)
        if not (in_camera and self.view.health):  # a stream says for itself when it has recovered
            self._failure = Fault(view=self.view.name, reason=reason, detail=result.detail or "")
        return result

    def _stuck(self, for_ms: float) -> Fault | None:
        step = self._step
        if step is None or time.monotonic_ns() - step.since_ns < for_ms * 1e6:
            return None
        if step.is_capture:
            reason, detail = Reason.CAMERA_FAULT, "the camera does not answer"
        else:
            reason, detail = Reason.LATE, "scoring does not finish in time"
        return Fault(view=self.view.name, reason=reason, detail=detail)
