"""Trains the autoencoder on reconstruction, sparsity and labels."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from canvision_edge.learning.crops import CropSampler, Example, Point
from canvision_edge.learning.network import Autoencoder, reconstruction_target, stacked
from canvision_edge.learning.photos import SYNTHETIC, Photo
from canvision_edge.learning.recipe import Recipe
from canvision_edge.vision.arrays import STRIDE_PX
from canvision_edge.vision.features import feature_planes
from canvision_edge.vision.preprocess import Framing

_MINING_ROUNDS = (0.2, 0.4, 0.6, 0.8)  # as shares of the steps
_MINED_PHOTOS = 120
_SUSPECTS = 2


def fit_autoencoder(
    network: Autoencoder,
    sampler: CropSampler,
    framing: Framing,
    recipe: Recipe,
    rng: np.random.Generator,
    on_step: Callable[[], None],
) -> None:
    """Train ``network`` in place, and leave it ready for export."""
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    for block in network.encoder.stem.blocks[: recipe.frozen_blocks]:
        block.requires_grad_(False)  # noqa: FBT003
    stem = set(network.encoder.stem.parameters())
    groups = [
        [p for p in network.parameters() if (p in stem) == wanted] for wanted in (True, False)
    ]
    rates = [recipe.learning_rate * recipe.stem_rate, recipe.learning_rate]
    optimiser = torch.optim.AdamW([{"params": g} for g in groups], weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rates, recipe.steps, pct_start=0.15)
    mining_steps = {int(share * recipe.steps) for share in _MINING_ROUNDS}
    for step in range(recipe.steps):
        if step in mining_steps:
            _mine(network.eval(), sampler, framing, rng)
            network.train()
        optimiser.zero_grad()
        _loss(network, sampler.batch(), recipe).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
        on_step()
    network.eval()
    if sampler.unmarked:
        _mine(network, sampler, framing, rng)


def _loss(network: Autoencoder, batch: Sequence[Example], recipe: Recipe) -> Tensor:
    picture, planes, labels, defective, trusted = stacked(
        batch, "picture", "planes", "labels", "defective", "trusted"
    )
    codes = network(picture, planes)
    rebuilt = functional.mse_loss(network.decoder(codes), reconstruction_target(picture, planes))

    logits, labels = network.labeller(codes).flatten(1, 2), labels.flatten(1)
    defect, sound, marked = logits[..., 0], labels == 0, labels > 0
    # Each crop counts alike, however large its mark. A verdict rests on a photo's worst cell,
    # so each crop's worst cell is also judged by itself.
    share = marked / marked.sum(1, keepdim=True).clamp(min=1)
    worst_sound = defect.masked_fill(~sound, -20).amax(1)
    worst_other = defect.masked_fill(sound, -20).amax(1)
    labelled = (
        _mean(functional.softplus(-defect), share)
        + _mean(functional.softplus(defect), sound) * 2
        + _mean(functional.softplus(-worst_other), defective) / 2
        + _mean(functional.softplus(worst_sound), trusted) / 2
    )
    named = marked & (labels != SYNTHETIC)
    if logits.shape[2] > 2 and named.any():
        wrong = functional.cross_entropy(logits[named][:, 1:], labels[named] - 1, reduction="none")
        labelled = labelled + _mean(wrong, share[named]) / 2
    total: Tensor = labelled + recipe.reconstruction * rebuilt + recipe.sparsity * codes.mean()
    return total


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


@torch.no_grad()
def _mine(
    network: Autoencoder, sampler: CropSampler, framing: Framing, rng: np.random.Generator
) -> None:
    """Tell the sampler where the network now suspects defects."""

    def suspects(photo: Photo) -> tuple[float, list[Point]]:
        picture = photo.picture(framing)
        inputs = (torch.from_numpy(array[None]) for array in (picture, feature_planes(picture)))
        logits = network.labeller(network(*inputs))[0, ..., 0].numpy()
        logits[~framing.cells] = -np.inf
        rows, columns = np.unravel_index(np.argsort(-logits, None)[:_SUSPECTS], logits.shape)
        middles = np.column_stack([columns, rows]) * STRIDE_PX + STRIDE_PX // 2
        return float(logits.max()), [(x, y) for x, y in middles.tolist()]

    worst: dict[Photo, float] = {}
    # An unmarked photo's suspects are its only labels, so none may be left from an earlier round.
    for photos, most in (sampler.good, _MINED_PHOTOS), (sampler.unmarked, None):
        for index in rng.permutation(len(photos))[:most]:
            worst[photos[index]], sampler.suspects[photos[index]] = suspects(photos[index])
    good = sorted((photo for photo in worst if photo.good), key=lambda photo: -worst[photo])
    sampler.hard = good[: max(len(good) // 3, 8)]
