"""The numerical path: features, encoder, GP head, and one figure of evidence for each patch."""

from dataclasses import dataclass

import numpy as np

from canvision_edge.vision.arrays import Floats
from canvision_edge.vision.encoder import Encoder
from canvision_edge.vision.features import feature_planes
from canvision_edge.vision.head import Head, Prediction
from canvision_edge.vision.paper import ExactHead, denoised_planes


@dataclass(frozen=True, eq=False)
class Reading:
    """What the model makes of a picture, before any limit is applied.

    Attributes:
        planes: HOG and Haar.
        prediction: The GP's.
        likeness: For each patch, the evidence that comes from the GP's mean.
        evidence: That plus the evidence from its variance.
    """

    planes: Floats
    prediction: Prediction
    likeness: Floats
    evidence: Floats


def read_picture(
    picture: Floats, encoder: Encoder, head: Head | ExactHead, mean_weight: float
) -> Reading:
    """Score a standardised picture."""
    planes = feature_planes(picture)
    if isinstance(head, ExactHead):  # the guard still reads the planes that show the noise
        prediction = head.predict(encoder(picture, denoised_planes(picture)))
        evidence = head.evidence(prediction)
        return Reading(planes, prediction, evidence, evidence)
    prediction = head.predict(encoder(picture, planes))
    return Reading(planes, prediction, *weigh(prediction, mean_weight))


def weigh(prediction: Prediction, mean_weight: float) -> tuple[Floats, Floats]:
    """Each patch's evidence from the GP's mean, and from mean and variance together.

    The mean only ever adds evidence. So a patch that is unlike any good can counts against the
    can, however sure the mean is that it is none of the defects it was shown.
    """
    with np.errstate(invalid="ignore"):  # the caller rejects a view that is not a number
        likeness = mean_weight * np.logaddexp(0, prediction.mean)
    return likeness, likeness + prediction.novelty
