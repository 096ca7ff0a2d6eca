"""Defects worked into the surface of a simulated can, and the marks that say where they show."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from canvision_edge.datasets.samples import Mark
from canvision_edge.simulation._fields import Plane, bump, clouds, plane, ramp, sample, tinted
from canvision_edge.simulation._surfaces import Surface, side_stretch
from canvision_edge.simulation.specimens import HALF_HEIGHT_MM, RIM_RADIUS_MM, Flaw

_VISIBLE = 10 / 255  # the least change of brightness that is marked


@dataclass(frozen=True, eq=False)
class _Site:
    """The surface round one defect. ``along`` and ``across`` reach 1 at the defect's ends."""

    surface: Surface
    along: Plane
    across: Plane
    radius_mm: float
    px_per_mm: float
    direction: tuple[float, float]
    rng: np.random.Generator

    @property
    def pixel(self) -> float:
        """One pixel, in the units of ``along``."""
        return 1 / (self.radius_mm * self.px_per_mm)

    def noise(self, cells: int) -> Plane:
        return clouds(self.rng, self.along.shape, (cells, cells))

    def paint(self, cover: Plane, colour: Plane) -> None:
        """Replace the finish with a matte colour."""
        self.surface.gloss[:] *= 1 - cover[..., None]
        self.surface.matte[:] += cover[..., None] * (colour - self.surface.matte)

    def drag(self, distance: Plane) -> None:
        """Move the metal, and what is printed on it, in the direction of ``across``."""
        rows, columns = np.indices(distance.shape, np.float32)
        right, down = (part * distance / self.pixel for part in self.direction)
        moved = self.surface
        for values in (moved.cover, moved.normal_x, moved.normal_y, moved.gloss, moved.matte):
            values[:] = sample(values, columns - right, rows - down)

    def press(self, depth: Plane) -> None:
        """Push the metal in by a depth in the units of ``along``."""
        slope_y, slope_x = np.gradient(depth, self.pixel)
        self.surface.normal_x[:] += np.clip(slope_x, -0.7, 0.7)
        self.surface.normal_y[:] += np.clip(slope_y, -0.7, 0.7)
        # A hollow sees less of the lamps, and its wall that faces away from them still less.
        lit = np.clip(1 - 1.5 * depth - 0.8 * (slope_y + 0.5 * slope_x), 0.3, 1.3)[..., None]
        self.surface.gloss[:] *= lit
        self.surface.matte[:] *= lit


def _dent(site: _Site) -> None:
    width = site.rng.uniform(0.55, 0.9)
    across = site.across + 0.05 * site.noise(5)
    bowl = np.maximum(1 - (site.along**2 + (across / width) ** 2) / 1.25, 0) ** 3
    crease = 1 - site.rng.uniform(0.4, 1.1) * np.hypot(across, 0.04)
    depth = site.rng.uniform(0.22, 0.3) * width * bowl * crease
    site.drag(0.7 * depth)
    site.press(depth)
    # The fold catches the light on one side, even where ink dulls the metal.
    fold = bowl * bump(across, 0.07, max(0.05, site.pixel))
    site.surface.matte[:] += tinted(0.3 * fold)


def _scratch(site: _Site) -> None:
    """A bright burr beside a dark groove, so that it shows in glare and in shadow alike."""
    bend = site.rng.uniform(-0.2, 0.2) * site.along**2
    off = site.across - bend + 0.006 * site.noise(9)
    half_width = max(site.rng.uniform(0.16, 0.28) / site.radius_mm, 0.7 * site.pixel)
    length = ramp(np.abs(site.along), 1 + site.pixel, 0.85)
    strength = length * np.clip(0.9 + 0.12 * site.noise(16), 0.6, 1)
    site.paint(strength * bump(off, half_width, half_width), plane(0.06))
    site.paint(strength * bump(off, -0.8 * half_width, half_width), plane(1.2))


def _rust(site: _Site) -> None:
    distance = np.hypot(site.along, site.across / site.rng.uniform(0.6, 1))
    speckle = site.noise(max(4, round(4 * site.radius_mm)))
    ragged = distance * np.clip(1.1 + 0.2 * site.noise(7) + 0.13 * speckle, 0.9, 2)
    crust = np.clip(ramp(ragged, 0.9, 0.1) + 0.25 * speckle, 0, 1)
    colour = tinted(1 - crust, (0.14, 0.38, 0.68)) + tinted(crust, (0.07, 0.16, 0.37))
    site.paint(0.95 * ramp(ragged, 1 + site.pixel, 0.7), colour)


