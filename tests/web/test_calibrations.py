"""A recipe brings its own calibration, on the simulated rig."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from canvision_edge.cli._desk import attach_desk
from canvision_edge.cli._rig import Assembly
from canvision_edge.devices.calibration import Calibration, load
from canvision_edge.service.settings import load_settings
from canvision_edge.station import Station
from canvision_edge.station.config import DeskConfig, StationConfig
from canvision_edge.station.recipes import Recipes
from canvision_edge.wire import ANY_LOOPBACK_PORT, Publisher
from tests.commissioning.rigs import SIDE, invoke, write_rig
from tests.devices.boards import until
from tests.gate.bench import quiet_log
from tests.web.line import MODEL


def test_a_switch_sets_the_camera_the_region_and_the_delay(stack, tmp_path):
    path = write_rig(tmp_path, SIDE.replace("side.cvmodel", str(MODEL)))
    assert invoke("calibrate", "--config", path, "--no-prompts").exit_code == 0
    config = load_settings(path, StationConfig)
    first = load(config.calibration, Calibration).views["side"]
    controls = first.controls.model_copy(update={"exposure_us": first.controls.exposure_us // 2})
    changes = {"controls": controls, "region": (0, 0, 100, 80), "delay_ms": first.delay_ms + 7}
    Calibration(views={"side": first.model_copy(update=changes)}).save(tmp_path / "short.cvcal")
    recipes = Recipes(tmp_path / "data")
    recipes.add("short", 2, recipes.plan(config.sources, tmp_path / "short.cvcal"), by="test")
    recipes.add("bare", 3, recipes.plan(config.sources, None), by="test")

    assembly = Assembly(path, config)
    trigger = stack.enter_context(assembly.rig.open())
    publisher = stack.enter_context(closing(Publisher(ANY_LOOPBACK_PORT)))
    views = assembly.load_views(config)
    station = Station(trigger, views, publisher, quiet_log(stack), config=config)
    desk, rig = DeskConfig(data=tmp_path / "data"), assembly.rig
    keeper = stack.enter_context(
        attach_desk(station, desk, config.sources, rig=rig, calibration=config.calibration)
    ).keeper
    stack.enter_context(ThreadPoolExecutor(1)).submit(station.run)
    stack.callback(station.stop)

    def switch(name):
        keeper.switch(name, "test")
        until(lambda: not station.orders.switching)
        return station.orders.setup.views["side"].camera

    camera = switch("short")
    assert controls.confirmed_by(until(camera.stream.newest).controls)
    assert (camera.peek().shape[:2], trigger.delay_ms) == ((80, 100), first.delay_ms + 7)
    switch("bare")
    assert "no calibration" in station.orders.holds["recipe"]
    camera = switch("default")
    assert first.controls.confirmed_by(until(camera.stream.newest).controls)
    assert (station.orders.holds, trigger.delay_ms) == ({}, first.delay_ms)
