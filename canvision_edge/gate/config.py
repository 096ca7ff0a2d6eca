"""The bridges' configuration files. A description completes "Add …" when its key is missing."""

from collections import Counter
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveFloat, ValidationInfo, field_validator

from canvision_edge.devices.gpio import InputPin, OutputPin
from canvision_edge.service.log import Level
from canvision_edge.service.settings import ExistingPath, LocalPath, Settings
from canvision_edge.wire import DEFAULT_ENDPOINT, Endpoint, Subscriber
from canvision_edge.wire.subscriber import DEFAULT_MAX_AGE_MS


def _check_address(text: str) -> str:
    try:
        IPv4Address(text)
    except ValueError:
        raise ValueError(f'"{text}" should be an IPv4 address, like "192.168.0.20"') from None
    return text


def _check_network(text: str) -> str:
    try:
        IPv4Network(text)
    except ValueError:
        raise ValueError(f'"{text}" should be like "192.168.0.10" or "192.168.0.0/28"') from None
    return text


class BridgeConfig(Settings):
    """What both bridges need to know."""

    subscribe: Endpoint = DEFAULT_ENDPOINT
    keys: ExistingPath | None = None
    max_age_ms: float = Field(default=DEFAULT_MAX_AGE_MS, ge=1, le=60_000)
    shadow: bool = False
    log_level: Level = "info"

    def subscriber(self) -> Subscriber:
        """A subscriber to its station."""
        return Subscriber(self.subscribe, keys=self.keys, max_age_ms=self.max_age_ms)


class ModbusConfig(BridgeConfig):
    """The Modbus bridge's file."""

    listen: Annotated[str, AfterValidator(_check_address)] = "127.0.0.1"
    port: int = Field(default=5020, ge=0, le=65535)
    allow: tuple[Annotated[str, AfterValidator(_check_network)], ...] = Field(
        default=("127.0.0.1",), min_length=1
    )
    trigger_ms: float = Field(default=20, ge=1, le=60_000)
    buffered_results: int = Field(default=256, ge=64, le=4096)
    defect_kinds: tuple[str, ...] = Field(default=(), max_length=998)


class EncoderBelt(InputPin):
    """A belt whose travel is counted. A count is one pulse, and pulses are not debounced."""

    type: Literal["encoder"]
    mm_per_count: PositiveFloat = Field(description="the belt's travel for each pulse, like 2.0")
    debounce_ms: float = Field(default=0, ge=0, le=1000)


class TimedBelt(InputPin):
    """A belt that moves at one speed while its input is active, and otherwise stands."""

    type: Literal["delay"]
    mm_per_s: PositiveFloat = Field(description="the belt's speed while it runs, like 500")


class Track(Settings):
    """Distances along the belt."""

    can_mm: PositiveFloat = Field(description="how far a can moves while it blocks the gate sensor")
    tolerance_mm: PositiveFloat = Field(description="how far a can may be from where it is due")
    camera_to_sensor_mm: PositiveFloat = Field(
        description="a can's travel from its picture, not the photo-eye, to the gate sensor"
    )
    sensor_to_ejector_mm: PositiveFloat = Field(description="the way from gate sensor to ejector")

    @field_validator("tolerance_mm")
    @classmethod
    def _tells_cans_apart(cls, mm: float, info: ValidationInfo) -> float:
        if "can_mm" in info.data and mm >= info.data["can_mm"] / 2:
            raise ValueError("should be under half of can_mm, or a verdict could fit two cans")
        return mm

    @field_validator("camera_to_sensor_mm", "sensor_to_ejector_mm")
    @classmethod
    def _leaves_room(cls, mm: float, info: ValidationInfo) -> float:
        least_mm = info.data.get("can_mm", 0) + info.data.get("tolerance_mm", 0)
        if mm < least_mm:
            raise ValueError(
                f"should be at least can_mm + tolerance_mm, {least_mm:g}, so that a can is "
                "measured before it must be ejected. Move the parts further apart"
            )
        return mm


class Pins(Settings):
    """The ejector's wiring, apart from the belt's input."""

    sensor: InputPin = Field(description="the gate sensor's input, like { pin = 22 }")
    eject: OutputPin = Field(description="the valve's output, like { pin = 23 }")
    health: OutputPin = Field(description="the watchdog relay's output, like { pin = 24 }")
    confirm: InputPin | None = None
    acknowledge: InputPin | None = None


class EjectorConfig(BridgeConfig):
    """The ejector's file."""

    step_ms: float = Field(default=2, ge=0.5, le=50)
    confirm_ms: float = Field(default=500, ge=1, le=60_000)
    hold_file: LocalPath = Path("/var/lib/canvision-ejector/hold")
    track: Track = Field(description="a [track] table of distances")
    belt: EncoderBelt | TimedBelt = Field(
        discriminator="type", description='a [belt] table with type = "encoder" or "delay"'
    )
    pins: Pins = Field(description="a [pins] table")

    @field_validator("belt")
    @classmethod
    def _counts_finely(cls, belt: InputPin, info: ValidationInfo) -> InputPin:
        track = info.data.get("track")
        if track and isinstance(belt, EncoderBelt) and belt.mm_per_count > track.tolerance_mm:
            raise ValueError("mm_per_count should be at most tolerance_mm. Fit a finer encoder")
        return belt

    @field_validator("pins")
    @classmethod
    def _each_once(cls, pins: Pins, info: ValidationInfo) -> Pins:
        used = Counter(each.pin for each in (*dict(pins).values(), info.data.get("belt")) if each)
        if twice := [str(pin) for pin, times in used.items() if times > 1]:
            raise ValueError(f"GPIO {', '.join(twice)} is used twice. Give each job its own pin")
        return pins

    @property
    def inputs(self) -> dict[str, InputPin]:
        """Every input, by name. Unless its ``bias`` is set, a cut gate sensor reads as blocked."""
        sensor = self.pins.sensor
        bias = sensor.bias or ("down" if sensor.active_low else "up")
        pins = {name: pin for name, pin in self.pins if isinstance(pin, InputPin)}
        return pins | {"belt": self.belt, "sensor": sensor.model_copy(update={"bias": bias})}

    @property
    def outputs(self) -> dict[str, OutputPin]:
        """Every output, by name."""
        return {"eject": self.pins.eject, "health": self.pins.health}
