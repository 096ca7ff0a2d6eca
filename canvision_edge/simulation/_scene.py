"""What surrounds a simulated can: the belt behind it and the camera in front."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from canvision_edge.simulation._fields import Plane, bump, clouds, plane, ramp, tinted

_BELT_FRAMES = 3  # the belt's length, in frame widths
_NOISE_GREY_LEVELS = 1.8
_NOISE_OFFSETS = 1 << 20
_LENS_BLUR_PX = 0.65


@lru_cache(maxsize=2)
def _belt(view: str, width: int, height: int, px_per_mm: float) -> tuple[Plane, Plane]:
    """A length of worn rubber, and the BGR light that falls on one frame of it."""
    rng = np.random.default_rng(1)
    shape = height, _BELT_FRAMES * width
    rubber = np.ones(shape, np.float32)
    for cell_mm, depth in (((0.6, 0.6), 0.035), ((1.5, 50), 0.025), ((18, 25), 0.03)):
        rows, columns = np.ceil(np.divide(shape, cell_mm) / px_per_mm).astype(int)
        rubber += depth * clouds(rng, shape, (rows, columns))
    rows, columns = np.indices((height, width), np.float32)
    light = 0.1 + 0.08 * bump(np.hypot(columns / width - 0.45, rows / height - 0.45), 0, 0.7)
    if view == "side":  # the belt in front, and a guide plate out of focus behind it
        belt = ramp((rows[:, :1] - height / 2) / px_per_mm, 30, 33)
        rubber = 1 + (rubber - 1) * (0.2 + 0.8 * belt)
        light *= 0.8 + 0.4 * belt
    return rubber, tinted(light, (1.05, 1.0, 0.96))


def empty_belt(view: str, size: tuple[int, int], px_per_mm: float, travel: float) -> Plane:
    """BGR brightness of the belt, after it has run ``travel`` (0 to 1) of its length."""
    rubber, light = _belt(view, *size, px_per_mm)
    start = int(travel * (_BELT_FRAMES - 1) * size[0])
    return light * tinted(rubber[:, start : start + size[0]])


def cast_shadow(frame: Plane, cover: Plane, corner: tuple[int, int], px_per_mm: float) -> None:
    """Darken the frame in place round a can whose top left pixel lies at the corner (x, y)."""
    step = max(1, round(px_per_mm))  # a soft shadow needs only about a pixel a millimetre
    height, width = frame.shape[:2]
    placing = np.array([[1, 0, corner[0] + 1.5 * step], [0, 1, corner[1] + 2 * step]]) / step
    small = cv2.warpAffine(cover, placing, (width // step, height // step))
    lit = tinted(1 - 0.5 * plane(cv2.GaussianBlur(small, (0, 0), 2.5)))
    frame *= cv2.resize(lit, (width, height))


@lru_cache(maxsize=2)
def _noise(count: int) -> Plane:
    """Drawn once and read from a new offset each frame, which is far quicker than fresh draws."""
    values = np.random.default_rng(2).standard_normal(count + _NOISE_OFFSETS, np.float32)
    return values * _NOISE_GREY_LEVELS


def photograph(frame: Plane, rng: np.random.Generator) -> NDArray[np.uint8]:
    """The frame as uint8, with a random gain, colour cast, sub-pixel shift and sensor noise."""
    gains = 255 * rng.uniform(0.85, 1.15) * rng.uniform(0.975, 1.025, 3)
    taps = (bump(plane([-1, 0, 1]), shift, _LENS_BLUR_PX) for shift in rng.uniform(-0.4, 0.4, 2))
    kernel_x, kernel_y = (weights / weights.sum() for weights in taps)
    exposed = cv2.transform(cv2.sepFilter2D(frame, -1, kernel_x, kernel_y), np.diag(gains))
    noise = _noise(frame.size)[rng.integers(_NOISE_OFFSETS) :][: frame.size].reshape(frame.shape)
    return np.asarray(cv2.add(exposed, noise, dtype=cv2.CV_8U), np.uint8)
