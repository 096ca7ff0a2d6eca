"""The station as systemd sees it: through a real notify socket, and in its unit files."""

import json
import os
import queue
import signal
import socket
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from canvision_edge.cli._demo import demo_model
from canvision_edge.core import Finding, Reason
from canvision_edge.devices import Arrival, stream
from canvision_edge.devices.live import LiveCamera
from canvision_edge.service.log import open_log
from canvision_edge.station import Station, View
from canvision_edge.station.config import LoopConfig
from canvision_edge.vision.model import load_model
from canvision_edge.wire import ANY_LOOPBACK_PORT, CanVerdict, Heartbeat, Listener, Publisher
from tests.devices.boards import PATIENCE_S, module, pi_config, start_stream, until
from tests.programs import needs

UNITS = sorted((Path(__file__).parents[2] / "systemd").glob("*.service"))
# Without its capabilities, root too is kept out of a read-only folder.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


class Systemd:
    """The receiving end of sd_notify."""

    def __init__(self, stack, monkeypatch):
        name = f"canvision-test-{uuid.uuid4()}"
        self._socket = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        self._socket.bind(f"\0{name}")
        self._socket.settimeout(0.05)
        self.told, self._open = [], True
        stack.enter_context(ThreadPoolExecutor(1)).submit(self._listen)
        stack.callback(setattr, self, "_open", False)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
        # Few pings: the socket may queue only ten messages while its listener waits for a core.
        monkeypatch.setenv("WATCHDOG_USEC", "1600000")
        self._name = name

    def _listen(self):
        while self._open:
            with suppress(TimeoutError):
                self.told += self._socket.recv(4096).decode().splitlines()

    def count(self, line):
        """How often it has been told this, counting all that was sent before now."""
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto((mark := uuid.uuid4().hex).encode(), f"\0{self._name}")
        until(lambda: mark in self.told)
        return self.told.count(line)

    def wait_for(self, line, times=1):
        until(lambda: self.told.count(line) >= times)


@pytest.fixture
def systemd(stack, monkeypatch):
    return Systemd(stack, monkeypatch)


def receive(listener, kind, wanted=lambda _: True, passing=None):
    """The first such message. Verdicts that come before it are added to ``passing``."""

    def matching():
        while message := listener.receive(0.1):
            if isinstance(message, kind) and wanted(message):
                return message
            if passing is not None and isinstance(message, CanVerdict):
                passing.append(message)
            assert time.monotonic() < give_up_s
        return None

    give_up_s = time.monotonic() + PATIENCE_S
    return until(matching)


class Line:
    """A station in this process, with a live camera and a scorer that passes every can."""

    def __init__(self, stack, lens):
        self._arrivals = queue.SimpleQueue()
        self.camera = camera = start_stream(stack, lens)
        stack.callback(lens.released.set)
        scorer = SimpleNamespace(inspect=lambda _: Finding(None, 0.1))
        view = View("side", LiveCamera(camera, pi_config()), scorer, "model", True, camera)
        log = stack.enter_context(open_log("error"))
        publisher = stack.enter_context(closing(Publisher(ANY_LOOPBACK_PORT)))
        station = Station(self, [view], publisher, log, config=LoopConfig(deadline_ms=30_000))
        self.listener = stack.enter_context(closing(Listener(publisher.endpoint)))
        stack.enter_context(ThreadPoolExecutor(1)).submit(station.run, wait_for_subscriber=True)
        stack.callback(station.stop)

    def wait(self, timeout_s):
        with suppress(queue.Empty):
            return self._arrivals.get(timeout=timeout_s)

    def inspect_a_can(self):
        self._arrivals.put(Arrival(0, time.monotonic_ns()))
        return receive(self.listener, CanVerdict).reason

    def heartbeat(self, state, saying=""):
        return receive(self.listener, Heartbeat, lambda h: h.state == state and saying in str(h))


def test_a_silent_camera_rejects_its_cans_says_why_and_is_reopened(systemd, stack):
    line = Line(stack, lens := module())
    systemd.wait_for("READY=1")
    assert line.inspect_a_can() is None
    lens.silent = True
    assert line.heartbeat("fault", "silent").faults[0].reason is Reason.CAMERA_FAULT
    assert line.inspect_a_can() is Reason.CAMERA_FAULT
    systemd.wait_for("WATCHDOG=1", systemd.count("WATCHDOG=1") + 1)
    lens.silent = False
    line.heartbeat("running")
    assert (line.inspect_a_can(), lens.opened > 1) == (None, True)
    assert any(said.startswith("STATUS=The camera is silent") for said in systemd.told)


def test_when_closing_hangs_cans_are_still_rejected_but_the_watchdog_starves(
    systemd, stack, monkeypatch
):
    line = Line(stack, lens := module())
    systemd.wait_for("READY=1")
    systemd.wait_for("WATCHDOG=1")
    lens.released.clear()
    lens.silent = True
    line.heartbeat("fault", "silent")
    monkeypatch.setattr(stream, "HUNG_S", 1.5)  # longer than any pause of a working stream
    until(line.camera.is_hung)
    assert [line.inspect_a_can() for _ in range(2)] == [Reason.CAMERA_FAULT] * 2
    pings = systemd.count("WATCHDOG=1")
    for _ in range(2):
        line.heartbeat("fault")
    assert systemd.count("WATCHDOG=1") == pings


