"""Chooses the channels of a layer that best explain what the layer should give."""

from typing import NamedTuple

import torch
from torch import Tensor


class Pruned(NamedTuple):
    """The channels to keep, and the 1×1 convolution that best turns them into the target."""

    kept: list[int]
    weight: Tensor
    bias: Tensor


def as_rows(maps: Tensor) -> Tensor:
    """(pictures, channels, rows, columns) as one row for each place."""
    return maps.permute(0, 2, 3, 1).flatten(0, 2)


def prune(hidden: Tensor, target: Tensor, count: int, metric: Tensor) -> Pruned:
    """Choose greedily by least squares.

    Args:
        hidden: (places, channels).
        target: (places, outputs).
        count: How many channels to keep.
        metric: (outputs, any). An error in the target costs the square of its product with this.
    """
    x, y = hidden.double(), target.double()
    centred = x - x.mean(0)
    gram, cross = centred.T @ centred / len(x), centred.T @ y / len(x)
    gram += (1e-4 * gram.diag().mean() + 1e-9) * torch.eye(len(gram))
    kept: list[int] = []
    unexplained, wanted = gram, cross @ metric.double()
    for _ in range(count):
        gains = wanted.square().sum(1) / unexplained.diag().clamp(min=1e-12)
        gains[kept] = -1
        kept.append(best := int(gains.argmax()))
        share = unexplained[:, best, None] / unexplained[best, best]
        unexplained, wanted = unexplained - share * unexplained[best], wanted - share * wanted[best]
    solution = torch.linalg.solve(gram[kept][:, kept], cross[kept])
    bias = y.mean(0) - x.mean(0)[kept] @ solution
    return Pruned(kept, solution.T.float()[..., None, None].contiguous(), bias.float())
