"""The undamaged surface of a simulated can, pixel by pixel, as each camera sees it."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from canvision_edge.simulation import _artwork
from canvision_edge.simulation._fields import Plane, bump, clouds, plane, ramp, sample, tinted
from canvision_edge.simulation._lighting import shade
from canvision_edge.simulation.specimens import BODY_RADIUS_MM, HALF_HEIGHT_MM, RIM_RADIUS_MM, Can

_SEAM_MM = 3.2
_PERSPECTIVE = 0.045  # how much taller the near wall looks than the edges
_TIN = (0.93, 0.92, 0.91)
_LACQUER = (0.68, 0.87, 0.92)


@dataclass(frozen=True, eq=False)
class Surface:
    """Planes of one height and width, centred on the can.

    Attributes:
        x_mm: Each pixel's place, right of the centre.
        y_mm: Each pixel's place, below the centre.
        cover: The share of the pixel that the can covers.
        normal_x: The normal's rightward part.
        normal_y: The normal's downward part.
        gloss: Mirror-like reflectance, BGR.
        matte: Diffuse reflectance, BGR.
    """

    x_mm: Plane
    y_mm: Plane
    cover: Plane
    normal_x: Plane
    normal_y: Plane
    gloss: Plane
    matte: Plane

    def window(self, area: tuple[slice, slice]) -> "Surface":
        """A part that shares its memory with the whole."""
        return Surface(**{name: values[area] for name, values in vars(self).items()})

    def over(self, view: str, background: Plane) -> Plane:
        """The lit can in front of a BGR background."""
        lit = shade(view, self.normal_x, self.normal_y, self.gloss, self.matte)
        return plane(cv2.blendLinear(lit, background, self.cover, 1 - self.cover))


def side_stretch(x_mm: Plane) -> Plane:
    """How much perspective lengthens the wall at each distance from the axis."""
    return plane(1 + _PERSPECTIVE * np.sqrt(np.maximum(1 - (x_mm / RIM_RADIUS_MM) ** 2, 0)))


def _grid(half_height_mm: float, px_per_mm: float) -> tuple[Plane, ...]:
    halves = (math.ceil((half + 1.5) * px_per_mm) for half in (RIM_RADIUS_MM, half_height_mm))
    return tuple(np.meshgrid(*(plane(np.arange(-half, half + 1) / px_per_mm) for half in halves)))


@lru_cache(maxsize=2)
def _blank_side(px_per_mm: float) -> tuple[Surface, Plane, Plane]:
    """The bare wall, with each pixel's turn round the axis (one row) and its height in mm."""
    x, y = _grid(HALF_HEIGHT_MM * (1 + _PERSPECTIVE), px_per_mm)
    height = y / side_stretch(x)
    from_end = HALF_HEIGHT_MM - np.abs(height)
    seam = ramp(from_end, _SEAM_MM + 0.25, _SEAM_MM - 0.25)
    across = np.clip(1 - 2 * from_end / _SEAM_MM, -1, 1)
    beaded = ramp(np.abs(height), 3.5, 5.5) * ramp(np.abs(height), 39.5, 37.5)
    beads = beaded * np.sin(height * (math.tau / 4.3))
    swell = 0.22 * beaded * np.cos(height * (math.tau / 4.3))
    radius = BODY_RADIUS_MM + swell + seam * (RIM_RADIUS_MM - BODY_RADIUS_MM - 0.6 * across**4)
    cover = np.clip(np.minimum(radius - np.abs(x), from_end) * px_per_mm + 0.5, 0, 1)
    neck = 0.3 * bump(from_end, _SEAM_MM + 0.8, 1.0)
    normal_y = 0.3 * beads + np.sign(y) * (0.7 * seam * across**3 - neck) + height / 520
    lit = 1 - 0.65 * bump(from_end, _SEAM_MM + 0.3, 0.55)
    gloss = tinted(lit * (1 - seam), _TIN) + tinted(0.85 * lit * seam, _LACQUER)
    matte = tinted(lit * (0.04 + 0.16 * seam), _LACQUER)
    turn = plane(np.arcsin(np.clip(x[:1] / BODY_RADIUS_MM, -1, 1)) / math.tau)
    normal_x = np.clip(x / radius, -1, 1)
    return Surface(x, y, cover, normal_x, normal_y, gloss, matte), turn, height


