"""``evaluate`` as a user runs it."""

import json
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from canvision_edge.cli import main
from canvision_edge.cli._demo import demo_model
from canvision_edge.datasets import read_dataset
from canvision_edge.simulation.photos import write_photos
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.fingerprint import fingerprint
from canvision_edge.vision.model import save_model


class Page(HTMLParser):
    def __init__(self, path="evaluation.html"):
        super().__init__()
        self.tags, self.links, self.words = [], [], []
        self.feed(Path(path).read_text("utf-8"))
        self.text = " ".join(self.words)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in {"href", "src"}]

    def handle_data(self, data):
        self.words += data.split()


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    write_photos(folder, "side", good=4, defective=2, seed=7)
    return folder


@pytest.fixture(autouse=True)
def data(originals, tmp_path, monkeypatch):
    """Four good photos, a dent and one other defect, all of which the demo's model gets right."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(originals, Path("data"))


def run(*arguments, folder="data"):
    command = ["evaluate", folder, "--model", demo_model("side"), *arguments]
    return CliRunner().invoke(main, list(map(str, command)), catch_exceptions=False)


def report(*arguments):
    return json.loads(run("--json", *arguments).stdout)


def warned(found, words):
    (warning,) = (warning for warning in found["warnings"] if words in warning)
    return warning


def test_mistakes_are_counted_scaled_to_a_shift_and_shown(data):
    min(data.glob("good/*")).rename(data / "dent/escape.jpg")
    next(data.glob("dent/*-side.jpg")).rename(data / "good/wronged.jpg")
    result = run("--rate", 100, "--shift-hours", 10, "--defective-share", "1%")
    found, page = json.loads(Path("evaluation.json").read_bytes()), Page()

    assert result.exit_code == 0
    assert "1 of 4: 25% (95% interval 0.63% to 81%)" in result.stdout
    assert (found["false_rejects"]["rate"], found["escapes"]["rate"]) == (0.25, 0.5)
    assert found["false_rejects_per_shift"]["expected"] == 59_400 / 4
    assert found["escapes_per_shift"]["expected"] == 600 / 2
    assert found["kinds"]["dent"]["escapes"]["rate"] == 1
    for words in "14,850 of 59,400 good cans", "dent/escape.jpg", "good/wronged.jpg", "misses":
        assert words in page.text
    assert (page.tags.count("polyline"), page.tags.count("image")) == (2, 5)
    assert all(link.startswith("data:") for link in page.links)


def test_each_photo_gets_the_finding_of_inspect_under_the_same_rules(data):
    options = "--json", "--false-reject-rate", "5%"
    lines = CliRunner().invoke(
        main, ["inspect", "--model", str(demo_model("side")), *options, "data"]
    )
    keys = "image", "verdict", "score", "defects"
    assert [[photo[key] for key in keys] for photo in report(*options)["photos"]] == [
        [line[key] for key in keys] for line in map(json.loads, lines.stdout.splitlines())
    ]


def test_training_photos_are_named_and_can_be_left_out(data, side_model):
    photo = min(data.glob("good/*"))
    save_model(replace(side_model, photos=frozenset({fingerprint(read_image(photo))})), Path("m"))
    photo.rename(data / "good/renamed.jpg")
    found = report("--model", "m")
    assert "renamed.jpg" in warned(found, "trained on 1 of these 6")
    assert "trained on 1 of these 6" in Page().text
    found = report("--model", "m", "--unseen-only")
    assert (found["figures"]["good"], found["in_training"], found["warnings"]) == (3, 0, [])


def test_a_model_without_a_record_of_its_photos_is_not_vouched_for(side_model):
    save_model(replace(side_model, photos=frozenset()), Path("m"))
    assert report("--model", "m")["in_training"] is None
    assert "does not record" in Page().text
    assert "None of these photos" not in Page().text


@pytest.mark.parametrize("split", ["test", "val"])
def test_the_declared_split_is_used(data, split):
    (data / split).mkdir()
    (data / "dent").rename(data / split / "dent")
    assert [(r["split"], len(r["photos"])) for r in (report(), report("--split", "all"))] == [
        (split, 1),
        ("all", 6),
    ]
    assert f"Choose from: {split}, all" in run("--split", "train").stderr


def test_a_can_in_two_splits_is_named(data):
    shutil.copytree(data / "good", data / "test/good")
    assert "4 of its photos" in warned(report(), "recur")


def test_without_defects_detection_is_not_measured():
    result = run("--json", folder="data/good")
    found = json.loads(result.stdout)
    assert (found["escapes"], found["figures"]["auroc"]) == (None, None)
    assert "Detection was not measured" in result.stderr
    assert "polyline" not in Page().tags


def test_a_cut_off_file_is_not_scored_but_a_blank_photo_is_a_reject(data):
    (data / "dent/cut.jpg").write_bytes(min(data.glob("good/*")).read_bytes()[:5000])
    Image.new("RGB", (384, 512)).save(data / "good/blank.png")
    found = report()
    assert (found["escapes"]["photos"], found["false_rejects"]["count"]) == (2, 1)
    assert found["figures"]["auroc"] == 0.8
    assert "blank.png" in warned(found, "could not judge")
    assert "cut.jpg: the file is cut off" in Page().text


def test_a_rejected_photo_with_empty_labels_is_named(data):
    (data / "images").mkdir()
    next(data.glob("dent/*.jpg")).rename(data / "images/lost.jpg")
    (data / "images/lost.txt").touch()
    assert "rejects 1 of them: lost.jpg" in warned(report(), "Empty labels")


@pytest.mark.parametrize("name", ['<script>"é" & {{ 1 }}', "caf\udce9"])
def test_names_stay_text(data, name):
    folder = (data / "dent").rename(data / name)
    min(data.glob("good/*")).rename(folder / f"{name}.jpg")
    assert name in report()["kinds"]
    assert run().exit_code == 0
    assert "script" not in Page().tags
    assert f"{name}/{name}.jpg".replace("\udce9", "?") in Page().text


def test_a_report_among_the_photos_is_no_label_file_and_replaces_none(data):
    assert [run("--out", "data").exit_code for _ in range(2)] == [0, 0]
    assert read_dataset(data).problems == ()
    (data / "result.json").write_text("{}")
    assert "no earlier report" in run("--out", "data/result.html").stderr
    assert (data / "result.json").read_text() == "{}"


@pytest.mark.parametrize(
    ("folder", "arguments", "words"),
    [
        ("data", ["--rate", "0"], "greater than 0"),
        ("data", ["--shift-hours", "nan"], "finite"),
        ("data", ["--defective-share", "2"], "less than 1"),
        ("data", ["--out", f"{__file__}/report.html"], "Cannot write"),
        ("nowhere", [], "nowhere"),
    ],
)
def test_wrong_options_are_named(folder, arguments, words):
    result = run(*arguments, folder=folder)
    assert result.exit_code != 0
    assert words in result.stderr
    assert not Path("evaluation.html").exists()


def test_photos_without_labels_are_refused(data):
    (data / "good").rename("monday")
    assert "No photo has a label" in run(folder="monday").stderr


def test_a_kind_named_like_a_row_of_the_summary_keeps_its_own(data):
    (data / "dent").rename(data / "escapes")
    kind, shift = (row for row in run().stdout.splitlines() if row.startswith("  escapes"))
    assert "0 of 1" in kind
    assert "0 (0 to" in shift


def test_the_one_wrong_assumption_is_named():
    result = run("--rate", 600, "--shift-hours", 0)
    assert "Invalid value for --shift-hours: '0': should be greater than 0." in result.stderr


def test_a_file_in_place_of_the_reports_folder_is_named():
    Path("notes").touch()
    assert "notes is not a folder" in run("--out", "notes/report.html").stderr
