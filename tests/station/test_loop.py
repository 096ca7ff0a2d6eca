"""The real loop, threads and sockets, with stand-ins for the hardware and the scorer."""

import math
import os
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import numpy as np
import pytest

from canvision_edge.core import CanvisionError, Defect, Finding, ImageError, Reason
from canvision_edge.devices import Arrival
from canvision_edge.devices.timer import TimerTrigger
from canvision_edge.service.log import open_log
from canvision_edge.station import Station, View
from canvision_edge.station.can import CanInFlight
from canvision_edge.station.config import LoopConfig
from canvision_edge.station.intake import MOST_CANS_IN_FLIGHT
from canvision_edge.station.orders import Orders
from canvision_edge.station.reporter import Reporter
from canvision_edge.station.setup import Setup
from canvision_edge.wire import (
    ANY_LOOPBACK_PORT,
    CanVerdict,
    Heartbeat,
    Listener,
    Publisher,
    ViewVerdict,
)

PATIENCE_S = 30
GOOD = Finding(None, 0.2)
DENTED = Finding(Reason.DEFECT, 3.0, (Defect((1, 2, 3, 4), "dent", 3.0),))


class Hang:
    """A device or scorer that does not return until it is released."""

    def __init__(self):
        self.entered, self.released = threading.Event(), threading.Event()

    def __call__(self):
        self.entered.set()
        self.released.wait(PATIENCE_S)


def act(step):
    if isinstance(step, Exception):
        raise step
    return step() if callable(step) else step


class Scripted:
    """A camera and a scorer. Each does what its script says for a can's index."""

    def __init__(self, *, camera=None, scorer=None):
        self._camera, self._scorer = camera or {}, scorer or {}

    def capture(self, arrival, deadline_ns):
        act(self._camera.get(arrival.index))
        return np.array(arrival.index)

    def inspect(self, image):
        return act(self._scorer.get(int(image))) or GOOD


class PhotoEye:
    def __init__(self):
        self.events = queue.SimpleQueue()
        self._seen = 0

    def see(self, cans=1, *, can_id=None, ago_s=0):
        for _ in range(cans):
            self.events.put(Arrival(self._seen, time.monotonic_ns() - int(ago_s * 1e9), can_id))
            self._seen += 1

    def wait(self, timeout_s):
        try:
            return act(self.events.get(timeout=timeout_s))
        except queue.Empty:
            return None


class Line:
    """A running station, and a subscriber to it."""

    def __init__(self, stack, *, trigger=None, count=None, log_fd=None, settings=None, **scripts):
        self.eye = trigger or PhotoEye()
        views = [View(name, s, s, f"{name}-model", name == "top") for name, s in scripts.items()]
        null = stack.enter_context(open(os.devnull, "wb"))  # noqa: PTH123, SIM115
        log = stack.enter_context(open_log("debug", log_fd or null.fileno()))
        publisher = stack.enter_context(closing(Publisher(ANY_LOOPBACK_PORT)))
        config = LoopConfig(**{"deadline_ms": 20_000} | (settings or {}))
        self.station = Station(self.eye, views, publisher, log, config=config, count=count)
        self._listener = stack.enter_context(closing(Listener(publisher.endpoint)))
        pool = stack.enter_context(ThreadPoolExecutor(1))
        self.running = pool.submit(self.station.run, wait_for_subscriber=True)
        stack.callback(self.station.stop)

    def until(self, wanted):
        give_up = time.monotonic() + PATIENCE_S
        while not wanted(message := self._listener.receive(1)):
            assert time.monotonic() < give_up
        return message

    def verdicts(self, count):
        return [self.until(lambda message: isinstance(message, CanVerdict)) for _ in range(count)]

    def reasons(self, count):
        return [can.reason for can in self.verdicts(count)]

    def heartbeat(self, state):
        return self.until(lambda message: isinstance(message, Heartbeat) and message.state == state)


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda **options: Line(stack, **options)


