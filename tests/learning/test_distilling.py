"""The narrow stem is much smaller than the trained one, and gives nearly the same scores."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from canvision_edge.learning import distilling
from canvision_edge.learning.network import Autoencoder, export_encoder
from canvision_edge.learning.pruning import prune
from canvision_edge.learning.stems import build_stem
from canvision_edge.vision.encoder import Encoder
from canvision_edge.vision.features import feature_planes
from tests.learning.checkpoints import mobilenet


def crops(count):
    coarse = torch.randn(count, 3, 6, 6)
    pictures = torch.nn.functional.interpolate(coarse, size=96, mode="bicubic").permute(0, 2, 3, 1)
    return [
        SimpleNamespace(picture=picture, planes=feature_planes(picture))
        for picture in pictures.contiguous().numpy()
    ]


@torch.no_grad()
def codes(network, crop):
    return network.encoder(*(torch.from_numpy(a[None]) for a in (crop.picture, crop.planes)))[0]


def narrowed(wide):
    torch.manual_seed(0)
    narrow = copy.deepcopy(wide)
    distilling.distil(narrow, [crops(12), crops(12)], np.random.default_rng(0))
    return narrow


@pytest.fixture(scope="module")
def networks():
    wide = Autoencoder(build_stem(mobilenet(), torch.empty(0)), 0).eval()
    return wide, narrowed(wide)


def test_the_narrow_stem_is_smaller(networks):
    wide, narrow = (sum(p.numel() for p in n.encoder.stem.parameters()) for n in networks)
    assert narrow < wide / 3


def test_it_follows_the_wide_one_on_unseen_pictures(networks):
    unseen = crops(8)
    expected, got = (torch.stack([codes(n, crop) for crop in unseen]) for n in networks)
    stem = np.s_[..., 64:160]
    assert (got - expected)[stem].square().mean() < 0.01 * expected[stem].var((0, 1, 2)).mean()


def test_its_onnx_file_computes_the_same(networks):
    narrow, [crop] = networks[1], crops(1)
    encoder = Encoder(export_encoder(narrow.encoder, (96, 96)))
    np.testing.assert_allclose(encoder(crop.picture, crop.planes), codes(narrow, crop), atol=1e-3)


def test_the_metric_decides_which_channel_is_kept():
    hidden = torch.randn(500, 3, generator=torch.Generator().manual_seed(0))
    target = hidden[:, :2] * torch.tensor([10.0, 1.0]) + 5
    assert prune(hidden, target, 1, torch.eye(2)).kept == [0]
    kept, weight, bias = prune(hidden, target, 1, torch.diag(torch.tensor([0.01, 1.0])))
    assert kept == [1]
    assert (weight[1].item(), bias[1].item()) == pytest.approx((1, 5), abs=0.01)


@pytest.mark.parametrize("weights", [None, mobilenet()], ids=["untrained", "pretrained"])
def test_the_coarse_features_see_every_fine_place(weights):
    stem = build_stem(weights, torch.empty(0))
    fine = torch.randn(1, stem.units[0], 6, 6, requires_grad=True)
    stem.coarse(fine).square().sum().backward()
    assert fine.grad.abs().sum(1).min() > 0


def test_what_bears_on_the_score_is_followed_most_closely(networks, monkeypatch):
    wide, weighted = networks
    monkeypatch.setattr(distilling, "_ANY_DIRECTION", 1e6)
    monkeypatch.setattr(distilling, "_ANY_PLACE", 1e6)
    plain, unseen = narrowed(wide), crops(30)

    def logits(network):
        return torch.stack([network.labeller(codes(network, crop)[..., :64]) for crop in unseen])

    errors = [(logits(each) - logits(wide)).square().mean() for each in (weighted, plain)]
    assert errors[0] < 0.9 * errors[1]
