"""The station's configuration file. A description completes "Add …" when its key is missing."""

import re
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeInt, ValidationInfo, field_validator

from canvision_edge.core.rules import ViewRules
from canvision_edge.devices.config import (
    LineConfig,
    LiveConfig,
    PhotoEyeConfig,
    PiConfig,
    PictureConfig,
    SimulatedEyeConfig,
    SimulatedPiConfig,
    UsbConfig,
    VideoConfig,
)
from canvision_edge.devices.timer import CansPerMinute
from canvision_edge.history import HistoryConfig
from canvision_edge.service.board import WARMEST_C
from canvision_edge.service.log import Level
from canvision_edge.service.settings import ExistingPath, LocalPath, Settings
from canvision_edge.wire import DEFAULT_ENDPOINT, Endpoint
from canvision_edge.wire.endpoints import is_local

DEFAULT_WEB = "127.0.0.1:8080"

_VIEWS = "a table for each view, like [views.side]"


def _check_view_name(name: str) -> str:
    if not re.fullmatch(r"[\w-]{1,64}", name):
        raise ValueError("a view's name should be 1 to 64 letters, digits, _ or -")
    return name


ViewName = Annotated[str, AfterValidator(_check_view_name)]
DeadlineMs = Annotated[float, Field(ge=1, le=60_000, allow_inf_nan=False)]


class TimerConfig(Settings):
    """Cans at a steady rate."""

    type: Literal["timer"]
    cans_per_minute: CansPerMinute = Field(description="the line's speed, like 300")


class PlcConfig(Settings):
    """Triggers from a PLC, through the Modbus bridge."""

    type: Literal["plc"]


class FolderConfig(Settings):
    """Saved photos in place of a camera."""

    type: Literal["folder"]
    path: ExistingPath = Field(description="the path of a folder of photos")


class SimulatedConfig(Settings):
    """A camera on the simulated line."""

    type: Literal["simulated"]
    shows: Literal["side", "top"] = Field(description='"side" or "top"')


class SimulationConfig(Settings):
    """The cans that every simulated camera sees."""

    cans: int = Field(default=20, ge=1, le=200)
    defective_share: float = Field(default=0.25, ge=0, le=1)
    printed: bool = False
    seed: NonNegativeInt = 0
    pitch_mm: float = Field(default=300, ge=75, le=10_000)
    light: float = Field(default=1, gt=0, le=100)
    flicker: float = Field(default=0, ge=0, le=1)


class PlannedView(ViewRules):
    """One camera, where its model will be, and how strictly it is judged."""

    model: LocalPath = Field(description="the path that its model will have")
    camera: (
        PiConfig | UsbConfig | VideoConfig | FolderConfig | SimulatedConfig | SimulatedPiConfig
    ) = Field(discriminator="type", description='a table like { type = "pi" }')


class ViewConfig(PlannedView):
    """A view whose model has been trained."""

    model: ExistingPath = Field(description="the path of a model made by `canvision-edge train`")


def _check_address(address: str) -> str:
    match = re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>[0-9]{1,5})", address, re.ASCII)
    if match is None or int(match["port"]) > 65535:
        raise ValueError(f"should be HOST:PORT, like {DEFAULT_WEB}")
    return address


def _check_host_name(name: str) -> str:
    if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        raise ValueError('should be a name alone, like "line-1.example.com", with no port or /')
    return name


WebAddress = Annotated[str, AfterValidator(_check_address)]


class AlarmConfig(Settings):
    """When to call for a person."""

    consecutive_rejects: int = Field(default=10, ge=2, le=100_000)
    temperature_c: float = Field(default=WARMEST_C, ge=30, le=110)


class DeskConfig(Settings):
    """What the page, the history and the recipes need to know."""

    data: LocalPath | None = None
    web: WebAddress | None = None
    web_names: tuple[Annotated[str, AfterValidator(_check_host_name)], ...] = ()
    history: HistoryConfig = HistoryConfig()
    alarms: AlarmConfig = AlarmConfig()


class LoopConfig(Settings):
    """What the loop itself needs to know."""

    station: str = Field(default="line-1", min_length=1, max_length=64)
    deadline_ms: DeadlineMs = 250
    queue_cans: int = Field(default=64, ge=1, le=1000)


