"""``inspect`` as a user runs it."""

import subprocess
import sys

import cv2
import pytest

from canvision_edge.cli._demo import demo_model
from canvision_edge.simulation.photos import write_photos

MODEL = ("--model", demo_model("side"))


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    write_photos(folder, "side", good=1, defective=1, seed=7)
    return next(folder.glob("good/*.jpg")), next(folder.glob("dent/*.jpg"))


def test_json_has_a_line_for_every_image_even_unreadable_ones(canvision, photos, tmp_path):
    cut = tmp_path / "cut.jpg"
    cut.write_bytes(photos[0].read_bytes()[:5000])
    given = [str(photos[0]), str(cut), "./no such" + "x" * 300, str(photos[1])]
    result = canvision("inspect", *MODEL, "--json", *given)
    assert result.returncode == 1
    assert [line["image"] for line in result.lines] == given
    assert [line["reason"] for line in result.lines] == [None, "bad_image", "bad_image", "defect"]
    assert [line["verdict"] for line in result.lines] == ["pass", "reject", "reject", "reject"]
    good, unread, _, dented = result.lines
    assert good["score"] < 1 < dented["score"] == dented["defects"][0]["score"]
    assert (good["defects"], unread["score"]) == ([], None)
    assert dented["defects"][0]["kind"] == "dent"
    assert dented["elapsed_ms"] > 0


def test_the_table_and_pictures_of_a_folder(canvision, photos, tmp_path):
    result = canvision("inspect", *MODEL, "--save", tmp_path, photos[0].parents[1], photos[1])
    assert result.returncode == 0
    assert "1 passed and 2 rejected" in result.stdout
    assert len(list(tmp_path.iterdir())) == 3
    drawn = cv2.imread(str(next(tmp_path.glob("dent-*"))))
    assert cv2.absdiff(drawn, cv2.imread(str(photos[1])))[40:].max() > 100


def test_a_failed_save_costs_no_line(canvision, photos):
    result = canvision("inspect", *MODEL, "--json", "--save", photos[0] / "below a file", *photos)
    assert (result.returncode, len(result.lines)) == (1, 2)
    assert "Cannot write" in result.stderr


def test_rules_apply_without_training(canvision, photos):
    result = canvision("inspect", *MODEL, "--json", "--zone", 0, 0, 384, 512, 1000, photos[1])
    assert result.lines[0]["verdict"] == "pass"


def test_a_rate_may_be_a_percentage(canvision, photos):
    def score(rate):
        arguments = "--json", "--false-reject-rate", rate, photos[1]
        return canvision("inspect", *MODEL, *arguments).lines[0]["score"]

    assert score("5%") == score("0.05") > score("0.25%")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["--false-reject-rate", "0.25"], "0.25%"), (["--model", __file__], "test_inspect.py")],
)
def test_mistakes_are_named(canvision, photos, arguments, words):
    result = canvision("inspect", *MODEL, *arguments, photos[0])
    assert result.returncode != 0
    assert words in result.stderr


def test_the_plain_install_needs_no_training_package_and_no_camera(photos):
    script = (
        "import sys; from canvision_edge.cli import main;"
        "sys.modules.update(dict.fromkeys(['torch', 'onnx', 'sklearn', 'picamera2'])); main()"
    )

    def run(*arguments):
        command = [sys.executable, "-c", script, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert run("inspect", *MODEL, photos[0]).returncode == 0
    assert ".[train]" in run("train", photos[0].parents[1], "--out", "unused").stderr
