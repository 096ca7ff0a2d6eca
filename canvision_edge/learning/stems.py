"""The pretrained network through which the encoder sees colour and fine detail."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from canvision_edge.learning.pruning import as_rows, prune

Weights = Mapping[str, Tensor]

_WEIGHT_SIZE = 0.1


class Conv(nn.Module):
    """A convolution whose filters are stored at one size, so one learning rate suits them all.

    Attributes:
        centred: Whether a stride of 2 takes the second of each pair of places, and not the first.
    """

    scale: Tensor

    def __init__(
        self, weight: Tensor, bias: Tensor, stride: int = 1, *, centred: bool = False
    ) -> None:
        super().__init__()
        size = weight.square().mean((1, 2, 3), keepdim=True).sqrt().clamp(min=1e-6)
        self.register_buffer("scale", size / _WEIGHT_SIZE)
        self.weight = nn.Parameter(weight / self.scale)
        self.bias = nn.Parameter(bias.clone())
        self.stride = stride
        self.groups = len(weight) if weight.shape[1] == 1 else 1
        self.centred = centred

    @property
    def filters(self) -> Tensor:
        """The weights at their true size."""
        return self.weight * self.scale

    def forward(self, x: Tensor) -> Tensor:
        """Convolve, keeping the size apart from the stride."""
        padding = self.weight.shape[-1] // 2
        if self.centred:
            x, padding = functional.pad(x, (0, 1, 0, 1)), 0
        return torch.conv2d(x, self.filters, self.bias, self.stride, padding, 1, self.groups)

    def keep(self, channels: list[int]) -> "Conv":
        """The same with only some output channels."""
        return Conv(self.filters[channels], self.bias[channels], self.stride, centred=self.centred)


class Block(nn.Module):
    """Hidden convolutions, each with ReLU6, then a linear one; added to the input if it fits."""

    def __init__(self, hidden: list[Conv], last: Conv) -> None:
        super().__init__()
        self.hidden, self.last = hidden, last
        self.layers = nn.Sequential(*(m for conv in hidden for m in (conv, nn.ReLU6(inplace=True))))
        same_size = all(conv.stride == 1 for conv in hidden)
        self.skips = same_size and hidden[0].weight.shape[1] == len(last.weight)

    def forward(self, x: Tensor) -> Tensor:
        """Apply the block."""
        y: Tensor = self.last(self.layers(x))
        return x + y if self.skips else y


class Stem(nn.Module):
    """Blocks down to stride 8, then blocks down to stride 16.

    Attributes:
        widths: The hidden channels that each block keeps when it is distilled. Empty for a stem
            that is narrow already.
    """

    def __init__(self, fine: list[Block], coarse: list[Block], widths: Sequence[int] = ()) -> None:
        super().__init__()
        self.fine, self.coarse = nn.Sequential(*fine), nn.Sequential(*coarse)
        self.blocks, self.widths = [*fine, *coarse], widths
        self.units = len(fine[-1].last.weight), len(coarse[-1].last.weight)
        for conv in coarse[0].hidden:  # this puts the coarse outputs at the middle of their cells
            conv.centred = conv.stride == 2

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        """Features at strides 8 and 16."""
        fine = self.fine(picture)
        return fine, self.coarse(fine)


class _Plan(NamedTuple):
    name: str  # in timm's mobilenetv2_100
    stride: int
    width: int  # a multiple of 16, which suits ONNX Runtime's fast convolutions


_MOBILE = (
    _Plan("0.0", 1, 16),
    _Plan("1.0", 2, 48),
    _Plan("1.1", 1, 48),
    _Plan("2.0", 2, 64),
    _Plan("2.1", 1, 64),
    _Plan("2.2", 1, 64),
    _Plan("3.0", 2, 96),
    _Plan("3.1", 1, 96),
    _Plan("3.2", 1, 96),
    _Plan("3.3", 1, 96),
    _Plan("4.0", 1, 128),
    _Plan("4.1", 1, 128),
    _Plan("4.2", 1, 128),
)
_FINE_BLOCKS = 6


@torch.no_grad()
def build_stem(weights: Weights | None, pictures: Tensor) -> Stem:
    """The start of timm's MobileNetV2 or ResNet-18, or with no weights an untrained stem.

    Args:
        weights: A checkpoint.
        pictures: Typical standardised crops, (crops, 3, rows, columns).
    """
    if weights is None:
        return _untrained()
    if "conv1.weight" in weights:
        return _narrowed_resnet(weights, pictures)
    blocks, widths = list(_mobile_blocks(weights)), [plan.width for plan in _MOBILE]
    return Stem(blocks[:_FINE_BLOCKS], blocks[_FINE_BLOCKS:], widths)


def _folded(weights: Weights, conv: str, norm: str, stride: int = 1) -> Conv:
    """A checkpoint's convolution with its batch normalisation folded in."""
    gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
    weight = weights[f"{conv}.weight"] * gain[:, None, None, None]
    bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain
    return Conv(weight.flip(1) if weight.shape[1] == 3 else weight, bias, stride)  # RGB to BGR


def _mobile_blocks(weights: Weights) -> Iterator[Block]:
    for plan in _MOBILE:
        conv, norm = f"blocks.{plan.name}.conv_", f"blocks.{plan.name}.bn"
        if plan is _MOBILE[0]:
            layers = [
                ("conv_stem", "bn1", 2),
                (conv + "dw", norm + "1", 1),
                (conv + "pw", norm + "2", 1),
            ]
        else:
            layers = [
                (conv + "pw", norm + "1", 1),
                (conv + "dw", norm + "2", plan.stride),
                (conv + "pwl", norm + "3", 1),
            ]
        *hidden, last = (_folded(weights, *layer) for layer in layers)
        yield Block(hidden, last)


def _random(outputs: int, inputs: int, kernel: int, stride: int = 1, gain: float = 1.4) -> Conv:
    weight = torch.randn(outputs, inputs, kernel, kernel) * gain / (inputs * kernel**2) ** 0.5
    return Conv(weight, torch.zeros(outputs), stride)


def _untrained() -> Stem:
    """A shallow stem of plain convolutions, which learns from scratch in few steps."""
    fine = [
        Block([_random(16, 3, 3, 2), _random(24, 16, 3, 2)], _random(24, 24, 1, gain=1)),
        Block([_random(32, 24, 3, 2)], _random(32, 32, 1, gain=1)),
    ]
    return Stem(fine, [Block([_random(48, 32, 3, 2)], _random(48, 48, 3, gain=1))])


def _narrowed_resnet(weights: Weights, pictures: Tensor) -> Stem:
    """The untrained stem behind the most telling of ResNet-18's first filters.

    The rest of ResNet-18 is too slow for a line, and does not survive being narrowed enough.
    """
    first = _folded(weights, "conv1", "bn1", 2)
    edges = as_rows(first(pictures).relu()[..., ::3, ::3])
    kept = prune(edges, edges, 16, torch.diag(1 / (edges.std(0) + 1e-6))).kept
    opening, second, coarse = _untrained().blocks
    return Stem([Block([first.keep(kept), opening.hidden[1]], opening.last), second], [coarse])