class RigConfig(DeskConfig, LoopConfig):
    """The whole file, while its models may be still to come."""

    keys: ExistingPath | None = None
    allow_unencrypted: bool = False
    publish: Endpoint = DEFAULT_ENDPOINT
    request_port: int | None = Field(default=None, ge=1, le=65535)
    log_level: Level = "info"
    calibration: LocalPath = Field(default="station.cvcal", validate_default=True)
    line: LineConfig | None = None
    trigger: TimerConfig | PlcConfig | PhotoEyeConfig | PictureConfig | SimulatedEyeConfig = Field(
        discriminator="type", description='a [trigger] table with a type, like "photo_eye"'
    )
    views: Mapping[ViewName, PlannedView] = Field(description=_VIEWS)
    simulation: SimulationConfig = SimulationConfig()

    @property
    def sources(self) -> dict[str, tuple[Path, ViewRules]]:
        """Each view's model and rules."""
        return {name: (view.model, view) for name, view in self.views.items()}

    @property
    def calibration_in_use(self) -> Path | None:
        """The calibration file, if any camera reads one."""
        return self.calibration if self.live and self.calibration.exists() else None

    @property
    def live(self) -> dict[str, LiveConfig]:
        """The cameras that stream, by view."""
        return _live(self.views)

    @property
    def eye(self) -> PhotoEyeConfig | SimulatedEyeConfig | None:
        """The trigger, if it is a photo-eye."""
        trigger = self.trigger
        return trigger if isinstance(trigger, PhotoEyeConfig | SimulatedEyeConfig) else None

    @property
    def is_pulsed(self) -> bool:
        """Whether any camera has a hardware trigger."""
        return any(camera.pulse_us for camera in self.live.values())

    @property
    def is_simulated(self) -> bool:
        """Whether its cameras are those of the simulated rig."""
        return any(view.camera.type == "simulated_pi" for view in self.views.values())

    @field_validator("publish")
    @classmethod
    def _is_guarded(cls, endpoint: str, info: ValidationInfo) -> str:
        has_keys = info.data.get("keys", "reported already") is not None
        if not (is_local(endpoint) or has_keys or info.data.get("allow_unencrypted")):
            raise ValueError(
                "anyone on the network could connect. Make keys with `canvision-edge keys` and "
                'set keys = "FOLDER", or set allow_unencrypted = true'
            )
        return endpoint

    @field_validator("views")
    @classmethod
    def _fit_together(
        cls, views: Mapping[str, PlannedView], info: ValidationInfo
    ) -> Mapping[str, PlannedView]:
        if not views:
            raise ValueError(f"empty. Add {_VIEWS}")
        live, trigger = _live(views), info.data.get("trigger")
        for (name, camera), (other_name, other) in combinations(live.items(), 2):
            if camera.device == other.device and not camera.same_settings(other):
                raise ValueError(
                    f"{name} and {other_name} share the {camera.device}, so only their area, "
                    "after_ms and travel may differ"
                )
        if isinstance(trigger, PictureConfig) and (
            trigger.view not in live or live[trigger.view].pulse_us
        ):
            raise ValueError(
                f'the trigger watches "{trigger.view}". Set trigger.view to a view whose camera '
                "streams without a hardware trigger"
            )
        types = {view.camera.type for view in views.values()} | {trigger and trigger.type}
        if types & {"simulated_pi", "simulated_eye"} and (
            types & {"pi", "photo_eye"} or "simulated_pi" not in types
        ):
            raise ValueError(
                'the simulated rig needs "simulated_pi" cameras, and does not mix with "pi" or '
                '"photo_eye"'
            )
        return views


class StationConfig(RigConfig):
    """The whole file, ready to run."""

    views: Mapping[ViewName, ViewConfig] = Field(description=_VIEWS)


def _live(views: Mapping[str, PlannedView]) -> dict[str, LiveConfig]:
    cameras = {name: view.camera for name, view in views.items()}
    return {name: camera for name, camera in cameras.items() if isinstance(camera, LiveConfig)}
