"""The ejector on a belt that the test moves, 10 mm for each millisecond of its own clock."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canvision_edge.core import ConfigError
from canvision_edge.devices.gpio import Edge
from canvision_edge.gate.config import EjectorConfig
from canvision_edge.gate.ejector import Ejector
from tests.gate.bench import MS, QUICK, outcome, quiet_log

CAN, SENSOR, MIDDLE_AT_EJECTOR = 8, 40, 58
TRACK = {"can_mm": 80, "tolerance_mm": 25, "camera_to_sensor_mm": 400, "sensor_to_ejector_mm": 140}
BELTS = {"encoder": {"mm_per_count": 10}, "delay": {"mm_per_s": 10_000}}
PINS = {"sensor": {"pin": 1}, "eject": {"pin": 2}, "health": {"pin": 3}}


class Bench:
    """The pins and the belt. ``cans`` has each can's verdict, by the travel at its trigger."""

    def __init__(self, log, hold, cans, *, belt="encoder", confirm=False, **settings):
        self.config = EjectorConfig(
            track=TRACK,
            belt={"type": belt, "pin": 0} | BELTS[belt],
            pins=PINS | ({"confirm": {"pin": 4}} if confirm else {}),
            hold_file=hold,
            confirm_ms=5,
            **settings,
        )
        self.log, self.cans, self.broken = log, cans, set()
        self.now = self.travel = self.lost = 0
        self.levels, self.edges, self.passed = {}, [], []
        self.restart()

    def restart(self):
        self.edges = []
        self.ejector = Ejector(self.config, self, self, self.log, wait=lambda: self.now * MS)

    def read(self, timeout_s):
        edges, self.edges = self.edges, []
        return edges

    def is_active(self, name):
        return self.levels.get(name, False)

    def lost_edges(self, name):
        return self.lost

    def set(self, name, *, active):
        self.levels[name] = active

    def drive(self, name, active):
        if name not in self.broken and self.is_active(name) != active:
            self.levels[name] = active
            self.edges.append(Edge(name, active, self.now * MS))

    def run(self, steps=100, *, moving=True):
        """The belt moves only while health toggles. Returns the cans that have passed."""
        for _ in range(steps):
            health = self.is_active("health")
            self.ejector.step()
            moves = moving and self.is_active("health") != health
            is_timed = self.config.belt.type == "delay"
            self.drive("belt", moves and is_timed)
            self.now += 1
            self.drive("belt", moves)
            self.drive("confirm", False)
            if moves:
                self.move()
        return self.passed

    def move(self):
        self.travel += 1
        if (good := self.cans.get(self.travel)) is not None:
            self.ejector.take(outcome(self.travel, good=good, at_ns=self.now * MS))
        self.drive("sensor", any(0 <= self.travel - SENSOR - at < CAN for at in self.cans))
        if (at := self.travel - MIDDLE_AT_EJECTOR) in self.cans:
            if self.is_active("eject") and "valve" not in self.broken:
                self.drive("confirm", True)
            else:
                self.passed.append(at)


@pytest.fixture
def bench(stack, tmp_path):
    log = quiet_log(stack)
    return lambda cans, **settings: Bench(log, tmp_path / "hold", cans, **settings)


@QUICK
@given(
    cans=st.lists(st.tuples(st.integers(0, 6), st.sampled_from([True, True, False, None]))),
    stops=st.lists(st.integers(1, 30), max_size=4),
    belt=st.sampled_from(list(BELTS)),
    restarts=st.booleans(),
)
def test_a_can_passes_if_and_only_if_it_is_alone_and_has_a_pass(bench, cans, stops, belt, restarts):
    verdicts, at = {}, 0
    for gap, good in cans:
        at += CAN + gap
        verdicts[at] = good
    line = bench(verdicts, belt=belt, confirm=True)
    for steps in stops:
        line.run(steps * 2)
        line.run(steps, moving=False)
        if restarts:
            line.restart()
    alone = [a for a, good in verdicts.items() if good and not {a - CAN, a + CAN} & set(verdicts)]
    line.run(at + 60)
    assert set(line.passed) <= set(alone) if restarts else line.passed == alone


def test_restart_ejects_the_cans_in_between(bench):
    line = bench({10: True, 30: True, 55: True, 70: True})
    line.run(60)
    line.restart()
    assert line.run() == [70]


def test_two_verdicts_for_one_place_pass_nothing(bench):
    line = bench({10: True})
    line.run(11)
    line.ejector.take(outcome(99, at_ns=line.now * MS))
    assert line.run() == []


def test_lost_edges_eject_all_that_was_being_tracked(bench):
    line = bench({10: True, 30: True, 70: True})
    line.run(60)
    line.lost += 2
    assert line.run() == [70]


def test_dead_encoder_ejects_everything_once_a_can_has_gone_by(bench):
    line = bench({10: True, 20: False, 30: True, 40: False})
    line.run(61)
    line.broken.add("belt")
    assert line.run() == [10]


def test_dead_gate_sensor_ejects_by_the_verdicts_and_holds_the_belt(bench):
    line = bench(dict.fromkeys(range(10, 100, 20), False))
    line.broken.add("sensor")
    assert (line.run(200), line.travel < 100) == ([], True)


def test_gate_sensor_stuck_on_ejects_every_can_with_or_without_a_verdict(bench):
    line = bench({10: True, 70: True, 90: None, 110: None})
    line.run(75)
    line.drive("sensor", True)
    line.broken.add("sensor")
    assert line.run(150) == [10]


@pytest.mark.parametrize("how", ["button", "signal"])
def test_can_that_stays_holds_the_belt_through_a_restart_until_acknowledged(bench, how):
    line = bench({10: False}, confirm=True)
    line.broken.add("valve")
    line.run()
    held_at = line.travel
    line.restart()
    line.run()
    assert line.travel == held_at < 90
    if how == "button":
        line.drive("acknowledge", True)
    else:
        line.ejector.acknowledge()
    line.run(10)
    line.restart()
    line.run(10)
    assert line.travel >= held_at + 19


def test_shadow_mode_counts_and_ejects_nothing(bench):
    line = bench({10: True, 30: False, 50: None}, shadow=True, confirm=True)
    assert line.run(150) == [10, 30, 50]
    assert line.ejector.counts == {"pass": 1, "defect": 1, "unmatched": 1}


def test_hold_that_could_not_be_remembered_is_refused_at_the_start(stack, tmp_path):
    with pytest.raises(ConfigError, match="hold_file: cannot write"):
        Bench(quiet_log(stack), tmp_path / "none" / "hold", {})
