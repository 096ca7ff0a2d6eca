"""Pretrained weights come from the hub or a file."""

import pytest
import torch
from safetensors.torch import save_file

from canvision_edge.core import ModelError
from canvision_edge.learning import stems, weights
from canvision_edge.learning.weights import DEFAULT_WEIGHTS, FALLBACK_WEIGHTS, fetch_weights
from tests.learning.checkpoints import layer, mobilenet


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
