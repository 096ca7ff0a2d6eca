"""``doctor`` names each fault with its remedy."""

import pytest

from canvision_edge.commissioning import board
from canvision_edge.commissioning.capacity import judge_capacity
from canvision_edge.service.settings import load_settings
from canvision_edge.station.config import RigConfig
from tests.commissioning.rigs import SIDE, TOP, write_rig

ILLEGAL_INSTRUCTION = """
import os, resource, signal
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
os.kill(os.getpid(), signal.SIGILL)
"""


def test_it_outlives_packages_that_crash_or_mismatch_and_explains_them(
    tmp_path, monkeypatch, canvision
):
    (tmp_path / "onnxruntime.py").write_text(ILLEGAL_INSTRUCTION)
    (tmp_path / "picamera2.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    view = '[views.side]\nmodel = "none"\ncamera = { type = "pi" }'
    result = canvision("doctor", "--config", write_rig(tmp_path, view, trigger='type = "plc"'))
    assert result.returncode == 1
    for words in ("kills Python: Illegal instruction", "1.21.0", "another NumPy", "MB free"):
        assert words in result.stdout


def test_the_requirements_exclude_the_onnxruntime_that_crashes_a_pi_4():
    from importlib.metadata import requires

    assert any("onnxruntime" in line and "!=1.21.0" in line for line in requires("canvision-edge"))


@pytest.fixture
def pi(tmp_path, monkeypatch):
    def write(name, text):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)

    monkeypatch.setattr("canvision_edge.service.board.ROOT", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    return write


@pytest.mark.parametrize(
    ("millidegrees", "answer", "failed"),
    [
        (55_000, "throttled=0x0", set()),
        (55_000, "throttled=0x50000", {"Power"}),
        (82_000, "throttled=0x80008", {"Temperature", "Throttling"}),
        (55_000, "Cannot open device file", {"Power"}),
    ],
)
def test_heat_and_low_voltage(pi, tmp_path, millidegrees, answer, failed):
    pi("sys/class/thermal/thermal_zone0/temp", f"{millidegrees}\n")
    pi("vcgencmd", f"#!/bin/sh\necho {answer}")
    rows = board.check_board(tmp_path / "not" / "there")
    assert {row.name for row in rows if row.fix} - {"Disk"} == failed


@pytest.mark.parametrize("is_on", [0, 1])
def test_the_driver_must_agree_about_the_hardware_trigger(pi, is_on):
    pi("sys/module/imx296/parameters/trigger_mode", f"{is_on}\n")
    assert not any(row.fix for row in board.check_trigger_mode(wanted=bool(is_on)))
    (row,) = board.check_trigger_mode(wanted=not is_on)
    assert f"trigger_mode={1 - is_on}" in row.fix


@pytest.mark.parametrize(
    ("views", "scoring_ms", "after_ms", "capacity", "too_slow"),
    [
        (SIDE + TOP, 5, 0, "1,800 cans a minute, limited by the frame rate of side", False),
        (SIDE + TOP, 80, 0, "600 cans a minute, limited by scoring top", True),
        (SIDE + SIDE.replace("views.side", "views.top"), 5, 40, "900 cans a minute", False),
    ],
)
def test_capacity_is_that_of_the_slowest_part(
    tmp_path, views, scoring_ms, after_ms, capacity, too_slow
):
    config = load_settings(write_rig(tmp_path, views), RigConfig)
    fps, after = {"side": 30, "top": 30}, {"side": 0, "top": after_ms}
    rate, latency = judge_capacity(config, {"side": 5, "top": scoring_ms}, fps, after)
    assert (capacity in rate.value, bool(rate.fix)) == (True, too_slow)
    assert f"about {scoring_ms + after_ms + 67} ms" in latency.value
