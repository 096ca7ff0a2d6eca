"""Distils a trained stem into a narrow one that is much faster, in closed form.

Each block keeps the hidden channels that best explain its output, and its last convolution is
refitted by least squares (He, Zhang and Sun 2017, "Channel pruning for accelerating very deep
neural networks"). Errors count most in the places and directions that move a defect's score.
This comes last: a stem that trains while narrow, even briefly, does worse on unseen parts.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from canvision_edge.learning.crops import Example
from canvision_edge.learning.network import Autoencoder, stacked
from canvision_edge.learning.pruning import as_rows, prune
from canvision_edge.learning.stems import Block, Conv, Stem

_PLACES = 20_000
_NEARLY_A_DEFECT = -2.0  # a logit
# What bears on no known defect still counts this much against the average, for the GP's variance.
_ANY_PLACE = 0.3
_ANY_DIRECTION = 0.1


def distil(
    network: Autoencoder, batches: Sequence[Sequence[Example]], rng: np.random.Generator
) -> None:
    """Replace the network's stem by a narrow one that gives much the same for these crops."""
    stem = network.encoder.stem
    if not stem.widths:
        return
    inputs = [stacked(batch, "picture", "planes") for batch in batches]
    traces = zip(*(_trace(network, *each) for each in inputs), strict=True)
    blocks, own = [], torch.cat([picture for picture, _ in inputs]).permute(0, 3, 1, 2)
    with torch.no_grad():
        for block, width, trace in zip(stem.blocks, stem.widths, traces, strict=True):
            output, slope = map(torch.cat, zip(*trace, strict=True))
            # The target is the wide network's output, so each block mends the errors before it.
            target = output - own if block.skips else output
            places, metric = _what_matters(as_rows(slope), rng)
            hidden = as_rows(block.layers(own))[places]
            kept, weight, bias = prune(hidden, as_rows(target)[places], width, metric)
            blocks.append(Block([conv.keep(kept) for conv in block.hidden], Conv(weight, bias)))
            own = blocks[-1](own)
        fine = [_joined(*blocks[:2]), *blocks[2 : len(stem.fine)]]
    network.encoder.stem = Stem(fine, blocks[len(stem.fine) :])


def _trace(network: Autoencoder, picture: Tensor, planes: Tensor) -> list[tuple[Tensor, Tensor]]:
    """Each block's output, and the gradient there of how like defects the pictures look."""
    outputs: list[Tensor] = []
    hooks = [
        block.register_forward_hook(lambda _block, _input, output: outputs.append(output))
        for block in network.encoder.stem.blocks
    ]
    logits = network.labeller(network(picture.clone().requires_grad_(), planes))[..., 0]
    for hook in hooks:
        hook.remove()
    slopes = torch.autograd.grad(functional.softplus(logits - _NEARLY_A_DEFECT).sum(), outputs)
    return [(output.detach(), slope) for output, slope in zip(outputs, slopes, strict=True)]


def _what_matters(slopes: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Places drawn by their bearing on the score, and a metric that weighs directions by theirs."""
    bearing = slopes.double().norm(dim=1).numpy() + 1e-30
    chances = bearing + _ANY_PLACE * bearing.mean()
    places = torch.from_numpy(rng.choice(len(chances), _PLACES, p=chances / chances.sum()))
    sample = slopes[:: len(slopes) // _PLACES + 1].double()
    spreads, directions = torch.linalg.eigh(sample.T @ sample)
    return places, directions * (spreads / (spreads.mean() + 1e-30) + _ANY_DIRECTION).sqrt()


def _joined(first: Block, second: Block) -> Block:
    """Two blocks that skip nothing as one, which saves the 1×1 convolution between them."""
    opening, *rest = second.hidden
    mix = opening.filters[..., 0, 0]
    weight = torch.einsum("ij,jkyx->ikyx", mix, first.last.filters)
    merged = Conv(weight, opening.bias + mix @ first.last.bias)
    return Block([*first.hidden, merged, *rest], second.last)
