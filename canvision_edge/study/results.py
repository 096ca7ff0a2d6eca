"""What the experiments measure, in the form in which it is saved."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from canvision_edge.learning.metrics import curve
from canvision_edge.study.splits import ranking
from canvision_edge.vision.arrays import Flags, Floats

PROPOSED = "Autoencoder + GP"

CURVE_POINTS = np.linspace(0, 1, 101)
"""The false-reject rates at which a ROC curve is kept."""


class Outcome(NamedTuple):
    """How one method did on one split. ``curve`` is the share caught at each ``CURVE_POINTS``."""

    auroc: float
    false_rejects: float
    escapes: float
    curve: list[float]


class Spread(BaseModel):
    """A figure over many splits."""

    mean: float
    deviation: float


class Summary(BaseModel):
    """Many splits' ``Outcome``s. The curve is their mean."""

    auroc: Spread
    false_rejects: Spread
    escapes: Spread
    curve: list[float]


class WholePhotos(BaseModel):
    """The first experiment. ``results`` is by representation, then by method."""

    good: int
    defective: int
    parts: int
    splits: int
    results: dict[str, dict[str, Summary]]


class Localised(BaseModel):
    """How one method did in the second experiment.

    Attributes:
        ran: In words, exactly what was run.
        patches: On the test photos' patches.
        photo_auroc: With each photo scored by its worst patch.
        hit_rate: Of the marked photos, those whose worst patch is centred near a mark.
        chance_hit_rate: The same for a patch drawn at random.
        scores: Each test photo's worst patch, by its path inside the data set.
    """

    ran: str
    patches: Outcome
    photo_auroc: float
    hit_rate: float
    chance_hit_rate: float
    scores: dict[str, float]


class Results(BaseModel):
    """All that has been run on one data set.

    Attributes:
        data: A digest of the photos and their labels.
        seed: Of every random choice.
        photos: The first experiment.
        split: In words, the split of the second.
        patches: The second experiment, by method.
        not_run: For each stage that could not be run, why.
    """

    data: str
    seed: int
    photos: WholePhotos | None = None
    split: str = ""
    patches: dict[str, Localised] = {}
    not_run: dict[str, str] = {}


def measure_scores(scores: Floats, defective: Flags, limit: float = 0.5) -> Outcome:
    """Compare scores with the truth. One above ``limit`` is a reject."""
    rejected = scores > limit
    wronged, caught, _ = curve(scores[~defective].tolist(), scores[defective].tolist())
    return Outcome(
        ranking(scores, defective),
        float(rejected[~defective].mean()),
        float(1 - rejected[defective].mean()),
        np.interp(CURVE_POINTS, wronged, caught).round(4).tolist(),
    )


def summarise(outcomes: Sequence[Outcome]) -> Summary:
    """Means and standard deviations."""
    *figures, curves = zip(*outcomes, strict=True)
    auroc, false_rejects, escapes = (Spread(mean=np.mean(f), deviation=np.std(f)) for f in figures)
    mean = np.mean(curves, axis=0).round(4).tolist()
    return Summary(auroc=auroc, false_rejects=false_rejects, escapes=escapes, curve=mean)
