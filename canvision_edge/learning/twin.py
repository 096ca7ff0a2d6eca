"""One fit of an encoder and its GP, to some of the photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from canvision_edge.learning.crops import CropSampler
from canvision_edge.learning.patches import learn_head
from canvision_edge.learning.photos import Photo
from canvision_edge.learning.reading import Material
from canvision_edge.learning.recipe import Recipe
from canvision_edge.vision.arrays import Floats
from canvision_edge.vision.encoder import Encoder
from canvision_edge.vision.guard import Measures, measure
from canvision_edge.vision.head import Head
from canvision_edge.vision.paper import ExactHead
from canvision_edge.vision.patches import Patches
from canvision_edge.vision.scorer import read_picture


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
    onnx: bytes
    head: Head | ExactHead
    anchors: Patches | None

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
    material: Material, sampler: CropSampler, onnx: bytes, recipe: Recipe, rng: np.random.Generator
) -> Twin:
    """Fit a GP to what an encoder makes of the sampler's photos."""
    head, anchors = learn_head(
        Encoder(onnx), sampler, material.framing, material.kinds, recipe, rng
    )
    return Twin(material, recipe, onnx, head, anchors)
