"""From labelled samples to a model with its limit."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from canvision_edge.core.progress import Progress, quietly
from canvision_edge.core.rules import DEFAULT_FALSE_REJECT_RATE
from canvision_edge.datasets.samples import Label, Sample
from canvision_edge.learning.crops import CropSampler
from canvision_edge.learning.distilling import distil
from canvision_edge.learning.fitting import fit_autoencoder
from canvision_edge.learning.network import Autoencoder, export_encoder, stacked
from canvision_edge.learning.photos import Photo
from canvision_edge.learning.reading import Material, read_material
from canvision_edge.learning.recipe import Recipe, choose_recipe
from canvision_edge.learning.report import Report
from canvision_edge.learning.stems import Weights, build_stem
from canvision_edge.learning.twin import Twin, fit_twin
from canvision_edge.learning.validation import validated_model
from canvision_edge.learning.weights import fetch_weights
from canvision_edge.vision.memory import keep_freed_memory
from canvision_edge.vision.model import Model
from canvision_edge.vision.threads import use_one_thread

_DISTILLING_BATCHES = 5
_SEEDING = threading.Lock()  # PyTorch's random numbers are shared between threads


@dataclass(frozen=True)
class Options:
    """What a user may choose. ``canvision-edge train --help`` describes each."""

    good_only: bool = False
    false_reject_rate: float = DEFAULT_FALSE_REJECT_RATE
    seed: int = 0
    weights: str | None = None
    smallest_defect_px: float | None = None
    locate: bool = True


def train(
    samples: Sequence[Sample],
    options: Options,
    progress: Progress = quietly,
    adjust: Callable[[Recipe], Recipe] = lambda recipe: recipe,
) -> tuple[Model, Report]:
    """Train a model for one view.

    Args:
        samples: Labelled photos.
        options: The user's choices.
        progress: Told of each stage.
        adjust: Changes the recipe that the photos call for, for experiments.
    """
    use_one_thread()  # twins run side by side, which is faster than sharing each between cores
    torch.set_num_threads(1)
    keep_freed_memory()
    if options.good_only:
        samples = [sample for sample in samples if sample.label is Label.GOOD]
    material = read_material(
        samples,
        options.smallest_defect_px,
        locate=options.locate,
        on_photo=progress("Reading photos", len(samples)),
    )
    weights = fetch_weights(options.weights)
    pretrained = weights.tensors is not None and "conv1.weight" not in weights.tensors
    defective = sum(not photo.good for photo in material.photos)
    parts = {photo.sample.part for photo in material.photos if photo.good}
    located = len(parts) if material.framing.locator else 0
    recipe = adjust(choose_recipe(defective, pretrained=pretrained, located_parts=located))

    def fit(photos: Sequence[Photo], on_step: Callable[[], None]) -> Twin:
        return fit_network(material, photos, recipe, weights.tensors, options.seed, on_step)[1]

    origin = {"seed": options.seed, "weights": weights.name}
    model, report = validated_model(
        material, recipe, fit, options.false_reject_rate, origin, progress
    )
    if weights.note:
        report["Model"].append(weights.note)
    return model, report


def fit_network(
    material: Material,
    photos: Sequence[Photo],
    recipe: Recipe,
    weights: Weights | None,
    seed: int,
    on_step: Callable[[], None],
) -> tuple[Autoencoder, Twin]:
    """Fit to ``photos``. Several threads may do this at once, and get what they would alone."""
    framing, rng = material.framing, np.random.default_rng(seed)
    sampler = CropSampler(photos, framing, recipe, rng)
    [pictures] = stacked(sampler.batch(), "picture")
    with _SEEDING:
        torch.manual_seed(seed)
        stem = build_stem(weights, pictures.permute(0, 3, 1, 2))
        network = Autoencoder(stem, len(material.kinds))
    fit_autoencoder(network, sampler, framing, recipe, rng, on_step)
    distil(network, [sampler.batch() for _ in range(_DISTILLING_BATCHES)], rng)
    onnx = export_encoder(network.encoder, framing.window)
    return network, fit_twin(material, sampler, onnx, recipe, rng)