def test_a_camera_that_ignores_its_settings_never_makes_the_station_ready(systemd, stack):
    line = Line(stack, module(obeys=False))
    line.heartbeat("fault", "but reports 88 µs")
    assert line.inspect_a_can() is Reason.CAMERA_FAULT
    assert systemd.count("READY=1") == 0


def start_daemon(stack, folder, cans_per_minute):
    """From a read-only folder, which is also its home and its place for temporary files."""
    config, home = folder / "station.toml", folder / "home"
    config.write_text(f"""
        publish = "tcp://127.0.0.1:*"
        deadline_ms = 60000
        queue_cans = 1000
        log_level = "info"
        trigger = {{ type = "timer", cans_per_minute = {cans_per_minute} }}
        simulation = {{ cans = 1, defective_share = 0 }}
        [views.side]
        camera = {{ type = "simulated", shows = "side" }}
        model = "{demo_model("side")}"
    """)
    home.mkdir(0o555)
    command = [*UNPRIVILEGED, sys.executable, "-m", "canvision_edge", "run", "--config", config]
    environment = os.environ | {"HOME": str(home), "TMPDIR": str(home)}
    log = folder / "log"
    with log.open("wb") as file:
        daemon = stack.enter_context(
            subprocess.Popen(command, cwd=home, env=environment, stderr=file)
        )
    stack.callback(daemon.kill)

    def logged(event):
        lines = log.read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if f'"event": "{event}' in line]

    until(lambda: logged("ready") or daemon.poll() is not None)
    assert daemon.poll() is None, log.read_text()
    endpoint = logged("ready")[0]["endpoint"]
    return daemon, stack.enter_context(closing(Listener(endpoint))), logged


@needs(*UNPRIVILEGED[:1])
def test_a_reload_loses_no_can_and_a_bad_one_changes_nothing(systemd, stack, tmp_path):
    daemon, listener, logged = start_daemon(stack, tmp_path, 900)
    config, cans = tmp_path / "station.toml", []
    original = config.read_text()

    def reload_with(text):
        reloads = systemd.count("RELOADING=1") + 1
        config.write_text(text)
        daemon.send_signal(signal.SIGHUP)
        systemd.wait_for("READY=1", reloads + 1)
        done_ms = time.monotonic() * 1000
        cans.append(
            receive(listener, CanVerdict, lambda can: can.triggered_ms > done_ms, passing=cans)
        )
        beat = receive(listener, Heartbeat, lambda beat: beat.seq >= cans[-1].seq, passing=cans)
        return beat.models["side"]

    systemd.wait_for("READY=1")
    systemd.wait_for("WATCHDOG=1", 2)
    side, top = (load_model(demo_model(view)).id for view in ("side", "top"))
    assert reload_with(original.replace("demo-side", "demo-top")) == top
    (tmp_path / "damaged").write_text("not a model")
    bad = {
        "not valid TOML": original + "ignore = [",
        "views.side.model": original.replace(str(demo_model("side")), "damaged"),
        "Restart the station for the change to: deadline_ms": original.replace("60000", "50000"),
    }
    for text in bad.values():
        assert reload_with(text) == top
    assert reload_with(original + "min_defect_px = 3") == side
    daemon.terminate()
    assert daemon.wait(PATIENCE_S) == 0

    assert [can.seq for can in cans] == list(range(cans[0].seq, cans[-1].seq + 1))
    assert not {can.reason for can in cans} & {Reason.LATE, Reason.OVERRUN, Reason.INTERNAL_ERROR}
    assert all(
        cause in line["cause"] for cause, line in zip(bad, logged("reload ref"), strict=True)
    )
    assert systemd.count("STOPPING=1") == 1
    assert {path.name for path in tmp_path.rglob("*")} == {"station.toml", "damaged", "home", "log"}


@needs(*UNPRIVILEGED[:1])
def test_between_cans_no_thread_spins(systemd, stack, tmp_path, side_model):
    options = side_model.encoder.session.get_session_options()
    assert options.get_session_config_entry("session.intra_op.allow_spinning") == "0"
    daemon, listener, _ = start_daemon(stack, tmp_path, 0.1)
    receive(listener, Heartbeat)

    def running_threads():
        threads = list(Path(f"/proc/{daemon.pid}/task").glob("*/stat"))
        assert len(threads) < 12 + 3 * os.cpu_count()  # BLAS and OpenCV may each keep an idle pool
        return sum(stat.read_text().rpartition(") ")[2][0] == "R" for stat in threads)

    assert until(lambda: not any(running_threads() for _ in range(20)))


def test_onnx_runtimes_telemetry_is_off_before_it_is_imported(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    code = "import os, canvision_edge; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"


@needs("systemd-analyze")
@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_unit_is_valid_and_exposes_little(unit, tmp_path):
    copy = tmp_path / unit.name
    copy.write_text(unit.read_text().replace("/opt/canvision-edge/bin/canvision-edge", "/bin/true"))
    verify = subprocess.run(["systemd-analyze", "verify", copy], capture_output=True, check=True)
    assert unit.name.encode() not in verify.stdout + verify.stderr
    subprocess.check_output(
        ["systemd-analyze", "security", "--offline=true", "--threshold=30", copy]
    )
