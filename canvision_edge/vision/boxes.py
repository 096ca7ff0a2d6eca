"""From a map of scores to boxes."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from canvision_edge.vision.arrays import STRIDE_PX, Floats

MOST_BOXES = 12
_ZOOM = 4  # the map is interpolated, so that a box's edge can lie between two patches
_LEVELS = (0.6, 0.75, 0.9, 1.0)  # of a peak's height


class Peak(NamedTuple):
    """A cell that is worse than those round it, and its surroundings that are nearly as bad.

    Attributes:
        cell: Row and column.
        box: x, y, width and height in working pixels.
    """

    cell: tuple[int, int]
    box: tuple[int, int, int, int]


def find_peaks(scores: Floats) -> Iterator[Peak]:
    """The places that score above 1, worst first. ``scores`` is float32, one for each cell."""
    fine = np.asarray(cv2.resize(scores, None, fx=_ZOOM, fy=_ZOOM))
    summits = scores == cv2.dilate(scores, np.ones((3, 3), np.uint8))  # a slope gets no box
    remaining, step = scores * summits, STRIDE_PX // _ZOOM
    for _ in range(MOST_BOXES):
        _, height, _, (column, row) = cv2.minMaxLoc(remaining)
        if height <= 1:
            return
        left, top = column * _ZOOM, row * _ZOOM
        _, summit, _, (x, y) = cv2.minMaxLoc(fine[top : top + _ZOOM, left : left + _ZOOM])
        # A ring or an L has its box's middle on sound metal, so the level rises until it has not.
        for level in _LEVELS:
            region = np.asarray(cv2.compare(fine, level * summit, cv2.CMP_GE))  # type: ignore[call-overload]
            *_, (box_x, box_y, width, depth) = cv2.floodFill(region, None, (left + x, top + y), 1)
            if region[box_y + depth // 2, box_x + width // 2] == 1:
                break
        yield Peak((row, column), (box_x * step, box_y * step, width * step, depth * step))

        rows = slice(max(box_y - 2, 0) // _ZOOM, (box_y + depth + 1) // _ZOOM + 1)
        columns = slice(max(box_x - 2, 0) // _ZOOM, (box_x + width + 1) // _ZOOM + 1)
        remaining[rows, columns] = 0
        fine[box_y : box_y + depth, box_x : box_x + width] = 0
