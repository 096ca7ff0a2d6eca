"""Paints out a blemish of a given size, to learn whether anything larger is there."""

from collections.abc import Iterator

import cv2
import numpy as np

from canvision_edge.vision.arrays import STRIDE_PX, Floats

MOST_BLEMISHES = 3
"""A can with more than this many is rejected, however small they are."""

_GUESSES = 2


def erase_blemish(picture: Floats, near: tuple[int, int], diameter_px: float) -> Iterator[Floats]:
    """Copies of a picture, each with a disc painted out at a likely spot near a point (x, y)."""
    radius = diameter_px / 2 + 1  # resizing and denoising spread a blemish by about a pixel
    reach = STRIDE_PX + 2 * int(radius) + 2
    left, top = (max(value - reach, 0) for value in near)
    area = np.s_[top : near[1] + reach, left : near[0] + reach]
    before = picture[area]

    # A spot differs from both its row and its column; a bead or a line of glare from only one.
    length = 2 * int(diameter_px) + 5
    fills = [_median_along(before, axis, length) for axis in (0, 1)]
    contrast = np.minimum(*(np.abs(before - fill).sum(2) for fill in fills))
    contrast = np.asarray(cv2.GaussianBlur(contrast, (0, 0), max(radius / 2, 0.8)))
    down, across = np.ogrid[: before.shape[0], : before.shape[1]]
    contrast[np.maximum(abs(across + left - near[0]), abs(down + top - near[1])) > STRIDE_PX] = 0
    for _ in range(_GUESSES):
        _, _, _, (x, y) = cv2.minMaxLoc(contrast)
        distance = np.hypot(across - x, down - y)
        ring = (distance > radius) & (distance <= radius + 3)
        fill = fills[int(np.argmin([np.abs(before - fill)[ring].sum() for fill in fills]))]
        erased = picture.copy()
        erased[area][distance <= radius] = fill[distance <= radius]
        yield erased
        contrast[distance <= 2 * radius] = 0


def _median_along(values: Floats, axis: int, length: int) -> Floats:
    padding = [(length // 2,) * 2 if index == axis else (0, 0) for index in range(values.ndim)]
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(values, padding, "reflect"), length, axis
    )
    return np.asarray(np.partition(windows, length // 2)[..., length // 2])
