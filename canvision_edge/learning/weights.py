"""Fetches the pretrained weights that the stem starts from."""

from pathlib import Path
from typing import NamedTuple

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.torch import load_file

from canvision_edge.core import ModelError
from canvision_edge.learning.stems import Weights

DEFAULT_WEIGHTS = "timm/mobilenetv2_100.ra_in1k"
FALLBACK_WEIGHTS = "timm/resnet18.a1_in1k"
NO_WEIGHTS = "none"

_FILE = "model.safetensors"
_OFFLINE = (
    f"Without internet, fetch {_FILE} from https://huggingface.co/{DEFAULT_WEIGHTS} on another "
    "machine and pass it with --weights."
)
_SHAPES = {"blocks.4.2.conv_pwl.weight": (96, 576, 1, 1), "conv1.weight": (64, 3, 7, 7)}


class Pretrained(NamedTuple):
    """Weights, where they came from, and anything that the user should know about that."""

    tensors: Weights | None
    name: str
    note: str | None = None


def fetch_weights(source: str | None) -> Pretrained:
    """Load a safetensors file, a model on the Hugging Face hub, or else the best to be had."""
    if source == NO_WEIGHTS:
        return Pretrained(None, NO_WEIGHTS)
    if source is not None:
        is_file = Path(source).exists() or source.endswith(".safetensors")
        name = Path(source).name if is_file else source
        return Pretrained(_read(Path(source) if is_file else download(source)), name)
    try:
        return Pretrained(_read(download(DEFAULT_WEIGHTS)), DEFAULT_WEIGHTS)
    except ModelError as error:
        try:
            tensors = _read(download(FALLBACK_WEIGHTS))
        except ModelError:
            raise error from None
    note = f"{DEFAULT_WEIGHTS} cannot be downloaded, so the weaker {FALLBACK_WEIGHTS} is used."
    return Pretrained(tensors, FALLBACK_WEIGHTS, note)


def download(name: str, remedy: str = _OFFLINE) -> Path:
    """The weights of a model on the hub, from the cache if they are there."""
    try:
        cached = try_to_load_from_cache(name, _FILE)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, _FILE))
    except Exception as error:  # the hub's and its HTTP client's errors share no narrower base
        raise ModelError(
            f"Cannot download the pretrained weights {name} ({type(error).__name__}). {remedy}"
        ) from error


def _read(path: Path) -> Weights:
    remedy = f"Pass {_FILE} of {DEFAULT_WEIGHTS} or {FALLBACK_WEIGHTS}."
    try:
        tensors = load_file(path)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"Cannot read the weights {path}: {error}. {remedy}") from error
    if not any(key in tensors and tensors[key].shape == shape for key, shape in _SHAPES.items()):
        raise ModelError(f"The weights {path} are for another network. {remedy}")
    return {name: tensor.float() for name, tensor in tensors.items()}
