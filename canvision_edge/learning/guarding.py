"""Learns the guard's limits: how far a view may stray before it cannot be judged."""

from collections.abc import Sequence

import cv2
import numpy as np

from canvision_edge.learning.photos import Photo
from canvision_edge.vision.arrays import Flags, Floats
from canvision_edge.vision.features import feature_planes
from canvision_edge.vision.guard import Guard, Measures, block_detail
from canvision_edge.vision.preprocess import Framing

_MARGINS = Measures(
    darkness=0.6,
    glare=0.15,
    noise=0.55,
    mismatch=0.22,
    blur_across=0.17,
    blur_down=0.17,
    blankness=0.12,
    strangeness=0.3,
)
_BLANK = 0.3  # of the least detail that good cans show at a place


def least_detail(good: Sequence[Photo], framing: Framing) -> Floats:
    """For each block, the detail below which it is blank."""
    details = [block_detail(feature_planes(photo.picture(framing))) for photo in good]
    smallest = cv2.erode(np.quantile(details, 0.1, axis=0), np.ones((3, 3), np.uint8))
    return np.asarray(_BLANK * smallest, np.float32)


def fit_guard(good: Sequence[Measures], defective: Sequence[Measures], blank: Floats) -> Guard:
    """Set each limit a margin past the worst photo, leaving out photos far from all the rest."""
    values = np.array(good)
    margins = np.maximum(_MARGINS, 0.5 * _spread(values))
    limits = np.where(_strays(values), -np.inf, values).max(0) + margins
    wider = limits
    if defective:
        wider = np.maximum(limits, np.quantile(defective, 0.99, axis=0) + margins / 2)
        # Damage does little to excuse these.
        exposure = [Measures._fields.index(name) for name in ("glare", "noise", "darkness")]
        wider[exposure] = np.minimum(wider, limits + margins)[exposure]
    return Guard(limits, wider, blank)


def _spread(values: Floats) -> Floats:
    """From the median to the 90th percentile."""
    middle, high = np.quantile(values, [0.5, 0.9], axis=0, method="lower")
    return np.asarray(high - middle)


def _strays(values: Floats) -> Flags:
    fence = np.median(values, axis=0) + 4 * _spread(values) + 2 * np.array(_MARGINS)
    return np.asarray(values > fence)
