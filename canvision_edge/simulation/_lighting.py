"""The lamps round a simulated can, as tables of brightness against the surface's normal."""

from functools import cache

import numpy as np

from canvision_edge.simulation._fields import Plane, bump, ramp, sample, tinted

_TABLE_PX = 384
_TABLE_REACH = 1.5

# Normal x and y at which each lamp is mirrored, its half width and half height, and its power.
_LAMPS = {
    "side": (
        (-0.42, -0.08, 0.12, 0.34, 0.72),
        (0.30, -0.12, 0.06, 0.30, 0.58),
        (0.52, -0.05, 0.09, 0.45, 0.26),
        (0.84, 0.0, 0.05, 0.50, 0.42),
        (-0.80, 0.05, 0.05, 0.50, 0.30),
        (-0.08, 0.0, 0.07, 0.22, -0.14),
        (0.0, -0.62, 0.80, 0.16, 0.50),
    ),
    "top": (
        (-0.30, -0.30, 0.22, 0.20, 0.62),
        (0.42, 0.22, 0.14, 0.24, 0.50),
        (-0.03, -0.05, 0.16, 0.16, 0.20),
        (-0.25, 0.52, 0.25, 0.10, 0.22),
    ),
}


@cache
def _tables(view: str) -> tuple[Plane, Plane]:
    """What a mirror and what a matte surface send to the camera, for each normal."""
    axis = np.linspace(-_TABLE_REACH, _TABLE_REACH, _TABLE_PX, dtype=np.float32)
    x, y = np.meshgrid(axis, axis)
    facing = bump(np.hypot(x, 1.3 * y), 0, 0.9)
    room = (0.13 + 0.3 * facing) * (1 - 0.55 * ramp(y, 0.05, 0.45))
    mirrored = tinted(room, (1.03, 1.0, 0.98))
    for index, (lamp_x, lamp_y, width, height, power) in enumerate(_LAMPS[view]):
        distance = (((x - lamp_x) / width) ** 4 + ((y - lamp_y) / height) ** 4) ** 0.25
        glow = 0.7 * ramp(distance, 1.35, 0.65) + 0.3 * bump(distance, 0, 2)
        mirrored += tinted(power * glow, (0.92, 0.98, 1.04) if index % 2 else (1.04, 1.0, 0.98))
    scattered = 0.25 + 0.7 * bump(np.hypot(x + 0.12, 1.2 * (y + 0.15)), 0, 0.95)
    return mirrored, tinted(scattered)


def shade(view: str, normal_x: Plane, normal_y: Plane, gloss: Plane, matte: Plane) -> Plane:
    """BGR brightness, 1 at white, of a surface with mirror-like and matte BGR reflectance."""
    scale = (_TABLE_PX - 1) / (2 * _TABLE_REACH)
    at = (normal_x + _TABLE_REACH) * scale, (normal_y + _TABLE_REACH) * scale
    mirrored, scattered = _tables(view)
    return gloss * sample(mirrored, *at) + matte * sample(scattered, *at)