def _side(can: Can, px_per_mm: float) -> Surface:
    blank, turn, height = _blank_side(px_per_mm)
    turn = (turn + can.rotation_deg / 360) % 1
    around_mm, label_height_mm = _artwork.LABEL_SIZE_MM
    from_weld = ((turn + 0.5) % 1 - 0.5) * around_mm
    wall = ramp(np.abs(height), HALF_HEIGHT_MM - _SEAM_MM, HALF_HEIGHT_MM - _SEAM_MM - 0.5)
    weld = wall * bump(from_weld, 0, 0.9)
    gloss = blank.gloss * tinted(1 - 0.55 * weld)
    matte = blank.matte + tinted(0.09 * wall * bump(from_weld, 0, 3.5), (0.8, 0.95, 1))
    normal_x = blank.normal_x + weld * (0.25 * from_weld)
    normal_y = blank.normal_y
    if can.printed:
        inked = wall * ramp(np.abs(from_weld), 2.4, 2.8)
        columns = np.broadcast_to(turn * (around_mm * _artwork.LABEL_PX_PER_MM), height.shape)
        rows = (height + label_height_mm / 2) * _artwork.LABEL_PX_PER_MM
        ink = sample(_artwork.label(), columns, rows)
        matte += tinted(0.85 * inked) * ink
        gloss *= tinted(1 - 0.74 * inked)
    return replace(blank, normal_x=normal_x, normal_y=normal_y, gloss=gloss, matte=matte)


@lru_cache(maxsize=2)
def _blank_end(px_per_mm: float) -> Surface:
    """A centre panel, three expansion rings, the countersink and the double seam."""
    x, y = _grid(RIM_RADIUS_MM, px_per_mm)
    radius = np.maximum(np.hypot(x, y), 1e-3)
    steps = ((19.5, 0.7, -0.4), (22, 0.9, 0.45), (24.5, 0.8, -0.45), (27, 0.9, 0.4))
    rim = ((29.5, 0.8, -0.42), (32.6, 0.9, 0.5), (35.2, 0.8, -0.75), (37.9, 0.6, 0.8))
    outward = radius / 330
    for at_mm, width_mm, tilt in steps + rim:
        outward += tilt * bump(radius, at_mm, width_mm)
    lit = 1 - 0.6 * bump(radius, 34.2, 0.8) + 0.25 * bump(radius, 36.7, 0.7)
    cover = np.clip((RIM_RADIUS_MM - radius) * px_per_mm + 0.5, 0, 1)
    normals = outward * x / radius, outward * y / radius
    return Surface(x, y, cover, *normals, tinted(0.8 * lit, _LACQUER), tinted(0.14 * lit, _LACQUER))


def _end(can: Can, px_per_mm: float, rng: np.random.Generator) -> Surface:
    blank = _blank_end(px_per_mm)
    code = _artwork.date_code(rng)
    middle = np.array(code.shape[::-1]) / 2
    placing = cv2.getRotationMatrix2D(middle.tolist(), can.rotation_deg, 0.115 * px_per_mm)
    size = blank.cover.shape[::-1]
    placing[:, 2] += np.array(size) / 2 - middle + rng.uniform(-1.5, 1.5, 2) * px_per_mm
    ink = plane(cv2.warpAffine(cv2.GaussianBlur(code, (3, 3), 0.6), placing, size))
    clear = tinted(1 - 0.85 * ink)
    return replace(blank, gloss=blank.gloss * clear, matte=blank.matte * clear)


def intact_surface(can: Can, view: str, px_per_mm: float, lamp_shift: Plane) -> Surface:
    """The can without its defects, in planes that the caller may change.

    Args:
        can: The can.
        view: The camera.
        px_per_mm: The scale.
        lamp_shift: Added to the normal's x and y, because lamps stay put while cans do not.
    """
    rng = np.random.default_rng(can.seed)
    surface = _side(can, px_per_mm) if view == "side" else _end(can, px_per_mm, rng)
    shape = surface.cover.shape
    waves = 0.011 * clouds(rng, shape, (6, 5))
    grain = 0.006 * clouds(rng, shape, (260, 36) if view == "side" else (110, 110))
    return replace(
        surface,
        cover=surface.cover.copy(),
        normal_x=surface.normal_x + waves + grain + lamp_shift[0],
        normal_y=surface.normal_y + waves[::-1] + grain[::-1] + lamp_shift[1],
    )