def _pinhole(site: _Site) -> None:
    """A black hole with a bright lip."""
    distance = np.hypot(site.along, site.across)
    area = min(1, 2 / site.pixel**2)  # a hole smaller than a pixel fades
    site.paint(0.7 * area * ramp(distance, 1 + site.pixel, 0.9), plane(0.95))
    site.paint(area * ramp(distance, 0.72 + 0.7 * site.pixel, 0.72 - 0.3 * site.pixel), plane(0.02))


def _flange(site: _Site) -> None:
    """The rim knocked inwards, with the metal beside it buckled."""
    along = np.abs(site.along + 0.06 * site.noise(5))
    reach = ramp(np.hypot(along, 0.08), 1, -0.25) * ramp(np.abs(site.across - 0.1), 0.85, 0.15)
    site.drag(reach * site.rng.uniform(0.34, 0.46))
    site.press(reach * (0.16 + 0.025 * site.noise(9)))


_WORK = {"dent": _dent, "scratch": _scratch, "rust": _rust, "pinhole": _pinhole, "flange": _flange}


def _place(flaw: Flaw, rng: np.random.Generator) -> tuple[float, float, float]:
    """The defect's centre in mm, and the bearing of its short axis: into the can, on a rim."""
    if flaw.kind != "flange":
        return flaw.x_mm, flaw.y_mm, rng.uniform(0, math.tau)
    if flaw.view == "side":
        rim_mm = math.copysign(HALF_HEIGHT_MM * float(side_stretch(plane(flaw.x_mm))), flaw.y_mm)
        return flaw.x_mm, rim_mm, math.copysign(math.pi / 2, -rim_mm)
    bearing = math.atan2(flaw.y_mm, flaw.x_mm)
    return RIM_RADIUS_MM * math.cos(bearing), RIM_RADIUS_MM * math.sin(bearing), bearing + math.pi


def inflict(
    flaw: Flaw, surface: Surface, background: Plane, px_per_mm: float, corner: tuple[int, int]
) -> Mark:
    """Damage the surface in place, and mark the pixels whose brightness that changes.

    Args:
        flaw: The defect.
        surface: The can.
        background: What lies behind the surface, at the same size.
        px_per_mm: The scale.
        corner: Where the surface's top left pixel lies in the frame, as x and y.
    """
    rng = np.random.default_rng(flaw.seed)
    x_mm, y_mm, bearing = _place(flaw, rng)
    radius_mm = flaw.size_mm / 2
    reach_mm = 1.15 * radius_mm + 0.6 + 3 / px_per_mm
    left, right = np.searchsorted(surface.x_mm[0], (x_mm - reach_mm, x_mm + reach_mm))
    top, bottom = np.searchsorted(surface.y_mm[:, 0], (y_mm - reach_mm, y_mm + reach_mm))
    area = np.s_[top:bottom, left:right]
    near, behind = surface.window(area), background[area]

    squash = math.sqrt(1 - (x_mm / RIM_RADIUS_MM) ** 2) if flaw.view == "side" else 1
    x, y = (near.x_mm - x_mm) / (radius_mm * max(squash, 0.5)), (near.y_mm - y_mm) / radius_mm
    cos, sin = math.cos(bearing), math.sin(bearing)
    site = _Site(near, y * cos - x * sin, x * cos + y * sin, radius_mm, px_per_mm, (cos, sin), rng)
    before = near.over(flaw.view, behind)
    _WORK[flaw.kind](site)
    after = near.over(flaw.view, behind)

    change = np.abs(np.minimum(after, 1) - np.minimum(before, 1)).max(axis=2)
    shown = (change >= min(_VISIBLE, change.max() / 2)).astype(np.uint8)
    # Parts of a dent mirror the same light as before, but they are dented all the same.
    gap_px = 2 * round(0.1 / site.pixel) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (gap_px, gap_px))
    closed = cv2.morphologyEx(np.pad(shown, gap_px), cv2.MORPH_CLOSE, disc)
    column, row, width, height = cv2.boundingRect(closed)
    box = (corner[0] + int(left) + column - gap_px, corner[1] + int(top) + row - gap_px)
    return Mark(flaw.kind, (*box, width, height), closed[row:, column:][:height, :width] > 0)
