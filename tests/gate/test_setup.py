"""The example files and the demo."""

import json
import re
import signal
from pathlib import Path
from unittest.mock import create_autospec

import pytest
from click.testing import CliRunner

from canvision_edge.cli import main
from canvision_edge.devices import gpio
from canvision_edge.gate.config import EjectorConfig
from canvision_edge.service.settings import load_settings

ROOT = Path(__file__).parents[2]


def check(bridge, path):
    return CliRunner().invoke(main, [bridge, f"--config={path}", "--check"], catch_exceptions=False)


def test_defaults_stay_on_loopback(tmp_path):
    (tmp_path / "empty.toml").touch()
    for path in (tmp_path / "empty.toml", ROOT / "config/modbus.toml"):
        settings = json.loads(check("modbus", path).stdout)
        assert (settings["listen"], settings["allow"]) == ("127.0.0.1", ["127.0.0.1"])


@pytest.mark.parametrize(
    ("bridge", "old", "new", "message"),
    [
        ("modbus", '["127.0.0.1"]', '["plc"]', 'allow[0]: "plc" should be like'),
        ("modbus", 'listen = "127.0.0.1"', 'listen = "*"', "should be an IPv4 address"),
        ("modbus", "= 256", "= 8", "buffered_results: should be greater than or equal to 64"),
        ("modbus", "tcp://127.0.0.1", "tcp://*", "Give the station's address"),
        ("ejector", "= 25 ", "= 40 ", "track.tolerance_mm: should be under half"),
        ("ejector", "= 150", "= 50", "sensor_to_ejector_mm: should be at least"),
        ("ejector", "camera_to", "# ", "a can's travel from its picture, not the photo-eye"),
        ("ejector", "= 2.0", "= 30", "Fit a finer encoder"),
        ("ejector", "pin = 23", "pin = 5", "GPIO 5 is used twice"),
        ("ejector", "health = ", "# ", "pins.health: missing. Add the watchdog relay"),
        ("ejector", "# confirm = { pin", "confirm = { pn", "confirm.pn: unknown key. Did you mean"),
    ],
)
def test_mistake_names_its_key_and_remedy(tmp_path, bridge, old, new, message):
    example = ROOT / f"config/{bridge}.toml"
    (tmp_path / "file.toml").write_text(example.read_text().replace(old, new))
    result = check(bridge, tmp_path / "file.toml")
    assert (result.exit_code, message in result.stderr) == (78, True), result.stderr


@pytest.mark.parametrize("bridge", ["modbus", "ejector"])
def test_example_loads(bridge):
    assert check(bridge, ROOT / f"config/{bridge}.toml").exit_code == 0


@pytest.mark.parametrize(
    ("keys", "bias"), [("", "up"), (", active_low = true", "down"), (', bias = "none"', "none")]
)
def test_cut_wire_reads_as_a_can_at_the_gate_unless_the_file_says_otherwise(tmp_path, keys, bias):
    example = (ROOT / "config/ejector.toml").read_text()
    (tmp_path / "file.toml").write_text(example.replace("pin = 22", f"pin = 22{keys}"))
    assert load_settings(tmp_path / "file.toml", EjectorConfig).inputs["sensor"].bias == bias


def test_hold_file_may_be_in_the_home_folder(tmp_path):
    example = (ROOT / "config/ejector.toml").read_text()
    (tmp_path / "file.toml").write_text(f'hold_file = "~/hold"\n{example}')
    assert load_settings(tmp_path / "file.toml", EjectorConfig).hold_file == Path.home() / "hold"


def test_ejector_command_ejects_from_the_start_and_obeys_signals(tmp_path, monkeypatch, stack):
    """It starts held, so health toggles only after SIGUSR1."""
    stack.callback(signal.signal, signal.SIGUSR1, signal.getsignal(signal.SIGUSR1))
    (tmp_path / "hold").touch()
    example = (ROOT / "config/ejector.toml").read_text()
    settings = example.replace("tcp://127.0.0.1:5556", f"ipc://{tmp_path}/none")
    (tmp_path / "file.toml").write_text(f'hold_file = "hold"\n{settings}')
    driven = []

    def drive(name, *, active):
        driven.append((name, active))
        if number := {3: signal.SIGUSR1, 7: signal.SIGTERM}.get(len(driven)):
            signal.raise_signal(number)

    inputs, outputs = create_autospec(gpio.GpioInputs), create_autospec(gpio.GpioOutputs)
    quiet = {"read.return_value": [], "is_active.return_value": False, "lost_edges.return_value": 0}
    inputs.return_value.configure_mock(**quiet)
    outputs.return_value.set = drive
    monkeypatch.setattr(gpio, "GpioInputs", inputs)
    monkeypatch.setattr(gpio, "GpioOutputs", outputs)
    result = CliRunner().invoke(main, ["ejector", f"--config={tmp_path / 'file.toml'}"])
    assert (result.exit_code, (tmp_path / "hold").exists()) == (0, False)
    assert driven[:6] == [
        *[("eject", True)] * 3,
        ("health", True),
        ("eject", True),
        ("health", False),
    ]
    assert set(inputs.call_args.args[0]) == {"belt", "sensor"}


@pytest.mark.parametrize("fault", ["camera", "photo-eye", "touching"])
def test_demo_ejects_every_can_in_the_fault(canvision, fault):
    result = canvision("demo", "--count=6", "--rate=1200", f"--fault={fault}", timeout=120)
    rows = re.findall(r"^ +(\d) +(\w+)", result.stdout, re.MULTILINE)
    assert (result.returncode, [can for can, _ in rows]) == (0, list("123456"))
    assert [fate for _, fate in rows[2:]] == ["ejected"] * 4
