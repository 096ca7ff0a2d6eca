"""The paper's preset is an ordinary model, and scores in the daemon as it did in the study."""

import json
import subprocess
import sys

import numpy as np
import pytest
import zmq

from canvision_edge.core import Reason
from canvision_edge.core.progress import quietly
from canvision_edge.core.rules import ViewRules, Zone
from canvision_edge.datasets import read_dataset
from canvision_edge.datasets.files import find_photos
from canvision_edge.learning.evaluation import evaluate
from canvision_edge.study.autoencoder import Layer, Stack
from canvision_edge.study.export import export_stack
from canvision_edge.study.patches import cut_patches
from canvision_edge.study.sides import read_sides
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.encoder import Encoder
from canvision_edge.vision.inspector import Inspector
from canvision_edge.vision.model import load_model
from canvision_edge.vision.paper import denoised_planes

PLAIN_INSTALL = """
import sys

class NoExtras:
    def find_spec(name, *_):
        if name in {"torch", "onnx", "sklearn", "matplotlib", "safetensors", "huggingface_hub"}:
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoExtras)
from canvision_edge.cli import main
main()
"""


@pytest.fixture(scope="module")
def preset(invoke, data, tmp_path_factory):
    path = tmp_path_factory.mktemp("preset") / "paper.cvmodel"
    result = invoke("train", data, "--preset", "paper", "--out", path)
    assert result.exit_code == 0, result.output
    assert "The paper's preset, with an exact GP on 120 patches" in result.stdout
    return path


def replay(model, folder, count):
    """The verdicts that the daemon publishes, with the training libraries out of its reach."""
    command = [sys.executable, "-c", PLAIN_INSTALL, "replay", f"--model=side={model}"]
    command += [f"--images=side={folder}", f"--count={count}", "--rate=600", "--deadline-ms=10000"]
    command += ["--publish=tcp://127.0.0.1:*", "--wait-for-subscriber"]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE) as daemon,
        zmq.Context() as context,
        context.socket(zmq.SUB) as socket,
    ):
        try:
            socket.rcvtimeo, socket.linger = 120_000, 0
            socket.connect(json.loads(daemon.stderr.readline())["endpoint"])
            socket.subscribe("verdict")
            return [json.loads(socket.recv_multipart()[1]) for _ in range(count)]
        finally:
            daemon.kill()


def test_replay_gives_the_studys_scores(preset, study, data):
    row = json.loads((study / "results.json").read_text())["patches"]["Autoencoder + GP"]
    photos = find_photos(data / "test")
    expected = [row["scores"][photo.relative_to(data).as_posix()] for photo in photos]
    views = [verdict["views"][0] for verdict in replay(preset, data / "test", len(photos))]
    assert [view["score"] for view in views] == pytest.approx(expected, abs=1e-4)
    assert [view["reason"] == "defect" for view in views] == [score > 1 for score in expected]
    assert len(set(expected)) == 15


def test_it_has_a_limit_from_every_good_photo_and_a_guard(preset, data, side_model):
    model = load_model(preset)
    assert (model.preset, side_model.preset) == ("paper", "default")
    assert len(model.good_scores.photos) == 15
    inspector, photo = Inspector(model), read_image(find_photos(data / "test" / "good")[0])
    assert inspector.inspect(photo // 30).reason is Reason.BAD_IMAGE
    assert inspector.inspect(np.full_like(photo, 90)).reason is Reason.NO_CAN


def test_it_boxes_marked_defects(preset, data):
    samples = read_dataset(data / "test").samples
    # So small a model's twins set an erratic limit. This one is near a typical good can's score.
    model = load_model(preset)
    everywhere = Zone(box=(0, 0, *model.framing.frame), limit=0.2)
    inspector = Inspector(model, ViewRules(false_reject_rate=0.2, zones=(everywhere,)))
    measured = evaluate([(s, inspector.inspect(read_image(s.path))) for s in samples])
    assert measured.auroc > 0.8
    assert measured.hit_rate > 0


def test_the_onnx_file_is_the_stack_on_each_patch(data):
    sides, rng = read_sides(read_dataset(data).samples, 0, quietly), np.random.default_rng(0)
    layers = (
        Layer(rng.standard_normal(shape, np.float32) / 4, rng.standard_normal(shape[1], np.float32))
        for shape in ((304, 50), (50, 60))
    )
    stack, photo, framing = Stack(*layers), sides.test[0], sides.material.framing
    picture = photo.picture(framing)
    codes = Encoder(export_stack(stack))(picture, denoised_planes(picture))
    expected = stack(cut_patches(photo, framing, denoised_planes))
    np.testing.assert_allclose(codes[framing.cells], expected, atol=1e-5)


@pytest.mark.parametrize("option", ["--good-only", "--weights=timm/resnet18.a1_in1k"])
def test_options_of_the_default_model_are_refused(invoke, data, tmp_path, option):
    result = invoke("train", data, "--preset=paper", option, "--out", tmp_path / "model")
    assert result.exit_code == 78
    assert "leave out --preset" in result.stderr
