"""Small models, trained once on simulated cans in each of the three ways."""

import json
import subprocess
import sys
from dataclasses import replace
from functools import cache

import pytest

from canvision_edge.cli._demo import demo_model
from canvision_edge.datasets import read_dataset
from canvision_edge.simulation.photos import write_photos
from canvision_edge.vision.model import load_model

SMALL_FRAME = (144, 192)


def briefly(recipe):
    return replace(recipe, steps=100, batch=16, crop_px=64, head_views=40, folds=2)


@pytest.fixture(scope="session")
def small_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("side")
    write_photos(folder, "side", good=40, defective=30, seed=1, size=SMALL_FRAME)
    return folder


@pytest.fixture(scope="session")
def trained(small_folder):
    """Gives the model and report for "marks", "whole photos" or "good only"."""
    from canvision_edge.learning.training import Options, train

    @cache
    def fit(mode):
        samples = read_dataset(small_folder).for_training()
        if mode == "whole photos":
            samples = [replace(sample, marks=()) for sample in samples]
        return train(samples, Options(mode == "good only", weights="none"), adjust=briefly)

    return fit


@pytest.fixture(scope="session")
def side_model():
    return load_model(demo_model("side"))


@pytest.fixture
def canvision():
    """Runs the command in a process of its own. ``.lines`` is its output read as JSON lines."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "canvision_edge", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert "Traceback" not in result.stderr
        if "--json" in arguments:
            result.lines = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run
