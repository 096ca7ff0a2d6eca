"""The station's configuration file. A description completes "Add …" when its key is missing."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeInt, ValidationInfo, field_validator

from canvision_edge.core.rules import ViewRules
from canvision_edge.devices.timer import CansPerMinute
from canvision_edge.service.log import Level
from canvision_edge.service.settings import ExistingPath, Settings
from canvision_edge.wire import DEFAULT_ENDPOINT, Endpoint
from canvision_edge.wire.endpoints import is_local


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


class ViewConfig(ViewRules):
    """One camera, the model that scores it, and how strictly."""

    model: ExistingPath = Field(description="the path of a model made by `canvision-edge train`")
    camera: FolderConfig | SimulatedConfig = Field(
        discriminator="type", description='a table with type = "folder" or "simulated"'
    )


class LoopConfig(Settings):
    """What the loop itself needs to know."""

    station: str = Field(default="line-1", min_length=1, max_length=64)
    deadline_ms: DeadlineMs = 250
    queue_cans: int = Field(default=64, ge=1, le=1000)


class StationConfig(LoopConfig):
    """The whole file."""

    keys: ExistingPath | None = None
    allow_unencrypted: bool = False
    publish: Endpoint = DEFAULT_ENDPOINT
    request_port: int | None = Field(default=None, ge=1, le=65535)
    log_level: Level = "info"
    trigger: TimerConfig | PlcConfig = Field(
        discriminator="type", description='a [trigger] table with type = "timer" or "plc"'
    )
    views: dict[ViewName, ViewConfig] = Field(
        description="a table for each view, like [views.side]"
    )
    simulation: SimulationConfig = SimulationConfig()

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
    def _has_a_view(cls, views: dict[str, ViewConfig]) -> dict[str, ViewConfig]:
        if not views:
            raise ValueError("empty. Add a table for each view, like [views.side]")
        return views
