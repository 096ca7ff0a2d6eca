"""Everything that a station says: numbered verdicts, heartbeats, and their lines in the log."""

import time
import uuid
from collections import Counter
from collections.abc import Callable, Sequence

from canvision_edge.core import Reason
from canvision_edge.service.log import Log
from canvision_edge.station.can import CanInFlight, unjudged, worst
from canvision_edge.station.config import LoopConfig
from canvision_edge.station.orders import RECIPE_HOLD, Orders
from canvision_edge.wire import CanVerdict, Counts, Fault, Heartbeat, Publisher, State, ViewVerdict
from canvision_edge.wire.messages import clock_ms
from canvision_edge.wire.responder import Responder

_HEARTBEAT_NS = 500_000_000


class Reporter:
    """Speaks for one run of a station. One thread calls it.

    Attributes:
        next_heartbeat_ns: When :meth:`status` must next be called.
        heartbeat: The last one. Any thread may read it.
        responder: Resends its verdicts, and passes triggers to ``fire``, while its thread runs.
    """

    def __init__(
        self,
        publisher: Publisher,
        orders: Orders,
        config: LoopConfig,
        log: Log,
        fire: Callable[[str], bool] | None = None,
    ) -> None:
        self._publisher = publisher
        self._config = config
        self._log = log
        self._orders = orders
        self._told = orders.changes
        self._run_id = uuid.uuid4().hex[:16]
        self._seq = self._lost_edges = self._passed = self._challenged = 0
        self._faults: Sequence[Fault] = ()
        self._rejects: Counter[Reason] = Counter()
        self._state: State | None = None
        self._takes_triggers = fire is not None
        self.next_heartbeat_ns = 0
        self.heartbeat: Heartbeat | None = None
        self.responder = Responder(publisher.requests, config.station, self._run_id, fire)

    def counts(self) -> Counts:
        """Those of this run so far. Any thread may call it."""
        rejects = dict(self._rejects)
        return Counts(
            passed=self._passed,
            rejected=sum(rejects.values()),
            reasons=rejects,
            challenge=self._challenged,
        )

    def introduce(self, **facts: object) -> None:
        """Log what is about to run."""
        setup = self._orders.setup
        self._log.info(
            "ready",
            station=self._config.station,
            run_id=self._run_id,
            endpoint=self._publisher.endpoint,
            models=setup.models,
            recipe=setup.recipe,
            **facts,
        )
        if setup.unproven:
            self._log.warning(
                "too few good photos to prove the false-reject rate", views=list(setup.unproven)
            )

    def verdict(self, can: CanInFlight, views: Sequence[ViewVerdict]) -> CanVerdict:
        """Publish the next can's verdict. A pass that has missed its deadline becomes late."""
        self._seq += 1
        if holds := can.stamp.holds or self._orders.holds:
            views = [unjudged(v.name, Reason.NOT_READY, " ".join(holds.values())) for v in views]
        message = self._compose(can, views)
        frames = message.frames()
        # The clock is read last, so that only the send itself comes after the check.
        if message.reason is None and time.monotonic_ns() >= can.deadline_ns:
            detail = "not published by the deadline"
            message = self._compose(can, [unjudged(v.name, Reason.LATE, detail) for v in views])
            frames = message.frames()
        self._publisher.send(frames)
        self.responder.remember(self._seq, frames[1])
        self._count(message)
        return message

    def _count(self, message: CanVerdict) -> None:
        if message.challenge:
            self._challenged += 1
            return
        if message.reason is None:
            self._passed += 1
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
        """Publish a heartbeat, if one is due or the state or the orders have changed."""
        now_ns, orders = time.monotonic_ns(), self._orders
        is_told = state is self._state and self._told == orders.changes
        if is_told and now_ns < self.next_heartbeat_ns:
            return
        self._told = orders.changes
        if lost_edges != self._lost_edges:
            self._lost_edges = lost_edges
            self._log.error(
                "the photo-eye lost edges, so cans may have no verdict", lost=lost_edges
            )
        # In this order, since a switch changes the setup first and ends last.
        switching, holds, setup = orders.switching, orders.holds, orders.setup
        self.heartbeat = heartbeat = Heartbeat(
            station=self._config.station,
            run_id=self._run_id,
            seq=self._seq,
            state=state,
            deadline_ms=self._config.deadline_ms,
            counts=self.counts(),
            models=setup.models,
            unproven_limits=setup.unproven,
            faults=tuple(faults),
            request_port=self._publisher.request_port,
            takes_triggers=self._takes_triggers,
            lost_edges=lost_edges,
            recipe=setup.recipe,
            recipe_number=None if RECIPE_HOLD in holds else setup.number,
            revision=setup.revision,
            switching=switching,
            lot=orders.lot,
            holds=dict(holds),
            alarms=orders.alarms,
        )
        self._publisher.read_subscriptions()
        self._publisher.send(heartbeat.frames())
        if state is not self._state or faults != self._faults:
            say = self._log.error if faults or holds else self._log.info
            facts = heartbeat.model_dump(mode="json", include={"counts", "faults", "holds"})
            say(state.value, **facts)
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
            recipe=can.stamp.setup.recipe,
            revision=can.stamp.setup.revision,
            lot=can.stamp.lot,
            challenge=can.stamp.known,
        )