def test_can_passes_only_if_every_view_does_and_takes_its_worst_views_outcome(start):
    empty = Finding(Reason.NO_CAN)
    line = start(
        side=Scripted(scorer={0: Finding(None, 0.7), 2: empty, 3: empty}),
        top=Scripted(scorer={1: DENTED, 3: DENTED}),
        base=Scripted(),
    )
    line.eye.see(4)
    cans = line.verdicts(4)
    assert [(can.seq, can.verdict, can.reason, can.score) for can in cans] == [
        (1, "pass", None, 0.7),
        (2, "reject", "defect", 3.0),
        (3, "reject", "no_can", None),
        (4, "reject", "defect", 3.0),
    ]
    assert [(view.name, view.defects) for view in cans[1].views] == [
        ("side", ()),
        ("top", DENTED.defects),
        ("base", ()),
    ]
    assert len({can.can_id for can in cans}) == 4


def test_triggers_own_can_id_comes_back(start):
    line = start(side=Scripted())
    line.eye.see(can_id="plc-4711")
    assert line.verdicts(1)[0].can_id == "plc-4711"


def test_heartbeats_go_on_without_cans_and_count_the_verdicts(start):
    line = start(side=Scripted(scorer={1: DENTED}), top=Scripted(), count=3)
    assert [line.heartbeat("running").seq for _ in range(2)] == [0, 0]
    line.eye.see(5)
    last = line.heartbeat("stopped")
    assert (last.seq, last.counts.passed, last.counts.reasons) == (3, 2, {"defect": 1})
    assert (last.unproven_limits, last.models["top"]) == (("side",), "top-model")


@pytest.mark.parametrize(
    ("script", "reason", "detail"),
    [
        ({"camera": {0: OSError("cable")}}, "camera_fault", "OSError: cable"),
        ({"scorer": {0: KeyError("bug")}}, "internal_error", "KeyError: 'bug'"),
        ({"scorer": {0: Finding(None, math.nan)}}, "internal_error", "finite"),
        ({"scorer": {0: "nonsense"}}, "internal_error", "AttributeError"),
    ],
)
def test_failure_rejects_its_can_and_is_a_fault_until_the_next_is_scored(
    start, script, reason, detail
):
    line = start(side=Scripted(**script), top=Scripted())
    line.eye.see()
    assert line.reasons(1) == [reason]
    (fault,) = line.heartbeat("fault").faults
    assert (fault.view, fault.reason) == ("side", reason)
    assert detail in fault.detail
    line.eye.see()
    assert line.reasons(1) == [None]
    assert line.heartbeat("running").faults == ()


def test_unreadable_picture_is_a_reject_and_no_fault(start):
    line = start(side=Scripted(camera={0: ImageError("cut off")}), count=1)
    line.eye.see()
    (view,) = line.verdicts(1)[0].views
    assert (view.reason, view.detail) == ("bad_image", "cut off")
    assert line.heartbeat("stopped").faults == ()


@pytest.mark.parametrize(("part", "reason"), [("camera", "camera_fault"), ("scorer", "late")])
def test_cans_are_rejected_during_a_hang_and_its_answer_lands_on_no_other(start, part, reason):
    hang = Hang()
    script = {"scorer": {3: DENTED}}
    script.setdefault(part, {})[0] = hang
    line = start(side=Scripted(**script), settings={"deadline_ms": 4000})
    line.heartbeat("running")
    line.eye.see(3)
    assert line.reasons(3) == [reason] * 3
    assert line.heartbeat("fault").faults[0].reason == reason
    hang.released.set()
    line.heartbeat("running")
    line.eye.see(2)
    assert [(can.seq, can.reason) for can in line.verdicts(2)] == [(4, "defect"), (5, None)]


def test_full_queue_rejects_as_overrun_in_order(start):
    hang = Hang()
    line = start(side=Scripted(scorer={0: hang}), settings={"queue_cans": 2})
    line.eye.see()
    assert hang.entered.wait(PATIENCE_S)
    line.eye.see(4)
    line.eye.events.put(hang.released.set)
    assert line.reasons(5) == [None, None, None, "overrun", "overrun"]


