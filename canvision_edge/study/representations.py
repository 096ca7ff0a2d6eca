"""The paper's six representations of a denoised picture, alone or mixed."""

from collections.abc import Callable

import cv2
import numpy as np
from skimage.filters import gabor_kernel, threshold_otsu

from canvision_edge.core import ConfigError
from canvision_edge.vision.arrays import Floats
from canvision_edge.vision.features import HOG_PLANES, grey_planes

MOST_VALUES = 4096
"""A representation of a whole photo is averaged down to about this many numbers."""

_GABOR_CYCLES_PER_PX = 1 / 8


def _gradient(grey: Floats) -> Floats:
    return np.asarray(cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=1))


def _binary(grey: Floats) -> Floats:
    strength = np.abs(_gradient(grey))
    return np.asarray(strength > threshold_otsu(strength), np.float32)


def _gabor(grey: Floats) -> Floats:
    """The strength of the response across, and down."""
    kernels = (gabor_kernel(_GABOR_CYCLES_PER_PX, theta) for theta in (0, np.pi / 2))
    return np.dstack(
        [np.hypot(*(cv2.filter2D(grey, -1, half) for half in (k.real, k.imag))) for k in kernels]
    )


REPRESENTATIONS: dict[str, Callable[[Floats], Floats]] = {
    "intensity": lambda grey: grey,
    "gradient": _gradient,
    "binary": _binary,
    "hog": lambda grey: grey_planes(grey)[..., :HOG_PLANES],
    "haar": lambda grey: grey_planes(grey)[..., HOG_PLANES:],
    "gabor": _gabor,
}
"""Each turns (rows, columns) of float32 into one or more planes, stacked on the last axis."""

USUAL_MIXTURES = (*REPRESENTATIONS, "hog+haar")


def ingredients(mixture: str) -> list[str]:
    """The representations in a name such as ``hog+haar``."""
    names = [name.strip().lower() for name in mixture.split("+")]
    if not set(names) <= REPRESENTATIONS.keys():
        raise ConfigError(
            f"There is no representation {mixture!r}. Choose from {', '.join(REPRESENTATIONS)}, "
            "or join several with +."
        )
    return list(dict.fromkeys(names))


def describe(grey: Floats, name: str) -> Floats:
    """One representation of a whole picture, as a vector."""
    planes = np.atleast_3d(REPRESENTATIONS[name](grey))
    scale = min((MOST_VALUES / planes.size) ** 0.5, 1)
    size = [max(round(side * scale), 1) for side in planes.shape[1::-1]]
    small = [cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in np.moveaxis(planes, 2, 0)]
    return np.concatenate(small, axis=None)
