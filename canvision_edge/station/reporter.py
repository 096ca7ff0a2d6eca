"""Everything that a station says: numbered verdicts, heartbeats, and their lines in the log."""

import time
import uuid
from collections import Counter
from collections.abc import Callable, Sequence

from canvision_edge.core import Reason
from canvision_edge.service.log import Log
from canvision_edge.station.can import CanInFlight, unjudged, worst
from canvision_edge.station.config import LoopConfig
from canvision_edge.station.view import View
from canvision_edge.wire import CanVerdict, Counts, Fault, Heartbeat, Publisher, State, ViewVerdict
from canvision_edge.wire.messages import clock_ms
from canvision_edge.wire.responder import Responder

_HEARTBEAT_NS = 500_000_000


class Reporter:
    """Speaks for one run of a station. One thread calls it.

    Attributes:
        next_heartbeat_ns: When :meth:`status` must next be called.
        responder: Resends its verdicts, and passes triggers to ``fire``, while its thread runs.
    """

    def __init__(
        self,
        publisher: Publisher,
        views: Sequence[View],
        config: LoopConfig,
        log: Log,
        fire: Callable[[str], bool] | None = None,
    ) -> None:
        self._publisher = publisher
        self._config = config
        self._log = log
        self.describe(views)
        self._run_id = uuid.uuid4().hex[:16]
        self._seq = self._lost_edges = 0
        self._faults: Sequence[Fault] = ()
        self._rejects: Counter[Reason] = Counter()
        self._state: State | None = None
        self._takes_triggers = fire is not None
        self.next_heartbeat_ns = 0
        self.responder = Responder(publisher.requests, config.station, self._run_id, fire)

    def describe(self, views: Sequence[View]) -> None:
        """Name these views' models from now on. Any thread may call it."""
        self._models = {view.name: view.model_id for view in views}
        self._unproven = tuple(view.name for view in views if not view.limit_proven)

    def introduce(self) -> None:
        """Log what is about to run."""
        self._log.info(
            "ready",
            station=self._config.station,
            run_id=self._run_id,
            endpoint=self._publisher.endpoint,
            models=self._models,
        )
        if self._unproven:
            self._log.warning(
                "too few good photos to prove the false-reject rate", views=list(self._unproven)
            )

    def verdict(self, can: CanInFlight, views: Sequence[ViewVerdict]) -> None:
        """Publish the next can's verdict. A pass that has missed its deadline becomes late."""
        self._seq += 1
        message = self._compose(can, views)
        frames = message.frames()
        # The clock is read last, so that only the send itself comes after the check.
        if message.reason is None and time.monotonic_ns() >= can.deadline_ns:
            detail = "not published by the deadline"
            message = self._compose(can, [unjudged(v.name, Reason.LATE, detail) for v in views])
            frames = message.frames()
        self._publisher.send(frames)
        self.responder.remember(self._seq, frames[1])
        if message.reason is None:
            self._log.debug("pass", seq=self._seq, can_id=message.can_id, score=message.score)
            return
        self._rejects[message.reason] += 1
        deciding = worst(message.views)
        self._log.info(
            "reject",
            seq=self._seq,
            can_id=message.can_id,
            reason=message.reason.value,
            view=deciding.name,
            score=message.score,
            detail=deciding.detail,
        )

    def status(self, state: State, faults: Sequence[Fault], lost_edges: int = 0) -> None:
        """Publish a heartbeat, if one is due or the state has changed."""
        now_ns = time.monotonic_ns()
        if state is self._state and now_ns < self.next_heartbeat_ns:
            return
        if lost_edges != self._lost_edges:
            self._lost_edges = lost_edges
            self._log.error(
                "the photo-eye lost edges, so cans may have no verdict", lost=lost_edges
            )
        rejected = self._rejects.total()
        heartbeat = Heartbeat(
            station=self._config.station,
            run_id=self._run_id,
            seq=self._seq,
            state=state,
            deadline_ms=self._config.deadline_ms,
            counts=Counts(passed=self._seq - rejected, rejected=rejected, reasons=self._rejects),
            models=self._models,
            unproven_limits=self._unproven,
            faults=tuple(faults),
            request_port=self._publisher.request_port,
            takes_triggers=self._takes_triggers,
            lost_edges=lost_edges,
        )
        self._publisher.read_subscriptions()
        self._publisher.send(heartbeat.frames())
        if state is not self._state or faults != self._faults:
            say = self._log.error if faults else self._log.info
            say(state.value, **heartbeat.model_dump(mode="json", include={"counts", "faults"}))
        self._state, self._faults = state, faults
        self.next_heartbeat_ns = now_ns + _HEARTBEAT_NS

    def _compose(self, can: CanInFlight, views: Sequence[ViewVerdict]) -> CanVerdict:
        deciding = worst(views)
        return CanVerdict(
            station=self._config.station,
            run_id=self._run_id,
            seq=self._seq,
            can_id=can.arrival.can_id or f"{self._run_id}-{self._seq}",
            verdict=deciding.verdict,
            reason=deciding.reason,
            score=deciding.score,
            latency_ms=clock_ms(time.monotonic_ns() - can.arrival.at_ns),
            triggered_ms=clock_ms(can.arrival.at_ns),
            views=tuple(views),
        )
