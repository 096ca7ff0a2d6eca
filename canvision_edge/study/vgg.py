"""VGG-16, pretrained on ImageNet and fine-tuned on 32×32 patches with a softmax."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from canvision_edge.core import ModelError
from canvision_edge.learning.weights import download
from canvision_edge.study.splits import Examples, Scorer
from canvision_edge.vision.arrays import PATCH_PX, Floats

WEIGHTS = "timm/vgg16.tv_in1k"
EPOCHS = 3

_FILE = "model.safetensors"
_BLOCKS = (2, 2, 3, 3, 3)  # convolutions in each
_FROZEN_LAYERS = 24  # the first four blocks
_BATCH = 64
_RATES = (5e-5, 1e-3)  # for the fifth block, and for the new softmax
_REMEDY = (
    f"Fetch {_FILE} from https://huggingface.co/{WEIGHTS} on another machine and pass it with "
    "--vgg-weights."
)


def load_vgg(source: str) -> nn.Sequential:
    """The convolutional part, from a safetensors file or a name on the Hugging Face hub."""
    is_file = Path(source).exists() or source.endswith(".safetensors")
    network = nn.Sequential()
    try:
        with safe_open(source if is_file else download(source, _REMEDY), "pt") as file:
            for count in _BLOCKS:
                for _ in range(count):
                    name = f"features.{len(network)}"
                    state = {key: file.get_tensor(f"{name}.{key}") for key in ("weight", "bias")}
                    outputs, inputs = state["weight"].shape[:2]
                    conv = nn.Conv2d(inputs, outputs, 3, padding=1)
                    conv.load_state_dict(state)
                    network.extend([conv, nn.ReLU(inplace=True)])
                network.append(nn.MaxPool2d(2))
        network(torch.zeros(1, 3, PATCH_PX, PATCH_PX))  # fails if the layers do not fit together
    except (OSError, RuntimeError, SafetensorError, ValueError) as error:
        raise ModelError(f"Cannot read {source} as VGG-16's weights: {error}. {_REMEDY}") from error
    return network


def fit_vgg(
    network: nn.Sequential, examples: Examples, seed: int, on_epoch: Callable[[], None]
) -> Scorer:
    """Fine-tune the fifth block, and a softmax in place of the dense layers.

    Rows are standardised patches, as planes of blue, green and red. Frozen blocks see each once.
    """
    torch.set_num_threads(1)
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    frozen, block = network[:_FROZEN_LAYERS], network[_FROZEN_LAYERS:]

    @torch.no_grad()
    def features(rows: Floats) -> Tensor:
        patches = torch.from_numpy(rows).reshape(-1, 3, PATCH_PX, PATCH_PX).flip(1)
        batches = torch.split(patches.contiguous(memory_format=torch.channels_last), _BATCH)
        return torch.cat([frozen(batch) for batch in batches])

    inputs, truth = features(examples.rows), torch.from_numpy(examples.defective.astype(np.int64))
    softmax = nn.Linear(len(list(block.parameters())[-1]), 2)
    for parameter in softmax.parameters():
        nn.init.zeros_(parameter)
    tuned = nn.Sequential(block, nn.Flatten(), softmax)
    groups = [{"params": part.parameters()} for part in (block, softmax)]
    optimiser = torch.optim.Adam(groups, fused=True)
    steps = EPOCHS * len(torch.split(truth, _BATCH))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, list(_RATES), steps + 1)
    loss = nn.CrossEntropyLoss(1 / truth.bincount())
    rng = np.random.default_rng(seed)
    for _ in range(EPOCHS):
        for batch in torch.split(torch.from_numpy(rng.permutation(len(truth))), _BATCH):
            optimiser.zero_grad()
            loss(tuned(inputs[batch]), truth[batch]).backward()
            optimiser.step()
            schedule.step()
        on_epoch()

    def score(rows: Floats) -> Floats:
        with torch.no_grad():
            return np.asarray(tuned(features(rows)).double().softmax(1)[:, 1].numpy())

    return score
