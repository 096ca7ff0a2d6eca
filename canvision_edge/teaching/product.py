"""A model for a new product, from an existing model's encoder and a new GP."""

from collections.abc import Callable, Sequence

import numpy as np

from canvision_edge.core.progress import Progress, quietly
from canvision_edge.datasets import Label, Sample
from canvision_edge.learning.crops import CropSampler
from canvision_edge.learning.photos import Photo
from canvision_edge.learning.reading import read_material
from canvision_edge.learning.recipe import Recipe
from canvision_edge.learning.report import Report
from canvision_edge.learning.twin import Twin, fit_twin
from canvision_edge.learning.validation import validated_model
from canvision_edge.teaching.correction import check_teachable
from canvision_edge.vision.model import Model
from canvision_edge.vision.threads import use_one_thread

_RECIPE = Recipe(steps=1, head_views=30)


def teach_product(
    base: Model, samples: Sequence[Sample], false_reject_rate: float, progress: Progress = quietly
) -> tuple[Model, Report]:
    """Learn from the good photos where the can is, what is usual on it, and the limit."""
    use_one_thread()
    check_teachable(base)
    good = [sample for sample in samples if sample.label is Label.GOOD]
    on_photo = progress("Reading photos", len(good))
    material = read_material(good, None, locate=True, on_photo=on_photo, window=base.framing.window)

    def fit(photos: Sequence[Photo], on_step: Callable[[], None]) -> Twin:
        rng = np.random.default_rng(0)
        sampler = CropSampler(photos, material.framing, _RECIPE, rng)
        twin = fit_twin(material, sampler, base.onnx, _RECIPE, rng)
        on_step()
        return twin

    origin = {"seed": 0, "weights": f"the encoder of model {base.id}"}
    return validated_model(material, _RECIPE, fit, false_reject_rate, origin, progress)
