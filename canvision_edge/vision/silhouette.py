"""Tells a can from the empty belt, without a model."""

import cv2
import numpy as np

from canvision_edge.core import Box
from canvision_edge.vision.arrays import Image
from canvision_edge.vision.resize import resize

_CHANGE_LEVELS = 28  # above the belt's texture, the noise and a soft shadow
_LEAST_SHARE = 0.02  # of the picture; anything smaller is not a can


def thumbnail(image: Image, longer_side_px: int) -> Image:
    """A smaller copy with the same proportions. A small image is only copied."""
    rows, columns = image.shape[:2]
    scale = min(longer_side_px / max(rows, columns), 1)
    return resize(image, (max(round(columns * scale), 1), max(round(rows * scale), 1))).copy()


def changed(image: Image, belt: Image) -> Image:
    """1 where a BGR image differs from the empty belt's, and otherwise 0, at the belt's size."""
    difference = cv2.absdiff(resize(image, (belt.shape[1], belt.shape[0])), belt)
    mask = (np.maximum.reduce(cv2.split(difference)) > _CHANGE_LEVELS).astype(np.uint8)
    return np.asarray(cv2.medianBlur(mask, 3))


def find_can(image: Image, belt: Image) -> Box | None:
    """The box of the largest thing on the belt, in pixels of ``belt``."""
    reach = 2 * (max(belt.shape) // 60) + 1  # joins the pieces that dark reflections split
    mask = np.pad(changed(image, belt), reach)
    joined = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    pieces = cv2.connectedComponentsWithStats(joined)[2][1:].tolist()
    x, y, width, height, area = max(pieces, key=lambda piece: piece[4], default=[0] * 5)
    if area < _LEAST_SHARE * belt.shape[0] * belt.shape[1]:
        return None
    return x - reach, y - reach, width, height
