"""The small pretrained network through which the encoder sees colour and fine detail.

It is distilled from a larger one on the user's own photos, in closed form: each block keeps the
hidden channels that best explain the original block's output, and its last convolution is refitted
by least squares (He, Zhang and Sun 2017, "Channel pruning for accelerating very deep neural
networks"). That takes seconds and halves the time to score a view.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

Weights = Mapping[str, Tensor]

_WEIGHT_SIZE = 0.1
_MOST_ROWS = 20_000


class Conv(nn.Module):
    """A convolution whose filters are stored at one size, so one learning rate suits them all."""

    scale: Tensor

    def __init__(self, weight: Tensor, bias: Tensor, stride: int = 1) -> None:
        super().__init__()
        size = weight.square().mean((1, 2, 3), keepdim=True).sqrt().clamp(min=1e-6)
        self.register_buffer("scale", size / _WEIGHT_SIZE)
        self.weight = nn.Parameter(weight / self.scale)
        self.bias = nn.Parameter(bias.clone())
        self.stride = stride
        self.groups = len(weight) if weight.shape[1] == 1 else 1
        self.padding = weight.shape[-1] // 2

    def forward(self, x: Tensor) -> Tensor:
        """Convolve, keeping the size apart from the stride."""
        weight = self.weight * self.scale
        return torch.conv2d(x, weight, self.bias, self.stride, self.padding, 1, self.groups)

    def keep(self, channels: list[int]) -> "Conv":
        """The same with only some output channels."""
        return Conv((self.weight * self.scale)[channels], self.bias[channels], self.stride)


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
    """Blocks down to stride 8, then blocks down to stride 16."""

    def __init__(self, fine: list[Block], coarse: list[Block]) -> None:
        super().__init__()
        self.fine, self.coarse = nn.Sequential(*fine), nn.Sequential(*coarse)
        self.units = len(fine[-1].last.weight), len(coarse[-1].last.weight)

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        """Features at strides 8 and 16."""
        fine = self.fine(picture)
        # A shift of 8 pixels puts the next stride's outputs at the middle of their cells.
        return fine, self.coarse(functional.pad(fine[:, :, 1:, 1:], (0, 1, 0, 1)))


class _Plan(NamedTuple):
    name: str  # in timm's mobilenetv2_100
    stride: int
    kept: int


_MOBILE = (
    _Plan("0.0", 1, 16),
    _Plan("1.0", 2, 40),
    _Plan("1.1", 1, 48),
    _Plan("2.0", 2, 64),
    _Plan("2.1", 1, 64),
    _Plan("2.2", 1, 64),
    _Plan("3.0", 2, 96),
    _Plan("3.1", 1, 128),
    _Plan("3.2", 1, 128),
    _Plan("3.3", 1, 128),
    _Plan("4.0", 1, 192),
    _Plan("4.1", 1, 192),
    _Plan("4.2", 1, 192),
)
_FINE_BLOCKS = 6


@torch.no_grad()
def build_stem(weights: Weights | None, pictures: Tensor) -> Stem:
    """Distil timm's MobileNetV2 or ResNet-18, or with no weights make an untrained stem.

    Args:
        weights: A checkpoint.
        pictures: Typical standardised crops, (crops, 3, rows, columns), some with defects.
    """
    if weights is None:
        return _untrained()
    if "conv1.weight" in weights:
        return _narrowed_resnet(weights, pictures)
    blocks, original, own = [], pictures, pictures
    for plan, block in zip(_MOBILE, _mobile_blocks(weights), strict=True):
        original = block(original)
        # The target is the original network's output, so each block mends the errors before it.
        target = original - own if block.skips else original
        kept, last = _refit(block.layers(own), target, plan.kept)
        blocks.append(Block([conv.keep(kept) for conv in block.hidden], last))
        own = blocks[-1](own)
    return Stem(blocks[:_FINE_BLOCKS], blocks[_FINE_BLOCKS:])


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


def _refit(hidden: Tensor, target: Tensor, count: int) -> tuple[list[int], Conv]:
    """Choose channels greedily to explain a target, and the 1×1 convolution that does it best."""
    x, y = (a.permute(0, 2, 3, 1).flatten(0, 2) for a in (hidden, target))
    x, y = (a[:: len(a) // _MOST_ROWS + 1].double() for a in (x, y))
    centred = x - x.mean(0)
    gram, cross = centred.T @ centred / len(x), centred.T @ y / len(x)
    gram += (1e-4 * gram.diag().mean() + 1e-9) * torch.eye(len(gram))
    kept: list[int] = []
    unexplained, wanted = gram, cross / (y.std(0) + 1e-6)
    for _ in range(count):
        gains = wanted.square().sum(1) / unexplained.diag().clamp(min=1e-12)
        gains[kept] = -1
        kept.append(best := int(gains.argmax()))
        share = unexplained[:, best, None] / unexplained[best, best]
        unexplained, wanted = unexplained - share * unexplained[best], wanted - share * wanted[best]
    solution = torch.linalg.solve(gram[kept][:, kept], cross[kept])
    bias = y.mean(0) - x.mean(0)[kept] @ solution
    return kept, Conv(solution.T.float()[..., None, None].contiguous(), bias.float())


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
    edges = first(pictures).relu()
    stem = _untrained()
    opening = stem.fine[0]
    assert isinstance(opening, Block)  # noqa: S101
    stem.fine[0] = Block([first.keep(_refit(edges, edges, 16)[0]), opening.hidden[1]], opening.last)
    return stem
