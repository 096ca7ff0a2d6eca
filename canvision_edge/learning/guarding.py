"""Learns the guard's limits: how far a view may stray before it cannot be judged."""

from collections.abc import Sequence

import cv2
import numpy as np

from canvision_edge.learning.photos import Photo
from canvision_edge.vision.arrays import Floats
from canvision_edge.vision.features import feature_planes
from canvision_edge.vision.guard import Guard, Measures, block_detail
from canvision_edge.vision.preprocess import Framing

_MARGINS = Measures(
    coarseness=0.25,
    overhang=0.02,
    smear=0.35,
    darkness=0.6,
    glare=0.15,
    noise=0.55,
    mismatch=0.22,
    blur_across=0.17,
    blur_down=0.17,
    blankness=0.12,
    strangeness=0.3,
)
# These hold whatever the training photos show. A good can that stands 12% nearer or farther than
# those did has a mismatch of up to 0.6.
_BOUNDS = {"darkness": (-np.inf, -np.log(6)), "mismatch": (0.6, 0.7)}
_INDEX = {name: index for index, name in enumerate(Measures._fields)}
_DETAIL_PHOTOS = 100
_BLANK = 0.25  # of the detail that the plainer good cans show at a place


def least_detail(photos: Sequence[Photo], framing: Framing) -> Floats:
    """For each block, the detail below which it is blank."""
    good = [photo for photo in photos if photo.good]
    good = good[:: len(good) // _DETAIL_PHOTOS + 1]
    details = [block_detail(feature_planes(photo.picture(framing))) for photo in good]
    smallest = cv2.erode(np.quantile(details, 0.3, axis=0), np.ones((3, 3), np.uint8))
    return np.asarray(_BLANK * smallest, np.float32)


def fit_guard(good: Sequence[Measures], defective: Sequence[Measures], blank: Floats) -> Guard:
    """Set each limit a margin past the worst photo, leaving out photos far from most others."""
    values, margins = np.array(good), np.array(_MARGINS)
    middle = np.median(values, axis=0)
    fence = middle + 5 * np.median(np.abs(values - middle), axis=0) + 1.7 * margins
    smear = _INDEX["smear"]
    fence[smear] = np.inf  # a shadow or a wandering highlight on a good can gives it a long tail
    worst = np.vstack([middle, values[(values <= fence).all(1)]]).max(0)
    limits = worst + margins
    # That tail may be as long again. Above 0, a place is blank however the good cans vary.
    limits[smear] = max(limits[smear], min(2 * worst[smear] - middle[smear], 0))
    for name, bounds in _BOUNDS.items():
        limits[_INDEX[name]] = np.clip(limits[_INDEX[name]], *bounds)
    wider = limits.copy()
    if defective:
        wider = np.maximum(limits, np.quantile(defective, 0.99, axis=0) + margins / 2)
        exposure = [_INDEX[name] for name in ("glare", "noise", "darkness")]
        wider[exposure] = np.minimum(wider, limits + margins)[exposure]  # damage is little excuse
    wider[smear] = np.inf  # a dent flattens a place too, and should be called a dent
    return Guard(limits, wider, blank)
