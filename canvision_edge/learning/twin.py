"""One fit of the autoencoder and the GP, to some of the photos."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from canvision_edge.learning.crops import CropSampler
from canvision_edge.learning.fitting import fit_autoencoder
from canvision_edge.learning.network import Autoencoder, export_encoder
from canvision_edge.learning.patches import learn_head
from canvision_edge.learning.photos import Photo
from canvision_edge.learning.reading import Material
from canvision_edge.learning.recipe import Recipe
from canvision_edge.learning.stems import Weights, build_stem
from canvision_edge.vision.arrays import Floats
from canvision_edge.vision.encoder import Encoder
from canvision_edge.vision.guard import Measures, measure
from canvision_edge.vision.head import Head
from canvision_edge.vision.scorer import read_picture

_DISTILLING_BATCHES = 3
_SEEDING = threading.Lock()  # PyTorch's random numbers are shared between threads


class Trial(NamedTuple):
    """What a fit made of one photo, through the exported encoder."""

    photo: Photo
    evidence: float
    measures: Measures


@dataclass(frozen=True, eq=False)
class Twin:
    """A fitted encoder and head. The model is one twin; others, fitted to less, set its limit."""

    material: Material
    recipe: Recipe
    network: Autoencoder
    onnx: bytes
    head: Head

    def try_photos(self, photos: Sequence[Photo], least_detail: Floats) -> list[Trial]:
        """Score photos as the daemon would."""
        framing, encoder, trials = self.material.framing, Encoder(self.onnx), []
        for photo in photos:
            view = photo.view(framing)
            reading = read_picture(view.picture, encoder, self.head, self.recipe.mean_weight)
            novelty = reading.prediction.novelty
            measures = measure(view, reading.planes, novelty, framing, least_detail)
            trials.append(Trial(photo, float(reading.evidence[framing.cells].max()), measures))
        return trials


def fit_twin(
    material: Material,
    photos: Sequence[Photo],
    recipe: Recipe,
    weights: Weights | None,
    seed: int,
    on_step: Callable[[], None],
) -> Twin:
    """Fit to ``photos``. Several threads may do this at once, and get what they would alone."""
    framing, rng = material.framing, np.random.default_rng(seed)
    sampler = CropSampler(photos, framing, recipe, rng)
    crops = [example.picture for _ in range(_DISTILLING_BATCHES) for example in sampler.batch()]
    with _SEEDING:
        torch.manual_seed(seed)
        stem = build_stem(weights, torch.from_numpy(np.stack(crops)).permute(0, 3, 1, 2))
        network = Autoencoder(stem, len(material.kinds))
    fit_autoencoder(network, sampler, framing, recipe, rng, on_step)
    onnx = export_encoder(network.encoder, framing.window)
    head = learn_head(Encoder(onnx), sampler, framing, material.kinds, recipe, rng)
    return Twin(material, recipe, network, onnx, head)
