"""A small simulated data set with its own split, and one study of it."""

import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import save_file

from canvision_edge.cli import main
from canvision_edge.learning import training
from canvision_edge.learning.recipe import Recipe
from canvision_edge.simulation.photos import write_photos
from canvision_edge.study import laplace, patches

FRAME = (144, 192)


@pytest.fixture(scope="session")
def invoke():
    """Runs a command in this process, with fewer patches and a short default recipe."""

    def run(*arguments):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(laplace, "MOST_POINTS", 120)
            patch.setattr(patches, "MOST_SOUND", 300)
            short = Recipe(steps=5, batch=4, crop_px=64, head_views=8, folds=0)
            patch.setattr(training, "choose_recipe", lambda *_, **__: short)
            patch.setattr(training, "fetch_weights", lambda _, f=training.fetch_weights: f("none"))
            return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("cans")
    write_photos(root / "train", "side", good=15, defective=20, seed=1, size=FRAME)
    write_photos(root / "test", "side", good=5, defective=10, seed=2, size=FRAME)
    return root


@pytest.fixture(scope="session")
def narrow_vgg(tmp_path_factory):
    """Random weights in VGG-16's layout, with 8 channels."""
    generator, tensors = torch.Generator().manual_seed(0), {}
    for index in 0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28:
        weight = torch.randn(8, 8 if index else 3, 3, 3, generator=generator) / 5
        tensors |= {f"features.{index}.weight": weight, f"features.{index}.bias": torch.zeros(8)}
    path = tmp_path_factory.mktemp("vgg") / "narrow.safetensors"
    save_file(tensors, path)
    return path


@pytest.fixture(scope="session")
def study(invoke, data, narrow_vgg, tmp_path_factory):
    """The folder that the whole study wrote."""
    out = tmp_path_factory.mktemp("study")
    result = invoke("study", data, "--out", out, "--splits", 2, "--vgg-weights", narrow_vgg)
    assert result.exit_code == 0, result.output
    return out
