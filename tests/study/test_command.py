"""``study`` as a user runs it."""

import importlib.util
import json
import shutil
from dataclasses import replace

import pytest
from PIL import Image

from canvision_edge.core import DatasetError
from canvision_edge.core.progress import quietly
from canvision_edge.datasets import read_dataset
from canvision_edge.study.sides import read_sides
from canvision_edge.vision.model import load_model, save_model


def results_in(folder):
    return json.loads((folder / "results.json").read_text())


@pytest.fixture
def earlier(study, tmp_path):
    return shutil.copytree(study, tmp_path / "earlier")


def test_it_runs_every_method_and_says_what_was_shortened(study):
    results, tables = results_in(study), (study / "study.md").read_text(encoding="utf-8")
    photos = results["photos"]["results"]
    assert list(photos) == ["intensity", "gradient", "binary", "hog", "haar", "gabor", "hog+haar"]
    assert {len(methods) for methods in photos.values()} == {5}
    methods = ["Autoencoder + GP", "HOG-SVM", "Haar-SVM", "VGG-16", "Default model"]
    assert list(results["patches"]) == methods
    assert "over 2 random 75/25 splits by part. The paper has 100." in tables
    assert "own split: 15 good and 20 defective photos for training, and 5 good and 10" in tables
    assert "From narrow.safetensors" in tables
    for name in "Autoencoder + GP", "HOG-SVM", "Haar-SVM":
        row = results["patches"][name]
        assert row["patches"][0] > 0.7
        assert row["hit_rate"] > row["chance_hit_rate"] > 0
        assert f"| {row['patches'][0]:.3f} " in tables
    for name in "photos.png", "patches.png":
        with Image.open(study / name) as plot:
            assert len(plot.getcolors()) > 5


def test_one_stage_runs_again_and_the_rest_is_kept(invoke, data, study, earlier):
    model = study / "default.cvmodel"
    result = invoke("study", data, "--out", earlier, "--only", "default", "--model", model)
    assert f"Model {load_model(model).id}, trained beforehand" in result.stdout
    before, after = results_in(study), results_in(earlier)
    before["patches"]["Default model"]["ran"] = after["patches"]["Default model"]["ran"]
    assert after == before


def test_one_mixture_gives_what_it_gave_among_the_others(invoke, data, study, tmp_path):
    options = "--only=photos", "--splits=2", "--representation=HOG+Haar"
    invoke("study", data, "--out", tmp_path, *options)
    expected = results_in(study)["photos"]["results"]["hog+haar"]
    assert results_in(tmp_path)["photos"]["results"] == {"hog+haar": expected}


def test_another_studys_folder_is_not_mixed_in(invoke, data, study, earlier):
    result = invoke("study", data, "--out", earlier, "--seed", 1)
    assert result.exit_code == 78
    assert "other photos, labels or seed" in result.stderr
    assert results_in(earlier) == results_in(study)


def test_a_model_that_saw_test_photos_or_is_no_default_is_refused(invoke, data, study, tmp_path):
    test = read_sides(read_dataset(data).samples, 0, quietly).test
    leaky = replace(load_model(study / "default.cvmodel"), photos=frozenset([test[0].fingerprint]))
    save_model(leaky, tmp_path / "leaky")
    for model, words in (tmp_path / "leaky", "1 of the test"), (study / "paper.cvmodel", "preset"):
        result = invoke("study", data, "--out", tmp_path, "--model", model)
        assert result.exit_code == 1
        assert words in result.stderr


def test_unusable_vgg_weights_are_reported_and_spoil_nothing_else(invoke, data, earlier):
    (earlier / "bad.safetensors").write_bytes(b"not weights")
    options = "--only=vgg", "--vgg-weights", earlier / "bad.safetensors"
    result = invoke("study", data, "--out", earlier, *options)
    assert "## Not run\n\n- VGG-16: Cannot read" in result.stdout
    assert len(results_in(earlier)["patches"]) == 4


def test_photos_with_no_marks_and_no_split_get_the_first_experiment(invoke, data, tmp_path):
    plain = tmp_path / "plain"
    shutil.copytree(data / "train", plain, ignore=shutil.ignore_patterns("*_mask.png"))
    result = invoke("study", plain, "--out", tmp_path / "out", "--splits=1", "--representation=hog")
    assert result.exit_code == 0
    assert "15 good and 20 defective photos" in result.stdout
    assert result.stdout.count("Localisation needs marked defects") == 5


def test_good_photos_alone_are_refused(invoke, data, tmp_path):
    shutil.copytree(data / "train" / "good", tmp_path / "data" / "good")
    result = invoke("study", tmp_path / "data", "--out", tmp_path / "out")
    assert result.exit_code == 1
    assert "defective photos of at least 2" in result.stderr


def test_a_part_that_a_declared_split_divides_is_only_tested(data):
    samples = list(read_dataset(data).samples)
    tested = next(sample for sample in samples if sample.split == "test")
    samples[-1] = replace(samples[-1], part=tested.part)
    assert samples[-1].split == "train"
    assert samples[-1] in [photo.sample for photo in read_sides(samples, 0, quietly).test]


def test_without_the_extra_it_says_what_to_install(invoke, tmp_path, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: name != "sklearn" and find(name))
    result = invoke("study", tmp_path, "--out", tmp_path)
    assert result.exit_code == 1
    assert 'pip install ".[study]"' in result.stderr


def test_results_are_kept_out_of_the_photos(invoke, data):
    result = invoke("study", data, "--out", data / "results")
    assert result.exit_code == 2
    assert "read as photos" in result.stderr
    assert not (data / "results").exists()


def test_too_few_photos_for_the_training_side_are_explained(data):
    tested = [sample for sample in read_dataset(data).samples if sample.split == "test"]
    with pytest.raises(DatasetError, match=r"tests on \d of the 15 photos.*needs 6 good"):
        read_sides([replace(sample, split=None) for sample in tested], 0, quietly)
