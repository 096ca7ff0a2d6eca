"""Pictures of simulated steel cans on a belt, with the truth about their defects."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from canvision_edge.core import ConfigError
from canvision_edge.datasets.samples import Mark
from canvision_edge.simulation._damage import inflict
from canvision_edge.simulation._fields import plane
from canvision_edge.simulation._scene import cast_shadow, empty_belt, photograph
from canvision_edge.simulation._surfaces import intact_surface
from canvision_edge.simulation.specimens import (
    DEFECT_KINDS,
    VIEWS,
    Can,
    Flaw,
    check_name,
    random_can,
)

__all__ = ["DEFECT_KINDS", "VIEWS", "Can", "Flaw", "Shot", "frame_size", "random_can", "render"]

_DEFAULT_SIZE = {"side": (384, 512), "top": (448, 448)}
_FIELD_MM = {"side": (102, 136), "top": (96, 96)}  # the least that a frame shows
_JITTER = 0.04  # of the frame's width and height, each way
_SIDE_PX = (96, 4096)


@dataclass(frozen=True, eq=False)
class Shot:
    """One simulated frame.

    Attributes:
        image: (height, width, 3) uint8, BGR.
        marks: One for each defect that this view bears, in the can's order.
        px_per_mm: The scale at the can.
    """

    image: NDArray[np.uint8]
    marks: tuple[Mark, ...]
    px_per_mm: float


def frame_size(view: str, size: tuple[int, int] | None = None) -> tuple[int, int]:
    """The width and height that ``render`` gives.

    Raises:
        ConfigError: The view is unknown, or the size cannot be rendered.
    """
    check_name("view", view, VIEWS)
    width, height = size or _DEFAULT_SIZE[view]
    least, most = _SIDE_PX
    if not (least <= width <= most and least <= height <= most):
        raise ConfigError(
            f"A frame of {width}x{height} cannot be simulated. "
            f"Keep its width and height between {least} and {most} pixels."
        )
    return width, height


def render(
    can: Can | None, view: str, rng: np.random.Generator, *, size: tuple[int, int] | None = None
) -> Shot:
    """Photograph a can, or the empty belt for None.

    Args:
        can: What stands on the belt.
        view: One of ``VIEWS``.
        rng: Decides position, light, belt and noise. The draws do not depend on the can, so equal
            generators give frames that differ only where the cans do.
        size: Width and height in pixels. The can keeps its proportions, and belt fills the rest.

    Raises:
        ConfigError: The view is unknown, or the size cannot be rendered.
    """
    size = frame_size(view, size)
    px_per_mm = float(np.divide(size, _FIELD_MM[view]).min())
    frame = empty_belt(view, size, px_per_mm, rng.random())
    jitter = rng.uniform(-_JITTER, _JITTER, 2)
    marks: tuple[Mark, ...] = ()
    if can is not None:
        surface = intact_surface(can, view, px_per_mm, plane(0.5 * jitter))
        height, width = surface.cover.shape
        left, top = (int(at) for at in (0.5 + jitter) * size - (width / 2, height / 2))
        cast_shadow(frame, surface.cover, (left, top), px_per_mm)
        behind = frame[top : top + height, left : left + width]
        flaws = (flaw for flaw in can.defects if flaw.view == view)
        marks = tuple(inflict(flaw, surface, behind, px_per_mm, (left, top)) for flaw in flaws)
        behind[:] = surface.over(view, behind)
    return Shot(photograph(frame, rng), marks, px_per_mm)
