"""Training learns from whatever labels there are, and says what it knows and what it does not."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from canvision_edge.core import DatasetError
from canvision_edge.datasets import Label, read_dataset
from canvision_edge.learning.evaluation import evaluate
from canvision_edge.learning.folds import make_folds
from canvision_edge.learning.framing import VISIBLE_PX, fit_framing
from canvision_edge.learning.reading import read_material
from canvision_edge.learning.suspects import find_suspects
from canvision_edge.learning.training import Options, train
from canvision_edge.learning.twin import Trial
from canvision_edge.simulation.cans import Can, render
from canvision_edge.simulation.photos import write_photos
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.drawing import save_picture
from canvision_edge.vision.guard import Measures
from canvision_edge.vision.inspector import Inspector
from canvision_edge.vision.preprocess import preprocess
from tests.conftest import SMALL_FRAME, briefly


@pytest.fixture(scope="module")
def new_cans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new")
    write_photos(folder, "side", good=60, defective=40, seed=2, size=SMALL_FRAME)
    return read_dataset(folder).samples


def judged(model, samples):
    inspector = Inspector(model)
    return evaluate([(sample, inspector.inspect(read_image(sample.path))) for sample in samples])


def text(report):
    return "\n".join(line for lines in report.values() for line in lines)


@pytest.mark.parametrize("mode", ["marks", "whole photos", "good only"])
def test_every_mode_finds_and_boxes_defects_in_new_cans(trained, new_cans, mode):
    outcome = judged(trained(mode)[0], new_cans)
    assert outcome.auroc > 0.75
    assert outcome.hit_rate > 0.75
    assert outcome.false_rejects <= 6


def test_the_report_counts_unseen_photos_and_admits_the_limit_is_unproven(trained):
    model, report = trained("marks")
    for words in "40 good photos of 40 parts", "of 30 defective photos", "unproven", "at most":
        assert words in text(report)
    assert not Inspector(model).limit_proven


def test_without_defects_the_report_says_detection_was_not_measured(trained):
    model, report = trained("good only")
    assert "Detection and escapes" in report["Not measured"][-1]
    assert "AUROC" not in text(report)
    assert model.kinds == ()


def hastily(recipe):
    return replace(briefly(recipe), steps=10, head_views=12)


def test_a_seed_repeats_training_and_enough_parts_prove_the_limit(small_folder):
    samples = read_dataset(small_folder).for_training()
    first, again, other = (
        train(samples, Options(True, 0.15, seed, "none"), adjust=hastily) for seed in (1, 1, 2)
    )
    assert first[0].id == again[0].id != other[0].id
    assert Inspector(first[0]).limit_proven
    assert "unproven" not in text(first[1])


def test_bad_teachers_are_named_and_do_not_raise_the_limit(small_folder, tmp_path, new_cans):
    good = shutil.copytree(small_folder / "good", tmp_path / "good")
    rusty = max(
        (sample for sample in new_cans if sample.kind == "rust"),
        key=lambda sample: sum(mark.shape.sum() for mark in sample.marks),
    )
    shutil.copy(rusty.path, good / "rusty-0.jpg")
    (good / "cut-0.jpg").write_bytes(rusty.path.read_bytes()[:2000])
    model, report = train(
        read_dataset(tmp_path).for_training(), Options(weights="none"), adjust=briefly
    )
    left_out = text(report)
    assert "rusty-0.jpg is labelled good" in left_out
    assert "cut-0.jpg" in left_out
    assert judged(model, [rusty]).escapes == 0


@pytest.mark.parametrize("level", [1, 0.05], ids=["empty belt", "black"])
def test_many_blind_photos_do_not_teach_the_model_to_pass_them(small_folder, tmp_path, level):
    (tmp_path / "good").mkdir()
    for path in sorted((small_folder / "good").iterdir())[:12]:
        shutil.copy(path, tmp_path / "good")
    belts = (render(None, "side", np.random.default_rng(s), size=SMALL_FRAME) for s in range(5))
    *taught, new = (np.uint8(belt.image * level) for belt in belts)
    for index, image in enumerate(taught):
        save_picture(tmp_path / "good" / f"blind{index}-0.png", image)
    model, report = train(read_dataset(tmp_path).samples, Options(weights="none"), adjust=hastily)
    assert sum("blind" in line for line in report["Left out"]) == 4
    assert Inspector(model).inspect(new).verdict == "reject"


def test_many_shots_of_one_bad_can_do_not_vouch_for_each_other(small_folder, trained):
    samples = [s for s in read_dataset(small_folder).samples if s.label is Label.GOOD]
    samples[:6] = [replace(sample, part="bad") for sample in samples[:6]]
    photos = read_material(samples, None, locate=True, on_photo=lambda: None).photos
    guard = trained("good only")[0].guard
    evidence = [8.0] * 6 + np.linspace(1.8, 2.2, 34).tolist()
    trials = [Trial(*pair, Measures(*guard.good)) for pair in zip(photos, evidence, strict=True)]
    assert [p for p, s in find_suspects(trials, guard).items() if s.left_out] == photos[:6]


def test_too_few_good_photos(small_folder):
    samples = [s for s in read_dataset(small_folder).samples if s.label is Label.GOOD][:5]
    with pytest.raises(DatasetError, match=r"needs 6 good photos.*found 5"):
        train(samples, Options(weights="none"))


def test_folds_keep_parts_together_and_share_out_the_good_ones(small_folder):
    samples = read_dataset(small_folder).samples
    samples = [replace(sample, part=str(index // 4)) for index, sample in enumerate(samples)]
    photos = read_material(samples, None, locate=True, on_photo=lambda: None).photos
    folds = make_folds(photos, 3, np.random.default_rng(0))
    assert sum(map(len, folds)) == 70
    assert sum(len({photo.sample.part for photo in fold}) for fold in folds) == 18
    assert min(sum(photo.good for photo in fold) for fold in folds) >= 10


@pytest.fixture(scope="module")
def frames():
    return [render(Can(), "top", np.random.default_rng(s), size=(728, 544)).image for s in range(8)]


def test_the_can_is_located(frames):
    framing = fit_framing(frames, (728, 544), None)
    corners = [preprocess(np.roll(frames[0], by, axis=1), framing).corner for by in (0, 60)]
    assert np.subtract(*corners) / framing.scale == pytest.approx([-60, 0], abs=5)


def test_the_next_can_is_never_judged_instead():
    cans = [
        render(Can(), "side", np.random.default_rng(s), size=(720, 240)).image for s in range(8)
    ]
    framing = fit_framing(cans, (720, 240), None)
    crowded = np.roll(cans[0], 150, axis=1)  # a good can beside the place of one that is hidden
    left = preprocess(crowded, framing).corner[0]
    assert abs(left - framing.home[0]) <= framing.window[0] / 2 + 8


def test_a_part_that_fills_the_frame_is_scored_whole():
    texture = np.random.default_rng(0).integers(90, 140, (8, 300, 200, 3), np.uint8)
    framing = fit_framing(list(texture), (200, 300), None)
    assert framing.locator is None
    assert framing.cells.all()


def test_the_working_size_keeps_the_smallest_defect(frames):
    usual, fine = (fit_framing(frames, (1456, 1088), length) for length in (None, 6))
    assert usual.scale < 0.35
    assert 6 * fine.scale == pytest.approx(VISIBLE_PX, rel=0.05)
