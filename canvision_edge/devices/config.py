"""The tables that describe live cameras and their triggers. Loads no vision library."""

from abc import abstractmethod
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, ValidationInfo, field_validator

from canvision_edge.core import Box
from canvision_edge.core.rules import Region
from canvision_edge.devices.gpio import InputPin
from canvision_edge.service.settings import ExistingPath, Settings

DelayMs = Annotated[float, Field(ge=0, le=10_000)]
_SidePx = Annotated[int, Field(ge=96, le=4096, multiple_of=2)]
_LEAST_AREA_PX = 64
_PER_VIEW = {"area", "after_ms", "travel"}


class LineConfig(Settings):
    """What ``calibrate`` cannot see for itself."""

    belt_speed_mm_s: float = Field(
        ge=0, le=10_000, description="the belt's top speed, or 0 if cans stop for their picture"
    )
    can_diameter_mm: float = Field(ge=20, le=300, description="the diameter across the seam")
    max_blur_mm: float = Field(default=0.2, gt=0, le=10)


class LiveConfig(Settings):
    """A view of a camera that streams. Views that name the same device share it."""

    size: tuple[_SidePx, _SidePx]
    area: Region | None = None
    after_ms: DelayMs | None = None
    travel: Literal["horizontal", "vertical"] = "horizontal"

    @field_validator("area")
    @classmethod
    def _fits(cls, area: Box | None, info: ValidationInfo) -> Box | None:
        if area and (size := info.data.get("size")):
            x, y, width, height = area
            if x + width > size[0] or y + height > size[1] or min(width, height) < _LEAST_AREA_PX:
                raise ValueError(
                    f"should be x, y, width and height of a box inside the {size[0]}x{size[1]} "
                    f"frame, at least {_LEAST_AREA_PX} pixels each way"
                )
        return area

    @property
    @abstractmethod
    def device(self) -> str:
        """The name of the device, for people and for telling which views share one."""

    @property
    def pulse_us(self) -> int | None:
        """The exposure that a hardware trigger imposes, if there is one."""
        return self.trigger_pulse_us if isinstance(self, LibcameraConfig) else None

    @property
    def box(self) -> Box:
        """The part of the frame that belongs to this view."""
        return self.area or (0, 0, *self.size)

    @property
    def axis(self) -> int:
        """0 if cans travel along x, and 1 if along y."""
        return int(self.travel == "vertical")

    def same_settings(self, other: "LiveConfig") -> bool:
        """Whether the two views ask the same of their device."""
        return self.model_dump(exclude=_PER_VIEW) == other.model_dump(exclude=_PER_VIEW)


class LibcameraConfig(LiveConfig):
    """A camera with picamera2's interface."""

    size: tuple[_SidePx, _SidePx] = (1456, 1088)
    id: str = ""
    fps: float = Field(default=60, ge=5, le=240)
    trigger_pulse_us: int | None = Field(default=None, ge=10, le=100_000)

    @property
    def device(self) -> str:
        """The name of the device."""
        return f"camera {self.id}".strip()


class PiConfig(LibcameraConfig):
    """A Raspberry Pi camera."""

    type: Literal["pi"]


class SimulatedPiConfig(LibcameraConfig):
    """A Raspberry Pi camera on the simulated rig."""

    type: Literal["simulated_pi"]
    size: tuple[_SidePx, _SidePx] = (512, 384)
    id: Literal["side", "top", "mirror"] = Field(description='"side", "top" or "mirror"')


class UsbConfig(LiveConfig):
    """A camera that OpenCV can open."""

    type: Literal["usb"]
    size: tuple[_SidePx, _SidePx] = (640, 480)
    index: NonNegativeInt = 0

    @property
    def device(self) -> str:
        """The name of the device."""
        return f"USB camera {self.index}"


class VideoConfig(LiveConfig):
    """A video file, played over and over at its own speed."""

    type: Literal["video"]
    size: tuple[_SidePx, _SidePx] = (640, 480)
    path: ExistingPath = Field(description="the path of a video file")

    @property
    def device(self) -> str:
        """The name of the device."""
        return f"video {self.path}"


class PhotoEyeConfig(InputPin):
    """A sensor on the header that is active while a can is in front of it."""

    type: Literal["photo_eye"]
    delay_ms: DelayMs | None = None


class SimulatedEyeConfig(Settings):
    """The photo-eye of the simulated rig."""

    type: Literal["simulated_eye"]
    delay_ms: DelayMs | None = None


class PictureConfig(Settings):
    """A trigger from the picture itself."""

    type: Literal["picture"]
    view: str = Field(description='the name of the view to watch, like "top"')
