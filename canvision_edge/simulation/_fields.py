"""Smooth shapes and random textures, as float32 planes."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Plane = NDArray[np.floating[Any]]
"""(height, width) or (height, width, 3) in BGR order. Always float32."""


def plane(values: ArrayLike) -> Plane:
    """The values as float32."""
    return np.asarray(values, np.float32)


def bump(values: Plane, centre: float, width: float) -> Plane:
    """A bell that is 1 at the centre and 1/e one width away."""
    # The cap keeps denormal numbers out, which are slow.
    return plane(np.exp(-np.minimum(np.square((values - centre) / width), 30)))


def ramp(values: Plane, zero: float, one: float) -> Plane:
    """A smooth step from 0 to 1 between two values, in either order."""
    share = np.clip((values - zero) / (one - zero), 0, 1)
    return plane(share * share * (3 - 2 * share))


def clouds(rng: np.random.Generator, shape: tuple[int, ...], cells: tuple[int, int]) -> Plane:
    """Smooth noise of about unit spread, with (rows, columns) of independent cells."""
    coarse = rng.standard_normal(cells, np.float32)
    return plane(cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC))


def tinted(grey: Plane, colour: tuple[float, float, float] = (1, 1, 1)) -> Plane:
    """A grey plane times a BGR colour, white unless given."""
    return plane(cv2.merge([grey * channel for channel in colour]))


def sample(texture: Plane, columns: Plane, rows: Plane) -> Plane:
    """The texture read at fractional pixel positions, with its edge repeated beyond it."""
    at = plane(columns), plane(rows)
    return plane(cv2.remap(texture, *at, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
