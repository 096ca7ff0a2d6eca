"""``train`` as a user runs it, with a shorter recipe."""

import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from canvision_edge.cli import main
from canvision_edge.learning import training
from canvision_edge.learning.recipe import Recipe
from canvision_edge.vision.model import load_model


@pytest.fixture
def run(monkeypatch):
    short = Recipe(steps=10, batch=8, head_views=12)
    monkeypatch.setattr(training, "choose_recipe", lambda *_, **__: short)
    return lambda *arguments: CliRunner().invoke(main, ["train", *map(str, arguments)])


def test_it_shows_progress_reports_and_saves(run, small_folder, tmp_path):
    out = tmp_path / "new folder" / "side"
    result = run(small_folder, "--out", out, "--weights", "none", "--false-reject-rate", "1%")
    assert result.exit_code == 0, result.output
    assert "Training: 100%" in result.stderr
    assert "Measured on photos kept out of the fit" in result.stdout
    model = load_model(out)
    assert model.good_scores.false_reject_rate == 0.01
    assert model.kinds == ("dent", "flange", "pinhole", "rust", "scratch")


def test_an_output_that_cannot_be_written_fails_before_training(run, small_folder, tmp_path):
    result = run(small_folder, "--out", tmp_path)
    assert result.exit_code == 1
    assert "is a folder" in result.stderr
    assert "Training" not in result.stderr


def test_the_tool_is_the_same_command(tmp_path):
    tool = Path(__file__).parents[2] / "tools" / "train_export.py"
    command = [sys.executable, tool, tmp_path / "missing", "--out", tmp_path / "model"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("Error:")
    assert "missing" in result.stderr
