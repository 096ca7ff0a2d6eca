"""Flat-field correction: evens out the lamps and the lens's dark corners."""

import cv2
import numpy as np

from canvision_edge.core import Box
from canvision_edge.vision.arrays import Floats, Image, Size

_GRID = (32, 24)  # coarse, so that a mark on the card is not copied into every picture
_STEPS = 128  # a stored value v multiplies by 1 + v/128, so up to threefold


def crop(image: Image, box: Box) -> Image:
    """The part of an image inside a box, sharing its memory."""
    x, y, width, height = box
    return image[y : y + height, x : x + width]


def card_levels(card: Image) -> Floats:
    """The smoothed levels of a picture of a plain card, as (24, 32, 3) float32."""
    coarse = cv2.resize(card.astype(np.float32), _GRID, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.medianBlur(coarse, 3))


def flat_field(levels: Floats) -> Image:
    """What to add to each place of each channel to match its brightest, in 128ths.

    Nothing is darkened, since that would hide glare.
    """
    gains = levels.max((0, 1)) / np.maximum(levels, 1)
    return np.asarray(np.clip(np.rint((gains - 1) * _STEPS), 0, 255), np.uint8)


def spread(flat: Image, size: Size) -> Image:
    """A flat field at the size of the picture that it was measured on."""
    return np.asarray(cv2.resize(flat, size))


def correct(image: Image, flat: Image) -> Image:
    """A corrected copy of a BGR image. ``flat`` has its shape."""
    return np.asarray(cv2.add(image, cv2.multiply(image, flat, scale=1 / _STEPS)))
