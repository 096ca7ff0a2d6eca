"""The simulated belt, wired to a station's photo-eye and to the GPIO ejector."""

from pathlib import Path
from typing import Literal

from canvision_edge.devices.gpio import Edge, InputPin, OutputPin
from canvision_edge.devices.photo_eye import EYE
from canvision_edge.gate.config import EjectorConfig, EncoderBelt, Pins, TimedBelt, Track
from canvision_edge.simulation.cable import Cable
from canvision_edge.simulation.conveyor import (
    CAN_STEPS,
    EJECTOR_STEPS,
    SENSOR_STEPS,
    STEP_MM,
    Step,
)

Tracking = Literal["encoder", "delay"]


def ejector_config(
    endpoint: str, tracking: Tracking, step_s: float, hold_file: Path, max_age_ms: float
) -> EjectorConfig:
    """The settings that fit the simulated belt."""
    return EjectorConfig(
        subscribe=endpoint,
        max_age_ms=max_age_ms,
        hold_file=hold_file,
        track=Track(
            can_mm=CAN_STEPS * STEP_MM,
            tolerance_mm=1.5 * STEP_MM,
            camera_to_sensor_mm=SENSOR_STEPS * STEP_MM,
            sensor_to_ejector_mm=(EJECTOR_STEPS - SENSOR_STEPS) * STEP_MM,
        ),
        belt=EncoderBelt(type="encoder", pin=5, mm_per_count=STEP_MM)
        if tracking == "encoder"
        else TimedBelt(type="delay", pin=5, mm_per_s=STEP_MM / step_s),
        pins=Pins(
            sensor=InputPin(pin=22),
            eject=OutputPin(pin=23),
            health=OutputPin(pin=24),
            confirm=InputPin(pin=25),
        ),
    )


class EjectorWiring:
    """Includes the watchdog relay: the belt takes a step only if health has toggled since the last.

    Attributes:
        station: The photo-eye's cable.
        ejector: The ejector's.
    """

    def __init__(self, tracking: Tracking) -> None:
        self._tracking = tracking
        self._end_ns = 0
        self.station, self.ejector = Cable(), Cable()

    def command(self) -> tuple[bool, bool]:
        """Whether the relay is held in, and whether the valve is open."""
        return "health" in self.ejector.changed_outputs(), self.ejector.levels["eject"]

    def sense(self, step: Step) -> None:
        """Send each program its edges."""
        early_ns = (step.start_ns + step.middle_ns) // 2
        if self._tracking == "encoder":
            belt = [(step.has_moved, early_ns), (False, step.end_ns)]
        else:
            stood = [(False, self._end_ns)] if step.start_ns > self._end_ns else []
            belt = [*stood, (step.has_moved, step.start_ns)]
        self._end_ns = step.end_ns
        edges = [Edge("belt", active, at_ns) for active, at_ns in belt]
        edges.append(Edge("sensor", step.sensor, step.middle_ns))
        edges.append(Edge("confirm", step.can_left, step.end_ns))
        self.ejector.drive(edges, step.end_ns)
        self.station.drive([Edge(EYE, step.eye, step.middle_ns)])

    def close(self) -> None:
        """Unplug both cables."""
        self.station.close()
        self.ejector.close()
