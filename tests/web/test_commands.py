"""``recipe``, ``user``, ``export``, ``backup``, ``restore`` and ``replay --web``."""

import errno
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import zipfile
from contextlib import closing
from types import SimpleNamespace

import cv2
import pytest
from click.testing import CliRunner

from canvision_edge.cli import main
from canvision_edge.cli._demo import demo_model
from canvision_edge.core import Reason
from canvision_edge.history import History
from canvision_edge.web.users import Users
from canvision_edge.wire import CanVerdict, Listener
from tests.daemon.test_service import receive
from tests.devices.boards import until
from tests.web.line import MODEL, PASSWORD, PATIENCE_S, Client, bad, good

STATION = """
publish = "tcp://127.0.0.1:*"
web = "127.0.0.1:0"
data = "data"
deadline_ms = 60000
trigger = { type = "timer", cans_per_minute = 300 }
simulation = { cans = 1, defective_share = 0 }
[views.side]
model = "models/side.cvmodel"
camera = { type = "simulated", shows = "side" }
"""


def invoke(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def write_station(folder, more=""):
    (folder / "models").mkdir(parents=True, exist_ok=True)
    shutil.copy(MODEL, folder / "models" / "side.cvmodel")
    (folder / "station.toml").write_text(STATION + more)
    return folder / "station.toml"


def launch(stack, *arguments):
    """A daemon that cannot import PyTorch, and its first line in the log."""
    code = "import sys; sys.modules['torch'] = None; from canvision_edge.cli import main; main()"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    daemon = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
    stack.callback(daemon.kill)
    return daemon, next(line for line in map(json.loads, daemon.stderr) if line["event"] == "ready")


def test_recipes_from_the_command_line_on_a_running_station(start, tmp_path):
    line = start()
    place, station = ("--data", line.data), ("--station", line.endpoint)
    blind = write_station(tmp_path / "b", "zones = [{ box = [0, 0, 4000, 4000], limit = 1000 }]")
    assert invoke("recipe", "add", "tall", "--number=2", f"--model=side={MODEL}", *place).stdout
    assert "no recipe" in invoke("recipe", "switch", "short", *place, *station).stderr
    assert invoke("recipe", "switch", "2", *place, *station).exit_code == 0
    (can,) = line.run(bad())
    assert (can.recipe, can.reason) == ("tall", Reason.DEFECT)
    assert line.audited("switch recipe").who.endswith("(command line)")
    assert "*      2         1  tall" in invoke("recipe", "list", *place).stdout

    line.history.label(line.stored(can).id, "side", good=False, by="test")
    update = ("recipe", "update", "tall", "--from", blind, *place, *station)
    assert "Passed before: 0. Now: 1." in invoke(*update, "--dry-run").stdout
    assert "Give a reason" in invoke(*update).stderr
    assert line.reasons(bad()) == [Reason.DEFECT]
    assert invoke(*update, "--override", "a trial").exit_code == 0
    assert line.reasons(bad()) == [None]
    assert invoke("recipe", "rollback", "tall", *place, *station).exit_code == 0
    assert line.reasons(bad()) == [Reason.DEFECT]
    assert "nothing to roll back" in invoke("recipe", "rollback", "tall", *place).stderr
    lids = tmp_path / "b" / "lids.toml"
    lids.write_text(STATION.replace("views.side", "views.lid"))
    assert "has the views side" in invoke("recipe", "update", "2", "--from", lids, *place).stderr
    assert "no recipe" in invoke("recipe", "switch", "9" * 5000, *place).stderr
    shutil.copy(line.data / "recipes" / "002.json", line.data / "recipes" / "004.json")
    assert "004.json holds recipe 2" in invoke("recipe", "list", *place).stderr
    assert invoke("export", tmp_path / "out", *place).exit_code == 0
    assert len(list(tmp_path.glob("out/side/defective/*.jpg"))) == 1

    line.damage(line.add_recipe("lids", 3, demo_model("top")))
    assert "not ready" in invoke("recipe", "switch", "lids", *place, *station).stderr
    line.close()
    assert "stopped" in invoke("recipe", "switch", "tall", *place).stdout
    assert start().run(good())[0].recipe == "tall"


def test_a_file_that_would_pass_a_known_defect_needs_an_override(start, stack, tmp_path):
    config = write_station(tmp_path)
    with closing(start(tmp_path / "data")) as line:
        line.history.label(line.stored(line.run(bad())[0]).id, "side", good=False, by="test")
    daemon, _ = launch(stack, "run", "--config", config)
    events = map(json.loads, daemon.stderr)
    next(event for event in events if event["event"] == "running")
    write_station(tmp_path, "zones = [{ box = [0, 0, 4000, 4000], limit = 1000 }]")
    daemon.send_signal(signal.SIGHUP)
    assert "known defects" in next(e for e in events if e["event"].startswith("reload"))["cause"]
    daemon.terminate()
    daemon.communicate(timeout=PATIENCE_S)

    refused = invoke("run", "--config", config, "--check")
    assert refused.exit_code == 78
    assert invoke(*refused.stderr.partition(": canvision-edge ")[2].split()).exit_code == 0
    assert invoke("run", "--config", config, "--check").exit_code == 0
    assert line.audited("override").detail["reason"] == "REASON"


def test_one_file_sets_up_a_spare(start, stack, tmp_path):
    config, spare = write_station(tmp_path / "old"), tmp_path / "spare" / "station.toml"
    config.with_name("modbus.toml").write_text("port = 502")
    line = start(config.parent / "data")
    user = ("user", "add", "shift a", "--role=quality", "--config", config)
    assert invoke(*user, input=f"{PASSWORD}\n").exit_code == 0
    line.add_recipe("tall", 2, false_reject_rate=0.001)
    line.keeper.switch("tall", "test")
    line.audited("switch recipe")
    line.history.label(line.stored(line.run(bad())[0]).id, "side", good=False, by="test")
    assert invoke("backup", file := tmp_path / "line.zip", "--config", config).exit_code == 0
    assert file.stat().st_mode & 0o077 == 0
    assert "is running" in invoke("restore", file, "--config", config, "--replace").stderr
    line.close()
    shutil.rmtree(config.parent)

    spare.parent.mkdir()
    spare.write_text("# as installed")
    assert "--replace" in invoke("restore", file, "--config", spare).stderr
    assert os.listdir(spare.parent) == ["station.toml"]  # noqa: PTH208
    assert invoke("restore", file, "--config", spare, "--replace").exit_code == 0
    assert spare.with_name("modbus.toml").read_text() == "port = 502"
    assert len(History(spare.parent / "data" / "history").labelled(recipe="tall")) == 1

    daemon, ready = launch(stack, "run", "--config", spare)
    with closing(Listener(ready["endpoint"])) as listener:
        can = receive(listener, CanVerdict)
    assert (can.recipe, can.verdict) == ("tall", "pass")
    assert Client(ready["page"], "shift a").get("labelled")["defective"] == 1
    daemon.kill()
    daemon.communicate(timeout=PATIENCE_S)  # its page, which shares the pipe, ends with it
    assert invoke("user", "remove", "shift a", "--config", spare).exit_code == 0
    assert Users(spare.parent / "data").all() == {}


@pytest.mark.parametrize(
    ("manifest", "words"), [(None, "is no backup"), ('{"version": 2}', "newer"), ("{}", "damaged")]
)
def test_restore_refuses_what_is_not_a_whole_backup(tmp_path, manifest, words):
    (file := tmp_path / "line.zip").write_text("not an archive")
    if manifest:
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("backup.json", manifest)
    result = invoke("restore", file, "--config", tmp_path / "station.toml")
    assert (result.exit_code, words in result.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == [file]


def test_a_restore_that_fails_midway_puts_everything_back(tmp_path, monkeypatch):
    def files():
        found = (path for path in config.parent.rglob("*") if path.suffix != ".lock")
        return {path: path.is_file() and path.read_bytes() for path in found}

    def fill_the_disk(source, place):
        assert not config.exists(), "no station can start meanwhile"
        if place.name == "history":
            raise OSError(errno.ENOSPC, "No space left on device")
        source.rename(place)

    config = write_station(tmp_path / "line")
    user = ("user", "add", "--role=quality", "--config", config)
    assert "printable" in invoke(*user, "a", input="correct\thorse").stderr
    invoke(*user, "a", input=PASSWORD)
    invoke("backup", file := tmp_path / "line.zip", "--config", config)
    invoke(*user, "b", input=PASSWORD)
    before, restore = files(), ("restore", file, "--config", config, "--replace")
    with monkeypatch.context() as full:
        full.setattr(shutil, "move", fill_the_disk)
        assert "No space" in invoke(*restore).stderr
    assert files() == before
    assert invoke(*restore).stdout.count("Kept the old") == 2
    assert (config.read_text(), list(Users(config.parent / "data").all())) == (STATION, ["a"])


@pytest.mark.skipif(os.geteuid() != 0, reason="only root restores for another user")
def test_the_station_can_read_keys_that_root_restores_outside_its_data_folder(tmp_path):
    config, spare = write_station(tmp_path / "old"), tmp_path / "spare"
    config.write_text(f'keys = "keys"{STATION}')
    invoke("keys", config.with_name("keys"), "--client", "plc")
    invoke("backup", file := tmp_path / "line.zip", "--config", config)
    (spare / "data").mkdir(parents=True)
    os.chown(spare / "data", 1234, 1234)
    assert invoke("restore", file, "--config", spare / "station.toml").exit_code == 0
    assert (spare / "keys" / "station.key_secret").stat().st_uid == 1234


@pytest.mark.parametrize("name", ["line-1:8080", "http://line-1", ""])
def test_a_web_name_that_could_never_match_is_refused(tmp_path, name):
    (config := write_station(tmp_path)).write_text(f'web_names = ["{name}"]{STATION}')
    assert "a name alone" in invoke("run", "--check", "--config", config).stderr


def replay(folder, *more):
    cv2.imwrite(str(folder / "can.png"), bad())
    views = (f"--model=side={MODEL}", f"--images=side={folder}", "--publish=tcp://127.0.0.1:*")
    return ("replay", *views, "--rate=600", "--count=1000000", "--deadline-ms=60000", *more)


def test_replay_serves_the_page_and_metrics_with_no_file_and_leaves_nothing(stack, tmp_path):
    daemon, ready = launch(stack, *replay(tmp_path, "--web=127.0.0.1:0"))
    client = Client(ready["page"])
    assert b"<title>canvision-edge" in client.fetch("")[1]
    until(lambda: client.get("live")["figures"]["reject_rate"] == 1)
    lines = client.fetch("metrics")[1].decode().splitlines()
    assert all(line.startswith(("#", "canvision_")) for line in lines)
    assert 'canvision_cans_total{station="line-1",verdict="pass"} 0.0' in lines
    assert "user add" in client.post("login", name="admin", password="admin")[1]
    daemon.terminate()
    assert b"Traceback" not in daemon.communicate(timeout=PATIENCE_S)[1]
    assert (daemon.returncode, os.path.exists(ready["data"])) == (0, False)  # noqa: PTH110


def test_replay_still_serves_the_count_after_its_last_can(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    scraped = []
    pause = SimpleNamespace(
        sleep=lambda _: scraped.append(Client(f"http://{address}/").fetch("metrics")[1])
    )
    monkeypatch.setattr("canvision_edge.cli.replay.time", pause)
    assert invoke(*replay(tmp_path, f"--web={address}", "--count=3")).exit_code == 0
    assert b'canvision_cans_total{station="line-1",verdict="reject"} 3.0' in scraped[0]


def test_a_port_in_use_stops_replay_but_not_a_station(stack, tmp_path):
    holder = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    address = f"127.0.0.1:{holder.getsockname()[1]}"
    assert "a free port" in invoke(*replay(tmp_path, f"--web={address}")).stderr
    assert "HOST:PORT" in invoke(*replay(tmp_path, "--web=8080")).stderr
    config = write_station(tmp_path)
    config.write_text(STATION.replace("127.0.0.1:0", address))
    _, ready = launch(stack, "run", "--config", config)
    with closing(Listener(ready["endpoint"])) as listener:
        assert (ready["page"], receive(listener, CanVerdict).verdict) == (None, "pass")
