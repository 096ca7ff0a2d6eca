"""The autoencoder is a real one, and its ONNX file computes the same."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from canvision_edge.datasets import read_dataset
from canvision_edge.learning.crops import CropSampler
from canvision_edge.learning.network import reconstruction_target, stacked
from canvision_edge.learning.reading import read_material
from canvision_edge.learning.recipe import choose_recipe
from canvision_edge.learning.training import fit_network
from canvision_edge.vision.encoder import Encoder
from canvision_edge.vision.features import feature_planes
from tests.conftest import briefly
from tests.learning.checkpoints import mobilenet

RECIPE = briefly(choose_recipe(30, pretrained=False, located_parts=40))


@pytest.fixture(scope="module")
def material(small_folder):
    torch.set_num_threads(1)
    samples = read_dataset(small_folder).for_training()
    return read_material(samples, None, locate=True, on_photo=lambda: None)


def fit(material, recipe):
    network, twin = fit_network(material, material.photos[::2], recipe, None, 0, lambda: None)
    return SimpleNamespace(network=network, onnx=twin.onnx)


@pytest.fixture(scope="module")
def twin(material):
    return fit(material, RECIPE)


@pytest.fixture(scope="module")
def unseen(material):
    batch = CropSampler(
        material.photos[1::2], material.framing, RECIPE, np.random.default_rng(1)
    ).batch()
    return stacked(batch, "picture", "planes")


@torch.no_grad()
def test_the_decoder_beats_predicting_the_mean(twin, unseen):
    target = reconstruction_target(*unseen)
    error = (twin.network.decoder(twin.network(*unseen)) - target).square().mean()
    assert error < 0.7 * (target - target.mean((0, 1, 2))).square().mean()


def test_the_penalty_makes_the_code_sparser(material, twin, unseen):
    sparser = fit(material, replace(RECIPE, sparsity=5)).network
    assert (sparser(*unseen) > 0).sum() < 0.9 * (twin.network(*unseen) > 0).sum()


@torch.no_grad()
def test_onnx_matches_the_trained_network(material, twin):
    picture = material.photos[1].picture(material.framing)
    planes = feature_planes(picture)
    expected = twin.network.encoder(torch.from_numpy(picture[None]), torch.from_numpy(planes[None]))
    np.testing.assert_allclose(Encoder(twin.onnx)(picture, planes), expected[0], atol=1e-3)


def test_a_pretrained_stem_is_exported_narrow(material):
    recipe = replace(RECIPE, steps=20, batch=8, head_views=8)
    _, twin = fit_network(material, material.photos[::2], recipe, mobilenet(), 0, lambda: None)
    assert len(twin.onnx) < sum(tensor.nbytes for tensor in mobilenet().values()) / 2


@pytest.mark.parametrize(
    ("defective", "located_parts", "tuned"),
    [(5, 0, True), (0, 100, True), (0, 7, False), (0, 0, False)],
)
def test_the_stem_is_tuned_only_on_defects_or_many_located_cans(defective, located_parts, tuned):
    recipe = choose_recipe(defective, pretrained=True, located_parts=located_parts)
    assert (recipe.frozen_blocks < 13) is tuned
