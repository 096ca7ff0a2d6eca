"""What every kind of open camera offers. Times are those of ``time.monotonic_ns``."""

import math
from dataclasses import dataclass
from typing import Protocol

from pydantic import PositiveFloat, PositiveInt

from canvision_edge.core import CanvisionError
from canvision_edge.service.settings import Settings
from canvision_edge.vision.arrays import Image

_ROW_US = 30  # a sensor rounds its exposure to whole rows


class CameraError(CanvisionError):
    """A camera cannot be opened, or has no picture of a can."""


class Controls(Settings):
    """The settings that lock a picture. Those that a camera lacks are None.

    Attributes:
        colour_gains: Red and blue.
    """

    exposure_us: PositiveInt
    gain: PositiveFloat
    colour_gains: tuple[PositiveFloat, PositiveFloat] | None = None
    lens_dioptres: float | None = None

    def confirmed_by(self, seen: "Controls | None") -> bool:
        """Whether a frame's metadata shows these settings, allowing for the sensor's rounding."""
        if seen is None:
            return False
        checks = [
            math.isclose(self.exposure_us, seen.exposure_us, rel_tol=0.03, abs_tol=_ROW_US),
            math.isclose(self.gain, seen.gain, rel_tol=0.05),
        ]
        if self.colour_gains:
            pairs = zip(self.colour_gains, seen.colour_gains or (0, 0), strict=True)
            checks += (math.isclose(asked, given, rel_tol=0.01) for asked, given in pairs)
        if self.lens_dioptres is not None:
            lens = seen.lens_dioptres
            checks.append(lens is not None and abs(lens - self.lens_dioptres) < 0.05)
        return all(checks)

    def __str__(self) -> str:
        words = f"{self.exposure_us} µs at gain {self.gain:.2f}"
        if self.colour_gains:
            words += ", red {:.2f}, blue {:.2f}".format(*self.colour_gains)
        if self.lens_dioptres is not None:
            words += f", lens at {self.lens_dioptres:.2f} dioptres"
        return words


@dataclass(frozen=True, slots=True)
class Limits:
    """The least and the most of each control. ``lens_dioptres`` is None for a manual lens."""

    exposure_us: tuple[int, int]
    gain: tuple[float, float]
    lens_dioptres: tuple[float, float] | None
    has_colour: bool


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """One picture from a camera.

    Attributes:
        image: BGR. Nobody alters it.
        at_ns: When its exposure began.
        period_ns: The time from one frame to the next.
        reach_ns: It may stand for a can that arrived up to this long before ``at_ns``.
        mode: The sensor, and the part of it that was read. They decide the field of view.
        controls: What the metadata says, if there is any.
    """

    image: Image
    at_ns: int
    period_ns: int
    reach_ns: int
    mode: str
    controls: Controls | None = None


class Sensor(Protocol):
    """An open camera.

    Attributes:
        limits: None if its picture cannot be locked.
    """

    limits: Limits | None

    def read(self, timeout_s: float) -> Frame | None:
        """The next frame, or None if none comes in time."""

    def apply(self, controls: Controls) -> None:
        """Ask for these settings. Frames show when they have taken effect."""

    def close(self) -> None:
        """Let other programs use the camera."""
