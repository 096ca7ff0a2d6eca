"""Pretrained weights come from the hub or a file, and the stem is distilled from them."""

import pytest
import torch
from safetensors.torch import save_file

from canvision_edge.core import ModelError
from canvision_edge.learning import stems, weights
from canvision_edge.learning.weights import DEFAULT_WEIGHTS, FALLBACK_WEIGHTS, fetch_weights


def layer(conv, norm, shape):
    """A convolution and its normalisation under timm's names, with random values."""
    fan_in, count = torch.Size(shape[1:]).numel(), shape[0]
    values = torch.ones(count), torch.rand(count), torch.zeros(count), torch.ones(count)
    names = "weight", "bias", "running_mean", "running_var"
    tensors = {f"{norm}.{name}": value for name, value in zip(names, values, strict=True)}
    return {f"{conv}.weight": torch.randn(shape) / fan_in**0.5, **tensors}


def mobilenet():
    torch.manual_seed(0)
    tensors = layer("conv_stem", "bn1", (32, 3, 3, 3))
    tensors |= layer("blocks.0.0.conv_dw", "blocks.0.0.bn1", (32, 1, 3, 3))
    tensors |= layer("blocks.0.0.conv_pw", "blocks.0.0.bn2", (16, 32, 1, 1))
    inputs = 16
    for stage, (repeats, outputs) in enumerate([(2, 24), (3, 32), (4, 64), (3, 96)], 1):
        for index in range(repeats):
            name, hidden = f"blocks.{stage}.{index}", 6 * inputs
            tensors |= layer(f"{name}.conv_pw", f"{name}.bn1", (hidden, inputs, 1, 1))
            tensors |= layer(f"{name}.conv_dw", f"{name}.bn2", (hidden, 1, 3, 3))
            tensors |= layer(f"{name}.conv_pwl", f"{name}.bn3", (outputs, hidden, 1, 1))
            inputs = outputs
    return tensors


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Stands in for the internet: the names in the returned set can be downloaded."""
    files = {DEFAULT_WEIGHTS: mobilenet(), FALLBACK_WEIGHTS: layer("conv1", "bn1", (64, 3, 7, 7))}
    served = set(files)

    def download(name, filename):
        if name not in served:
            raise ConnectionError
        save_file(files[name], tmp_path / filename)
        return str(tmp_path / filename)

    monkeypatch.setattr(weights, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(weights, "hf_hub_download", download)
    return served


def test_the_fallback_is_used_only_if_needed_and_is_announced(hub):
    assert fetch_weights(None)[1:] == (DEFAULT_WEIGHTS, None)
    hub.remove(DEFAULT_WEIGHTS)
    fetched = fetch_weights(None)
    assert FALLBACK_WEIGHTS in fetched.note
    pictures = torch.randn(4, 3, 64, 64)
    assert stems.build_stem(fetched.tensors, pictures)(pictures)[1].shape[2:] == (4, 4)


def test_with_no_internet_a_file_serves(hub, tmp_path):
    hub.clear()
    with pytest.raises(ModelError, match=f"{DEFAULT_WEIGHTS}.*--weights"):
        fetch_weights(None)
    save_file(mobilenet(), tmp_path / "stem.safetensors")
    assert fetch_weights(str(tmp_path / "stem.safetensors")).name == "stem.safetensors"


def test_wrong_files_are_refused(tmp_path):
    path = tmp_path / "stem.safetensors"
    with pytest.raises(ModelError, match="Cannot read"):
        fetch_weights(str(path))
    save_file({"other": torch.ones(1)}, path)
    with pytest.raises(ModelError, match="another network"):
        fetch_weights(str(path))


@torch.no_grad()
def test_the_distilled_stem_is_smaller_and_follows_the_original():
    tensors = mobilenet()
    pictures = torch.nn.functional.interpolate(torch.randn(24, 3, 6, 6), size=96, mode="bicubic")
    stem = stems.build_stem(tensors, pictures[:16])
    original = torch.nn.Sequential(*stems._mobile_blocks(tensors))  # noqa: SLF001
    expected, got = original(pictures[16:]), stem.coarse(stem.fine(pictures[16:]))
    assert (got - expected).square().mean() < 0.5 * expected.var((0, 2, 3)).mean()
    sizes = [sum(p.numel() for p in network.parameters()) for network in (stem, original)]
    assert sizes[0] < sizes[1] / 2