def test_can_that_could_not_be_scored_in_time_is_refused_at_once(start):
    """Otherwise it would take the time that the cans behind it need."""
    hang = Hang()
    slow = dict.fromkeys(range(5), lambda: time.sleep(0.05))
    line = start(side=Scripted(scorer=slow | {5: hang}), settings={"queue_cans": 1000})
    line.eye.see(6)
    assert hang.entered.wait(PATIENCE_S)
    line.eye.see(400)  # 20 s of work
    line.eye.events.put(hang.released.set)
    assert line.reasons(406)[-1] == "overrun"


def test_deadline_runs_from_the_trigger(start):
    line = start(side=Scripted())
    line.eye.see(ago_s=21)
    (can,) = line.verdicts(1)
    assert (can.reason, can.latency_ms >= 21_000) == ("late", True)


def test_pass_that_is_ready_only_after_its_deadline_is_published_as_late():
    with (
        open_log("error") as log,
        closing(Publisher(ANY_LOOPBACK_PORT)) as publisher,
        closing(Listener(publisher.endpoint)) as listener,
    ):
        while not publisher.read_subscriptions():
            time.sleep(0.005)
        orders = Orders(Setup.of([]), lambda: None)
        overdue = CanInFlight(Arrival(0, 0), time.monotonic_ns(), orders.stamp())
        reporter = Reporter(publisher, orders, LoopConfig(), log)
        reporter.verdict(overdue, [ViewVerdict.of("side", GOOD)])
        can = listener.receive(PATIENCE_S)
    assert (can.verdict, can.reason, can.views[0].reason) == ("reject", "late", "late")


def test_flood_gives_every_can_one_verdict_and_no_late_pass(start):
    count = MOST_CANS_IN_FLIGHT + 500
    line = start(
        trigger=TimerTrigger(1e6),
        count=count,
        settings={"deadline_ms": 50},
        side=Scripted(scorer=dict.fromkeys(range(count), lambda: time.sleep(0.002))),
        top=Scripted(),
    )
    cans = line.verdicts(count)
    assert [can.seq for can in cans] == list(range(1, count + 1))
    assert {can.reason for can in cans} <= {None, "late", "overrun"}
    assert all(can.latency_ms <= 50 for can in cans if can.verdict == "pass")
    assert line.heartbeat("stopped").seq == count


def test_blocked_log_holds_up_no_verdict(start):
    reader, writer = os.pipe()
    line = start(side=Scripted(), log_fd=writer, settings={"queue_cans": 1000})
    for _ in range(2):  # more lines than the pipe and the log's queue hold together
        line.eye.see(1000)
        assert line.reasons(1000) == [None] * 1000
    os.close(reader)


def test_stop_finishes_the_cans_in_flight(start):
    hang = Hang()
    line = start(side=Scripted(scorer={0: hang}))
    line.eye.see(3)
    line.eye.events.put(line.station.stop)
    line.heartbeat("stopping")
    hang.released.set()
    assert line.reasons(3) == [None] * 3
    assert line.heartbeat("stopped").seq == 3


def test_stop_does_not_wait_for_a_hung_trigger(start):
    hang = Hang()
    line = start(side=Scripted())
    line.eye.events.put(hang)
    assert hang.entered.wait(PATIENCE_S)
    line.station.stop()
    assert line.heartbeat("stopped").seq == 0
    hang.released.set()


def test_failed_trigger_ends_the_run_after_the_cans_in_flight(start):
    line = start(side=Scripted())
    line.eye.see(2)
    line.eye.events.put(OSError("no such line"))
    assert line.reasons(2) == [None, None]
    assert "no such line" in line.heartbeat("stopped").faults[0].detail
    with pytest.raises(CanvisionError, match="The trigger failed: no such line"):
        line.running.result(PATIENCE_S)


def test_station_without_views_is_refused(start):
    with pytest.raises(ValueError, match="one or more views"):
        start()
