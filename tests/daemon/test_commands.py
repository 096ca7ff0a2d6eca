"""``run``, ``replay`` and ``demo`` as processes, read by a plain SUB socket."""

import json
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import cv2
import pytest
import zmq
from click.testing import CliRunner

from canvision_edge.cli import main
from canvision_edge.cli._demo import demo_model
from canvision_edge.simulation.cans import VIEWS
from canvision_edge.simulation.line import Belt
from canvision_edge.station.config import SimulationConfig

COMMAND = (sys.executable, "-m", "canvision_edge")
EXAMPLE = Path(__file__).parents[2] / "config" / "station.toml"
PATIENCE_S = 120


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Four cans from each side, a mask, and a fifth side photo that is cut off."""
    root = tmp_path_factory.mktemp("photos")
    belt = Belt(SimulationConfig(cans=4, defective_share=0.5))
    for view in VIEWS:
        (root / view).mkdir()
        for index, frame in enumerate(belt.camera(view).frames):
            cv2.imwrite(str(root / view / f"{index}.png"), frame)
    whole = (root / "side/0.png").read_bytes()
    (root / "side/0_mask.png").write_bytes(whole)
    (root / "side/4.png").write_bytes(whole[: len(whole) // 2])
    return root


class Daemon:
    """A process that publishes on a free loopback port. Nothing reads its log after `ready`."""

    def __init__(self, stack, *arguments):
        command = [*COMMAND, *map(str, arguments)]
        self.process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
        stack.callback(self.process.kill)
        ready = json.loads(self.process.stderr.readline())
        self._socket = stack.enter_context(stack.enter_context(zmq.Context()).socket(zmq.SUB))
        self._socket.rcvtimeo, self._socket.linger = PATIENCE_S * 1000, 0
        self._socket.connect(ready["endpoint"])

    def subscribe(self, topic):
        self._socket.subscribe(topic)

    def receive(self):
        topic, body = self._socket.recv_multipart()
        return topic.decode(), json.loads(body)


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda *arguments: Daemon(stack, *arguments)


def replay(photos, *, views=VIEWS, rate=1200, count=1):
    return [
        "replay",
        *(f"--model={view}={demo_model(view)}" for view in views),
        *(f"--images={view}={photos / view}" for view in views),
        f"--rate={rate}",
        f"--count={count}",
        "--publish=tcp://127.0.0.1:*",
    ]


def test_replay_gives_every_verdict_in_order_and_the_same_as_inspect(start, photos):
    daemon = start(*replay(photos, count=12), "--wait-for-subscriber", "--deadline-ms=60000")
    daemon.subscribe("heartbeat")
    assert [daemon.receive()[1]["state"] for _ in range(2)] == ["waiting"] * 2
    daemon.subscribe("verdict")
    assert daemon.process.wait(PATIENCE_S) == 0
    cans = []
    while len(cans) < 12:
        topic, message = daemon.receive()
        cans += [message] * (topic == "verdict")

    assert [can["seq"] for can in cans] == list(range(1, 13))
    assert {can["reason"] for can in cans} == {None, "defect", "bad_image"}
    for place, view in enumerate(VIEWS):
        files = sorted((photos / view).glob("?.png"))
        lines = invoke("inspect", "--json", "--model", demo_model(view), *files).stdout
        inspected = [json.loads(line) for line in lines.splitlines()]
        for index, can in enumerate(cans):
            for key in ("verdict", "reason", "score", "defects"):
                assert can["views"][place][key] == inspected[index % len(files)][key]


def test_replay_finishes_although_nobody_reads_its_log(start, photos):
    """The rejects of one overloaded view are more than a pipe holds."""
    daemon = start(*replay(photos, views=["side"], rate=1e6, count=2000), "--wait-for-subscriber")
    daemon.subscribe("verdict")
    assert [daemon.receive()[1]["seq"] for _ in range(2000)] == list(range(1, 2001))
    assert daemon.process.wait(PATIENCE_S) == 0


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("--model=side", "should be VIEW=MODEL"),
        ("--model=side=other", "given twice"),
        ("--images=base=photos", "One is missing for: base"),
        ("--rate=0", "greater than 0"),
        ("--rate=nan", "finite"),
        ("--deadline-ms=0", "greater than or equal to 1"),
        ("--publish=5556", "should be tcp://ADDRESS:PORT"),
    ],
)
def test_replay_explains_a_wrong_option(photos, extra, message):
    result = invoke(*replay(photos), extra)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_replay_explains_a_missing_folder(tmp_path):
    result = invoke(*replay(tmp_path))
    assert (result.exit_code, str(tmp_path / "side") in result.stderr) == (1, True)


def write_config(folder, photos, model):
    path = folder / "station.toml"
    path.write_text(f"""
        station = "line-7"
        publish = "tcp://127.0.0.1:*"
        deadline_ms = 60000
        queue_cans = 1000
        trigger = {{ type = "timer", cans_per_minute = 1200 }}
        simulation = {{ cans = 2, defective_share = 1 }}
        [views.wall]
        model = "{model}"
        camera = {{ type = "simulated", shows = "side" }}
        zones = [{{ box = [0, 0, 4000, 4000], limit = 1000 }}]
        [views.lid]
        model = "{demo_model("top")}"
        camera = {{ type = "folder", path = "{photos / "top"}" }}
    """)
    return path


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_run_stops_on_a_signal_with_every_can_accounted_for(start, tmp_path, photos, number):
    daemon = start("run", "--config", write_config(tmp_path, photos, demo_model("side")))
    daemon.subscribe("")
    cans, message = [], {}
    while message.get("state") != "stopped":
        topic, message = daemon.receive()
        if topic == "verdict":
            cans.append(message)
            if len(cans) == 4:
                daemon.process.send_signal(number)
    assert daemon.process.wait(PATIENCE_S) == 0
    assert [can["seq"] for can in cans] == list(range(cans[0]["seq"], message["seq"] + 1))
    assert (message["station"], list(message["models"])) == ("line-7", ["wall", "lid"])
    assert {can["views"][0]["verdict"] for can in cans} == {"pass"}, "the wall is all ignored"


def test_run_takes_a_damaged_model_for_a_configuration_mistake(tmp_path, photos):
    model = tmp_path / "damaged.cvmodel"
    model.write_text("not a model")
    result = invoke("run", "--config", write_config(tmp_path, photos, model))
    assert (result.exit_code, "views.wall.model: " in result.stderr) == (78, True)


def test_example_configuration_loads():
    result = invoke("run", "--config", EXAMPLE, "--check")
    assert json.loads(result.stdout)["publish"] == "tcp://127.0.0.1:5556"


def test_demo_shows_every_can_and_saves_a_picture_without_pytorch(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from canvision_edge.cli import main; main()"
    command = [sys.executable, "-c", code, "demo", "--count=8", "--rate=600", "--save=can.png"]
    output = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=PATIENCE_S)
    rows = [line.split() for line in output.splitlines() if line.startswith("   ")]
    assert [row[0] for row in rows] == list("12345678")
    assert "not for real cans" in output
    assert "Defective cans rejected: 2 of 2." in output
    assert cv2.imread(str(tmp_path / "can.png")).size


def test_demo_refuses_a_picture_that_it_could_not_save(tmp_path):
    result = invoke("demo", "--save", tmp_path / "can.txt")
    assert (result.exit_code, "should end in .png or .jpg" in result.stderr) == (2, True)
