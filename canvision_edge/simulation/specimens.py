"""What a simulated can is: its dimensions, its finish and its defects."""

import math
from dataclasses import dataclass

import numpy as np

from canvision_edge.core import ConfigError

BODY_RADIUS_MM = 36.5
RIM_RADIUS_MM = 38.0
HALF_HEIGHT_MM = 55.0

VIEWS = ("side", "top")
_SIZES_MM = {
    "dent": (10.0, 26.0),
    "scratch": (10.0, 30.0),
    "rust": (4.0, 13.0),
    "pinhole": (1.2, 2.2),
    "flange": (11.0, 24.0),
}
DEFECT_KINDS = tuple(_SIZES_MM)


def check_name(what: str, name: str, known: tuple[str, ...]) -> None:
    """Raise ConfigError unless the name is a known one."""
    if name not in known:
        raise ConfigError(f"There is no {what} {name!r}. Choose one of: {', '.join(known)}.")


@dataclass(frozen=True, slots=True)
class Flaw:
    """A defect that a simulated can truly has.

    Attributes:
        kind: One of ``DEFECT_KINDS``.
        view: The one view that shows it.
        size_mm: Its length on the metal. Towards the edge of the side it looks narrower.
        x_mm: Right of the can's centre, as the camera sees it.
        y_mm: Below the can's centre. Flange damage moves to the nearest point of a rim.
        seed: Decides its outline and direction.
    """

    kind: str
    view: str
    size_mm: float
    x_mm: float = 0.0
    y_mm: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        check_name("defect kind", self.kind, DEFECT_KINDS)
        check_name("view", self.view, VIEWS)
        if not 0.1 <= self.size_mm <= 60:
            raise ConfigError(f"A defect cannot be {self.size_mm} mm long. Use 0.1 to 60 mm.")
        if self.view == "side":
            on_can = abs(self.x_mm) <= BODY_RADIUS_MM and abs(self.y_mm) <= HALF_HEIGHT_MM
            bounds = f"x_mm within ±{BODY_RADIUS_MM} and y_mm within ±{HALF_HEIGHT_MM}"
        else:
            on_can = math.hypot(self.x_mm, self.y_mm) <= RIM_RADIUS_MM
            bounds = f"it within {RIM_RADIUS_MM} mm of the centre"
        if not on_can:
            raise ConfigError(f"({self.x_mm}, {self.y_mm}) mm is off the can. Keep {bounds}.")


@dataclass(frozen=True, slots=True)
class Can:
    """One simulated can.

    Attributes:
        defects: Empty for a good can.
        printed: Whether the body bears artwork. The end is the same either way.
        rotation_deg: Turns the weld, the artwork and the date code, but not the defects.
        seed: Decides the date code and the grain and waviness of the metal.
    """

    defects: tuple[Flaw, ...] = ()
    printed: bool = False
    rotation_deg: float = 0.0
    seed: int = 0


def random_can(
    rng: np.random.Generator,
    *,
    defect: str | None = None,
    printed: bool = False,
    view: str | None = None,
) -> Can:
    """A can at any rotation: good, or with one defect of the given kind.

    Args:
        rng: The source of every choice.
        defect: One of ``DEFECT_KINDS``, or None for a good can.
        printed: Whether the body bears artwork.
        view: The view that bears the defect. Either, when None.
    """
    if view is not None:
        check_name("view", view, VIEWS)
    defects = () if defect is None else (_random_flaw(rng, defect, view),)
    return Can(defects, printed, rng.uniform(0, 360), int(rng.integers(2**32)))


def _random_flaw(rng: np.random.Generator, kind: str, view: str | None) -> Flaw:
    check_name("defect kind", kind, DEFECT_KINDS)
    view = view or VIEWS[rng.integers(len(VIEWS))]
    size_mm = rng.uniform(*_SIZES_MM[kind])
    margin_mm = 4 + size_mm / 4
    if view == "side":
        x_mm = rng.uniform(-1, 1) * (BODY_RADIUS_MM - margin_mm)
        y_mm = rng.uniform(-1, 1) * (HALF_HEIGHT_MM - margin_mm)
    else:
        radius_mm = math.sqrt(rng.random()) * (RIM_RADIUS_MM - margin_mm)
        bearing = rng.uniform(0, math.tau)
        x_mm, y_mm = radius_mm * math.cos(bearing), radius_mm * math.sin(bearing)
    return Flaw(kind, view, size_mm, x_mm, y_mm, int(rng.integers(2**32)))
