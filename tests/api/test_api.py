"""The Python API, and its documented examples."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from threadpoolctl import threadpool_info, threadpool_limits

import canvision_edge
from canvision_edge.cli._demo import demo_model
from canvision_edge.simulation.photos import write_photos
from tests.conftest import SMALL_FRAME, briefly


@pytest.fixture(scope="module")
def model():
    return canvision_edge.load_model(str(demo_model("side")))


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    write_photos(folder, "side", good=1, defective=1, seed=7)
    return {path.parent.name: path for path in folder.glob("*/*.jpg")}


@pytest.fixture(scope="module")
def bgr(photos):
    return cv2.imread(str(photos["dent"]))


def test_the_documented_examples_run(tmp_path, monkeypatch, capsys):
    from canvision_edge.learning import training

    def hastily(recipe):
        return replace(briefly(recipe), steps=10, head_views=12)

    monkeypatch.setattr(training, "train", partial(training.train, adjust=hastily))
    monkeypatch.setattr(canvision_edge, "train", partial(canvision_edge.train, weights="none"))
    monkeypatch.chdir(tmp_path)
    write_photos("photos", "side", good=9, defective=5, seed=1, size=SMALL_FRAME)
    write_photos("new-photos", "side", good=3, defective=2, seed=2, size=SMALL_FRAME)
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)

    assert "no such file" in capsys.readouterr().out
    report = names["report"]
    assert (report.escapes.photos, report.line.cans, report.in_training) == (2, 288_000, 0)
    assert report.rules.false_reject_rate == 0.005
    assert names["model"].id in Path("evaluation.html").read_text("utf-8")
    assert canvision_edge.evaluate("side.cvmodel", "photos").in_training == 14


def _with_alpha(pixels):
    return np.dstack([pixels, np.full(pixels.shape[:2], 9, pixels.dtype)])


@pytest.mark.parametrize(
    ("order", "form"),
    [
        ("bgr", lambda a: a),
        ("rgb", lambda a: a[..., ::-1]),
        ("rgb", lambda a: a[..., ::-1].copy()),
        ("bgr", lambda a: a[..., ::-1].copy()[..., ::-1]),
        ("bgr", _with_alpha),
        ("rgb", lambda a: _with_alpha(a[..., ::-1])),
        ("bgr", lambda a: _with_alpha(a)[..., :3]),
        ("bgr", lambda a: a.astype(np.uint16) * 257),
        ("rgb", lambda a: (a[..., ::-1].astype(np.uint16) << 8).astype(">u2")),
        ("bgr", np.asfortranarray),
        ("rgb", lambda a: np.pad(a[::-1, :, ::-1], ((0, 0), (0, 5), (0, 0)))[::-1, :-5]),
    ],
)
def test_colour_arrays_give_the_files_finding(model, photos, bgr, order, form):
    array = form(bgr.copy())
    array.flags.writeable = False
    finding = model.inspect(array, order=order)
    assert finding == model.inspect(photos["dent"])
    assert (finding.verdict, finding.defects[0].kind) == ("reject", "dent")


@pytest.mark.parametrize("form", [np.asarray, np.atleast_3d, _with_alpha, Image.fromarray])
@pytest.mark.parametrize("white", [np.uint8(255), np.uint16(65535)])
def test_grey_needs_no_order(model, bgr, form, white):
    grey = bgr[..., 1].astype(white.dtype) * (white // np.uint8(255))
    assert model.inspect(form(grey)) == model.inspect(bgr[..., [1, 1, 1]], order="bgr")


@pytest.mark.parametrize(("label", "verdict"), [("good", "pass"), ("dent", "reject")])
@pytest.mark.parametrize("suffix", [".JPG", ".png", ".bmp", ".tif", ".webp"])
@pytest.mark.parametrize("zoom", [1, 4])
def test_a_picture_keeps_its_verdict_in_any_file(
    model, photos, tmp_path, label, verdict, suffix, zoom
):
    with Image.open(photos[label]) as photo:
        picture = photo.resize((photo.width * zoom, photo.height * zoom))
    exif = Image.Exif()
    if suffix != ".bmp":
        picture, exif[ExifTags.Base.Orientation] = picture.transpose(Image.Transpose.ROTATE_90), 6
    path = tmp_path / f"Boîte N° 1{suffix}"
    picture.save(path, exif=exif, quality=95, compress_level=0, method=0)
    with Image.open(path) as opened:
        assert model.inspect(str(path)).verdict == model.inspect(opened).verdict == verdict


@pytest.mark.parametrize(
    ("image", "order", "words"),
    [
        (None, "bgr", "cv2.imread"),
        (np.zeros((64, 64, 3), np.uint8), None, 'order="bgr"'),
        (np.zeros((64, 64, 3), np.uint8), "hsv", 'order="rgb"'),
        (np.zeros((64, 64, 3)), "rgb", "float64"),
        (np.zeros((64, 64), int), None, "which value is white"),
        (np.zeros((3, 64, 64), np.uint8), "rgb", "1 to 4 channels"),
        (np.zeros((2, 64, 64, 3), np.uint8), "rgb", "not one image"),
        (np.zeros((0, 64), np.uint8), None, "not one image"),
        (Image.new("F", (64, 64)), None, "8 or 16 bits"),
    ],
)
def test_what_is_no_photo_is_explained(model, image, order, words):
    with pytest.raises(canvision_edge.CanvisionError, match=words):
        model.inspect(image, order=order)


def test_a_blank_frame_is_a_reject_and_no_error(model):
    finding = model.inspect(np.zeros((512, 384), np.uint8))
    assert (finding.verdict, finding.score) == (canvision_edge.Verdict.REJECT, None)


def test_rules_make_a_second_model(model, photos):
    lenient = model.with_rules(zones=[{"box": (0, 0, 384, 512), "limit": 1000}])
    assert [m.inspect(photos["dent"]).verdict for m in (lenient, model)] == ["pass", "reject"]
    assert canvision_edge.evaluate(lenient, photos["dent"].parents[1]).escapes.count == 1


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda model, _: model.with_rules(false_reject_rate=5), "false_reject_rate=5"),
        (lambda _, data: canvision_edge.train(data, seed=-1), "seed=-1"),
        (lambda model, data: canvision_edge.evaluate(model, data, shift_hours=0), "shift_hours"),
        (lambda model, data: canvision_edge.evaluate(model, data, split="dev"), "Choose from: all"),
    ],
)
def test_a_wrong_option_is_named(model, photos, call, words):
    with pytest.raises(canvision_edge.CanvisionError, match=words):
        call(model, photos["good"].parents[1])


def test_threads_share_a_model_and_leave_blas_as_it_was(model, bgr):
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(3) as pool:
        before = threadpool_info()
        findings = set(pool.map(partial(model.inspect, order="bgr"), [bgr] * 12))
        assert (len(findings), threadpool_info()) == (1, before)


def test_each_import_loads_only_what_it_needs(photos, tmp_path):
    script = """
import sys, canvision_edge, canvision_edge.wire
from canvision_edge.cli import main
main(["--help"], standalone_mode=False)
assert "load_model" in dir(canvision_edge) and not hasattr(canvision_edge, "nothing")
assert not {"cv2", "onnxruntime"} & set(sys.modules)
sys.modules.update(dict.fromkeys(["torch", "onnx", "sklearn", "matplotlib"]))
canvision_edge.evaluate(sys.argv[1], sys.argv[2]).save(sys.argv[3])
canvision_edge.train(sys.argv[2])
"""
    command = [
        sys.executable,
        "-c",
        script,
        demo_model("side"),
        photos["good"].parents[1],
        tmp_path,
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.stderr.endswith('pip install ".[train]"\n')
    assert (tmp_path / "evaluation.html").exists()


def test_a_wrong_keyword_is_answered_with_the_right_ones(tmp_path):
    with pytest.raises(canvision_edge.CanvisionError, match=r"rate=600.*cans_per_minute"):
        canvision_edge.evaluate(demo_model("side"), tmp_path, rate=600)
