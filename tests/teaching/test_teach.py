"""``teach`` makes new products and corrections, on simulated cans."""

import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from canvision_edge.cli._demo import demo_model
from canvision_edge.core import DatasetError, ModelError
from canvision_edge.datasets import Label, Mark, Sample, read_dataset
from canvision_edge.simulation.photos import write_photos
from canvision_edge.teaching import correction
from canvision_edge.teaching.correction import correct_model
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.inspector import Inspector
from canvision_edge.vision.model import load_model, save_model


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cans")
    write_photos(folder, "side", good=40, defective=15, seed=7)
    return folder


@pytest.fixture(scope="module")
def samples(folder):
    return read_dataset(folder).samples


@pytest.fixture(scope="module")
def good(samples):
    return [sample for sample in samples if sample.label is Label.GOOD]


def inspect(model, samples):
    inspector = Inspector(model)
    return [inspector.inspect(read_image(sample.path)) for sample in samples]


def rejects(model, samples):
    return sum(finding.reason is not None for finding in inspect(model, samples))


def stamped(sample, folder, darkness, label=Label.GOOD):
    """The photo with a cross stamped on the can."""
    image = read_image(sample.path)
    cross = cv2.drawMarker(np.zeros_like(image), (190, 250), (1, 1, 1), cv2.MARKER_CROSS, 22, 3)
    path = folder / f"stamped-{sample.path.stem}.png"
    cv2.imwrite(str(path), np.uint8(image * (1 - darkness * cross)))
    marks = () if label is Label.GOOD else (Mark("stamp", (178, 238, 24, 24)),)
    return Sample(path, label, path.stem, marks)


def test_a_new_product_is_taught_without_pytorch(tmp_path, samples, good):
    (tmp_path / "good").mkdir()
    for sample in good[:25]:
        shutil.copy(sample.path, tmp_path / "good")
    blocked = "import sys; sys.modules['torch'] = None; from canvision_edge.cli import main; main()"
    out = tmp_path / "new.cvmodel"
    arguments = ["teach", "product", tmp_path, "--from", demo_model("top"), "--out", out, "--json"]
    result = subprocess.run(
        [sys.executable, "-c", blocked, *arguments], capture_output=True, text=True, check=True
    )
    model = load_model(out)
    assert model.id in result.stdout
    assert not result.stderr
    assert model.onnx == load_model(demo_model("top")).onnx
    assert rejects(model, good[25:]) <= 3
    assert rejects(model, [s for s in samples if s.kind in {"rust", "dent"}]) >= 4
    assert Inspector(model).inspect(np.zeros((512, 384, 3), np.uint8)).verdict == "reject"


def test_a_reject_marked_good_passes(tmp_path, side_model, good):
    stamps = [stamped(sample, tmp_path, 0.35) for sample in good[:4]]
    assert rejects(side_model, stamps) >= 2
    model, report = correct_model(side_model, stamps)
    assert rejects(model, stamps) == 0
    assert "Still wrong" not in report


def test_a_gross_defect_marked_good_does_not_blind_the_model(tmp_path, side_model, samples, good):
    stamps = [stamped(sample, tmp_path, 0.6) for sample in good[:3]]
    model, report = correct_model(side_model, stamps)
    assert len(report.get("Still wrong", ())) == rejects(model, stamps)
    defective = [sample for sample in samples if sample.marks]
    assert rejects(model, defective) >= rejects(side_model, defective) - 2


def test_a_missed_defect_is_learnt_by_name_and_kept(tmp_path, side_model, good):
    faint = [stamped(sample, tmp_path, 0.1, Label.DEFECTIVE) for sample in good[:8]]
    found = inspect(side_model, faint)
    missed = [sample for sample, f in zip(faint, found, strict=True) if f.reason is None][:3]
    assert missed
    save_model(correct_model(side_model, missed + good[8:24])[0], tmp_path / "a.cvmodel")
    model = load_model(tmp_path / "a.cvmodel")
    assert {finding.defects[0].kind for finding in inspect(model, missed)} == {"stamp"}
    assert rejects(model, good[24:]) <= 3
    later, _ = correct_model(model, [stamped(good[30], tmp_path, 0.6)])
    assert rejects(later, missed) == len(missed)


def test_photos_that_are_right_already_change_nothing(side_model, good):
    right = [s for s, f in zip(good, inspect(side_model, good[:5]), strict=False) if not f.reason]
    assert correct_model(side_model, right)[0] is side_model


def test_a_blind_frame_cannot_be_taught_as_good(tmp_path, side_model):
    cv2.imwrite(str(path := tmp_path / "black.png"), np.zeros((512, 384, 3), np.uint8))
    model, report = correct_model(side_model, [Sample(path, Label.GOOD, "black")])
    assert model is side_model
    assert "black.png cannot be judged" in report["Still wrong"][0]


def test_a_corrected_limit_is_no_longer_proved(tmp_path, side_model, good):
    scores = side_model.good_scores
    proved = scores.model_copy(update={"parts": scores.photos, "false_reject_rate": 0.02})
    assert proved.proves(0.02)
    stamp = stamped(good[0], tmp_path, 0.6)
    model, _ = correct_model(replace(side_model, good_scores=proved), [stamp])
    assert not Inspector(model).limit_proven


def test_refusals_name_the_remedy(tmp_path, side_model, good, monkeypatch):
    with pytest.raises(ModelError, match="cannot be taught"):
        correct_model(replace(side_model, anchors=None), good)
    monkeypatch.setattr(correction, "MOST_POINTS", len(side_model.head.inducing))
    with pytest.raises(ModelError, match="canvision-edge train"):
        correct_model(side_model, [stamped(good[0], tmp_path, 0.1, Label.DEFECTIVE)])


def test_a_defect_whose_box_was_lost_is_not_taught_as_good(side_model, samples, good):
    defective = next(sample for sample in samples if sample.kind == "scratch")
    lost = replace(defective, label=Label.GOOD, marks=(), kind=None, presumed_good=True)
    model, report = correct_model(side_model, [lost, good[0]])
    assert rejects(model, [lost]) == 1
    assert f"{lost.path} is rejected, and good only because" in report["Left out"][0]
    with pytest.raises(DatasetError, match="folder named good"):
        correct_model(side_model, [lost])


def test_a_cut_off_photo_is_named_and_the_rest_are_taught(tmp_path, side_model, good):
    (cut := tmp_path / "cut.jpg").write_bytes(good[0].path.read_bytes()[:9000])
    _, report = correct_model(side_model, [Sample(cut, Label.GOOD, "cut"), good[1]])
    assert "of 1 photos" in report["Corrected"][0]
    assert "cut.jpg: the file is cut off" in report["Left out"][0]


def test_a_kind_that_is_not_text_is_refused(side_model, good):
    marks = (Mark("d\udce9faut", (178, 238, 24, 24)),)
    with pytest.raises(DatasetError, match="not valid text"):
        correct_model(side_model, [replace(good[0], label=Label.DEFECTIVE, marks=marks)])


def test_photos_kept_for_testing_are_accounted_for(canvision, tmp_path, good):
    def teach_with(split, sample):
        (folder := tmp_path / "data" / split / "good").mkdir(parents=True)
        shutil.copy(sample.path, folder)
        options = "--from", demo_model("side"), "--out", tmp_path / "new.cvmodel"
        return canvision("teach", "correct", tmp_path / "data", *options)

    assert "Every labelled photo is in the test split" in teach_with("test", good[0]).stderr
    assert "Not used\n  1 photos" in teach_with("train", good[1]).stdout
