"""A real station on loopback, and messages made by hand."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import numpy as np
from hypothesis import HealthCheck, settings

from canvision_edge.core import Defect, Finding, Reason
from canvision_edge.service.log import open_log
from canvision_edge.station import Station, View
from canvision_edge.station.config import LoopConfig
from canvision_edge.station.plc import PlcTrigger
from canvision_edge.wire import (
    ANY_LOOPBACK_PORT,
    CanVerdict,
    Counts,
    Heartbeat,
    Outcome,
    Publisher,
    ViewVerdict,
)

PATIENCE_S = 30
MS = 1_000_000
GOOD = Finding(None, 0.2)
DENTED = Finding(Reason.DEFECT, 3.0, (Defect((1, 2, 3, 4), "dent", 3.0),))
# Loopback addresses of this process's own, on which fixed ports stay free across a restart.
HERE, THERE = (f"127.{1 + os.getpid() // 256 % 250}.{os.getpid() % 256}.{n}" for n in "34")
QUICK = settings(
    max_examples=100,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)


def until(look):
    give_up = time.monotonic() + PATIENCE_S
    while not (found := look()):
        assert time.monotonic() < give_up
        time.sleep(0.002)
    return found


def verdict(seq, *, run_id="a", good=True, can_id=None, triggered_ms=0.0):
    view = ViewVerdict.of("side", GOOD if good else DENTED)
    return CanVerdict(
        station="s",
        run_id=run_id,
        seq=seq,
        can_id=can_id or f"{run_id}-{seq}",
        latency_ms=1,
        triggered_ms=triggered_ms,
        views=(view,),
        **view.model_dump(include={"verdict", "reason", "score"}),
    )


def heartbeat(seq=0, *, run_id="a", state="running"):
    return Heartbeat(
        station="s",
        run_id=run_id,
        seq=seq,
        state=state,
        deadline_ms=250,
        counts=Counts(passed=seq, rejected=0, reasons={}),
        models={},
        unproven_limits=(),
        faults=(),
    )


def outcome(seq, *, good=True, at_ns=0):
    said = verdict(seq, good=good, can_id=str(seq))
    return Outcome("there", "a", seq, said.reason, said, (at_ns, at_ns))


def quiet_log(stack):
    null = os.open(os.devnull, os.O_WRONLY)
    stack.callback(os.close, null)
    return stack.enter_context(open_log(fd=null))


class EvenCansAreDented:
    def capture(self, arrival, deadline_ns):
        return np.array(arrival.index)

    def inspect(self, image):
        return DENTED if image % 2 else GOOD


class Lossy(Publisher):
    is_losing = False

    def send(self, frames):
        if not (self.is_losing and frames[0] == b"verdict"):
            super().send(frames)


class RunningStation:
    """Its first can is good, its second dented, and so on."""

    def __init__(self, endpoint=ANY_LOOPBACK_PORT, *, trigger=None, name="line-1", **options):
        with ExitStack() as stack:
            self.trigger = trigger or PlcTrigger()
            self.publisher = stack.enter_context(closing(Lossy(endpoint, **options)))
            self.endpoint = self.publisher.endpoint
            view = View("side", EvenCansAreDented(), EvenCansAreDented(), "m", limit_proven=True)
            config = LoopConfig(station=name, deadline_ms=60_000, queue_cans=1000)
            station = Station(self.trigger, [view], self.publisher, quiet_log(stack), config=config)
            stack.enter_context(ThreadPoolExecutor(1)).submit(station.run)
            stack.callback(station.stop)
            self.close = stack.pop_all().close

    def see(self, *can_ids):
        for can_id in can_ids:
            assert self.trigger.fire(str(can_id))
