"""Recipes, holds and alarms on a real station, with no browser."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from pymodbus.client import ModbusTcpClient

from canvision_edge.cli._demo import demo_model
from canvision_edge.core import CanvisionError, Finding, Reason
from canvision_edge.core.rules import ViewRules
from canvision_edge.history import History
from canvision_edge.station import View
from canvision_edge.station.alarms import Vitals
from canvision_edge.station.config import AlarmConfig
from canvision_edge.station.folder import InUseError, Memory
from canvision_edge.station.recipes import Plan, Recipes, ViewPlan
from canvision_edge.station.setup import Setup
from canvision_edge.teaching.changes import Changes
from canvision_edge.vision.inspector import Inspector
from canvision_edge.vision.limit import GoodScores
from canvision_edge.vision.model import load_model, save_model
from canvision_edge.wire.messages import RecipeRequest
from tests.devices.boards import until
from tests.web.line import MODEL, PATIENCE_S, Client, bad, good, good_cans

BLIND = {"zones": [{"box": (0, 0, 4000, 4000), "limit": 1000}]}


def test_a_can_in_flight_keeps_the_recipe_and_lot_that_it_came_under(start):
    line = start()
    line.add_recipe("blind", 2, **BLIND)
    entered, released = threading.Event(), threading.Event()

    def slowly(_):
        entered.set()
        released.wait(PATIENCE_S)
        return Finding(Reason.DEFECT, 2.0)

    line.station.orders.use(
        Setup.of([View("side", line, SimpleNamespace(inspect=slowly), "", True)])
    )
    line.show(bad(), bad())
    line.trigger.fire("first")
    line.trigger.fire("second")
    until(lambda: entered.is_set() and len(line.station._intake.cans) == 2)  # noqa: SLF001
    line.keeper.set_lot("B", "test")
    line.keeper.switch("blind", "test")
    line.heartbeat(lambda beat: beat.recipe == "blind")
    released.set()
    cans = [line.verdict(), line.verdict(), *line.run(bad())]
    expected = [("default", "", "reject")] * 2 + [("blind", "B", "pass")]
    assert [(can.recipe, can.lot, can.verdict) for can in cans] == expected
    stored = line.stored(cans[-1])
    assert (stored.recipe, stored.lot, stored.views[0].model) == (
        "blind",
        "B",
        load_model(MODEL).id,
    )


@pytest.mark.parametrize(("name", "cause"), [("9", "no recipe"), ("lids", "is refused")])
def test_a_failed_switch_leaves_the_station_not_ready_even_after_a_restart(start, name, cause):
    line = start()
    line.damage(line.add_recipe("lids", 2, demo_model("top")))
    line.keeper.switch(name, "test")
    beat = line.heartbeat(lambda beat: beat.state == "not_ready" and not beat.switching)
    assert (beat.recipe_number, cause in beat.holds["recipe"]) == (None, True)
    assert line.reasons(good()) == [Reason.NOT_READY]
    assert line.audited("switch failed").who == "test"
    line.close()
    line = start()
    assert line.reasons(good()) == [Reason.NOT_READY]
    line.keeper.switch("1", "test")
    line.heartbeat(lambda beat: beat.state == "running")
    assert line.reasons(good()) == [None]


def test_challenge_cans_are_not_production_and_an_escape_holds_until_acknowledged(start):
    line = start()
    line.keeper.start_challenge(1, 1, "test")
    assert [can.challenge for can in line.run(bad(), good(), good())] == ["bad", "good", None]
    line.keeper.start_challenge(1, 1, "test")
    line.run(good() * 0, good())
    until(lambda: not line.keeper.challenge)  # it is counted after the verdict has gone out
    line.keeper.start_challenge(1, 1, "test")
    cans = line.run(good(), good(), good())
    assert [can.reason for can in cans] == [None, Reason.NOT_READY, Reason.NOT_READY]
    counts = line.heartbeat(lambda beat: beat.seq == 8).counts
    assert (counts.passed, counts.rejected, counts.challenge) == (1, 1, 6)
    line.close()
    assert [check.passed for check in line.history.challenges()] == [False, False, True]
    assert len(line.history.search().cans) == 2

    line = start()
    assert line.reasons(good()) == [Reason.NOT_READY]
    line.keeper.acknowledge("someone")
    assert line.reasons(good()) == [None]
    line.close()
    assert line.history.challenges()[0].acknowledged_by == "someone"
    assert start().reasons(good()) == [None]


def test_of_the_file_and_the_page_the_later_change_holds(start):
    line = start()
    recipe = line.recipes.find("default")
    blind = line.recipes.plan({"side": (MODEL, ViewRules(**BLIND))}, None)
    line.recipes.revise(recipe, blind, by="quality")
    line.close()
    with closing(start()) as line:
        assert line.reasons(bad()) == [None]
        with pytest.raises(InUseError):
            start()
    (can,) = start(rules=ViewRules(false_reject_rate=0.01)).run(bad())
    assert (can.reason, can.revision) == (Reason.DEFECT, 3)


def test_a_change_to_the_file_leaves_the_other_views_as_the_page_made_them(tmp_path):
    def plan(side, top, calibration):
        views = {"side": ViewPlan(model=side * 24), "top": ViewPlan(model=top * 24)}
        return Plan(views=views, calibration=calibration * 24)

    recipes, first = Recipes(tmp_path), plan("a", "b", "c")
    recipe = recipes.add("default", 1, first, by="configuration", configured=first)
    recipe = recipes.revise(recipe, plan("1", "2", "c"), by="quality")
    assert recipe.following(plan("a", "b", "d")) == plan("1", "2", "d")
    assert recipe.following(plan("a", "e", "c")) == plan("1", "e", "c")


@pytest.mark.parametrize(
    ("name", "content"), [("state.json", "{"), ("state.json", None), ("recipes/001.json", "{")]
)
def test_a_damaged_or_lost_file_holds_the_station(start, name, content):
    (line := start()).close()
    (line.data / name).unlink()
    if content:
        (line.data / name).write_text(content)
    for _ in range(2):
        with closing(start()) as line:
            assert line.reasons(good()) == [Reason.NOT_READY]


def refuse(*_, **__):
    raise CanvisionError("No space left on device.")


def test_a_failed_check_is_remembered_on_a_full_disk(start, monkeypatch):
    line = start()
    monkeypatch.setattr("canvision_edge.station.folder.write_atomically", refuse)
    line.keeper.start_challenge(1, 1, "test")
    line.run(good())
    line.close()
    assert "known bad can" in start().station.orders.holds["challenge"]


def test_a_change_is_stored_and_its_alarm_ends_once_the_disk_takes_it(start, monkeypatch):
    line = start()
    with monkeypatch.context() as broken:
        broken.setattr(Memory, "save", refuse)
        broken.setattr(History, "audit", refuse)
        line.keeper.set_lot("7", "test")
        assert "forget" in line.heartbeat(lambda beat: beat.alarms).alarms[0].detail
    line.heartbeat(lambda beat: not beat.alarms)
    assert Memory.load(line.data).lot == "7"
    assert line.audited("audit lines lost").detail == {"lines": 1}


def test_a_later_revision_replaces_a_file_that_could_not_be_stored(start, monkeypatch):
    start().close()
    with monkeypatch.context() as broken:
        broken.setattr("canvision_edge.station.recipes.write_atomically", refuse)
        line = start(rules=ViewRules(**BLIND))
    assert line.reasons(bad()) == [None]
    recipe = line.recipes.find("default")
    line.recipes.revise(recipe, recipe.plan, by="quality")
    line.keeper.obey(RecipeRequest(run_id="", token=0, recipe="001"))
    line.heartbeat(lambda beat: beat.revision == 2)
    assert (line.reasons(bad()), Memory.load(line.data).recipe) == ([Reason.DEFECT], "1")


def test_a_higher_rate_that_raises_the_limit_counts_as_loosening(tmp_path):
    """With 300 parts, 1% is proved by the worst of them, and 0.5% is only estimated."""
    model, recipes = load_model(MODEL), Recipes(tmp_path)
    scores = (*(1 + n / 1000 for n in range(299)), 9.0)
    good_scores = GoodScores(false_reject_rate=0.005, photos=scores, parts=scores)
    save_model(replace(model, good_scores=good_scores), path := tmp_path / "side.cvmodel")
    recipe = recipes.add("tall", 2, recipes.plan({"side": (path, ViewRules())}, None), by="test")
    changes = Changes(recipes, History(tmp_path / "history"))
    for rate, loosens in (0.01, True), (0.2, False), (0.001, True):
        plan = recipes.plan({"side": (path, ViewRules(false_reject_rate=rate))}, None)
        assert changes.propose(recipe, plan, lambda *_: None).loosens is loosens


def test_with_a_data_folder_that_cannot_be_written_inspection_goes_on_under_an_alarm(
    start, tmp_path
):
    (tmp_path / "file").touch()
    line = start(tmp_path / "file" / "data")
    line.keeper.set_lot("7", "test")
    cans = line.run(good(), bad())
    assert [(can.lot, can.reason) for can in cans] == [("7", None), ("7", Reason.DEFECT)]
    assert line.heartbeat(lambda beat: beat.alarms).alarms[0].kind == "disk"


def test_verdicts_do_not_wait_for_a_page_that_is_frozen_and_a_dead_one_comes_back(start):
    before = set(multiprocessing.active_children())
    line = start(web=True)
    (page,) = set(multiprocessing.active_children()) - before
    os.kill(page.pid, signal.SIGSTOP)
    try:
        assert line.reasons(*[good(), bad()] * 10) == [None, Reason.DEFECT] * 10
    finally:
        page.kill()
    assert Client(line.url).get("live")["figures"]["reject_rate"] == 0.5
    line.close()
    until(lambda: set(multiprocessing.active_children()) == before)
    assert line.history.totals().cans == 20


def test_fading_light_is_warned_of_until_it_is_accepted(start):
    line = start(web=True)
    client = Client(line.url, "quality")
    inspector = Inspector(load_model(MODEL))

    def run_until(frames, is_done):
        """Each picture is scored once, and its examination given again."""
        seen = {id(frame): inspector.examine(frame) for frame in frames}
        view = line.station.orders.setup.views["side"]
        view.scorer.inspector.examine = lambda frame: seen[id(frame)]
        until(lambda: line.run(*frames[:10]) and line.run(*frames[10:]) and is_done())

    run_until(good_cans(), (line.data / "drift" / "001-side.json").exists)
    assert not line.station.orders.alarms
    dim = [(frame * 0.75).astype("uint8") for frame in good_cans()]
    run_until(dim, lambda: "drift_light" in {alarm.kind for alarm in line.station.orders.alarms})
    assert client.post("drift") == (200, None)
    line.heartbeat(lambda beat: not beat.alarms)
    assert "drift_light" in line.audited("accept drift").detail["warnings"]


@pytest.mark.parametrize(
    ("millidegrees", "flags", "in_a_row", "kinds"),
    [
        (60_000, "0x0", 9, []),
        (81_000, "0x80008", 0, ["overheating"]),
        (60_000, "0x50005", 10, ["consecutive_rejects", "low_voltage"]),
    ],
)
def test_alarms_of_the_board_and_the_line(
    tmp_path, monkeypatch, millidegrees, flags, in_a_row, kinds
):
    (sensor := tmp_path / "sys/class/thermal/thermal_zone0/temp").parent.mkdir(parents=True)
    sensor.write_text(f"{millidegrees}\n")
    (tmp_path / "vcgencmd").write_text(f"#!/bin/sh\necho throttled={flags}")
    (tmp_path / "vcgencmd").chmod(0o755)
    monkeypatch.setattr("canvision_edge.service.board.ROOT", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [alarm.kind for alarm in Vitals(AlarmConfig()).alarms(in_a_row)] == kinds


def test_the_plc_chooses_recipe_and_lot_by_number(start, stack, tmp_path):
    """Every address and bit here is from docs/modbus.md."""
    line = start()
    line.add_recipe("blind", 7, **BLIND)
    (path := tmp_path / "modbus.toml").write_text(
        f'port = 0\nsubscribe = "{line.endpoint}"\ntrigger_ms = 9000\nmax_age_ms = 60000'
    )
    command = [sys.executable, "-m", "canvision_edge", "modbus", "--config", path]
    bridge = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
    stack.callback(bridge.kill)
    port = json.loads(bridge.stderr.readline())["port"]
    plc = stack.enter_context(ModbusTcpClient("127.0.0.1", port=port, timeout=PATIENCE_S))

    def read():
        return dict(enumerate(plc.read_holding_registers(10, count=17).registers, 10))

    plc.write_registers(0, [1, 0, 0, 8, 0, 0])
    registers = until(lambda: (now := read())[12] & 16 and now)
    assert (registers[10] & 1, registers[24]) == (0, 0), "there is no recipe 8"
    plc.write_registers(0, [1, 0, 0, 7, 0, 0])
    assert until(lambda: (now := read())[10] & 1 and now)[24] == 7
    line.show(bad())
    for can_id in range(1, 20):  # a busy machine may make the station seem silent for a moment
        until(lambda: read()[10] & 1)
        plc.write_registers(0, [3, 0, can_id, 7, 1, 2])
        is_taken = read()[10] & 2
        plc.write_registers(0, [1])
        if is_taken:
            break
    can = line.verdict()
    assert (can.recipe, can.lot, can.verdict) == ("blind", "65538", "pass")
    until(lambda: ((now := read())[25], now[26]) == (1, 2))
    line.keeper.switch("default", "operator")
    until(lambda: [e.who for e in line.history.audit_log(limit=2)] == ["PLC", "operator"])
    assert line.station.orders.setup.recipe == "blind"
