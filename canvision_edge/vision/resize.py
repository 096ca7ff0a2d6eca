"""Resizing that is quick and does not alias."""

import cv2
import numpy as np

from canvision_edge.vision.arrays import Image, Size


def resize(image: Image, size: Size) -> Image:
    """Halve while that leaves enough pixels, then interpolate.

    Every pixel counts towards the result, as with ``INTER_AREA``, which is several times slower
    unless the ratio is a whole number.
    """
    while True:
        rows, columns = image.shape[:2]
        across, down = (0.5 if columns >= 2 * size[0] else 1), (0.5 if rows >= 2 * size[1] else 1)
        if across == down == 1:
            return image if (columns, rows) == size else np.asarray(cv2.resize(image, size))
        halved = (round(columns * across), round(rows * down))
        image = np.asarray(cv2.resize(image, halved))
