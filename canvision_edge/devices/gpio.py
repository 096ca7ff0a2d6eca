"""The Raspberry Pi's 40-pin header, through gpiod. Times are those of ``time.monotonic_ns``."""

import errno
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from pydantic import Field

from canvision_edge.core import CanvisionError
from canvision_edge.service.settings import Settings

if TYPE_CHECKING:  # imported where it is used, since gpiod exists only on Linux
    import gpiod

DEVICES = Path("/dev")
_HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711")  # Pi 5 and Pi 4; their numbers vary by kernel
_KERNEL_QUEUE_EDGES = 1024  # the most that Linux allows
_REMEDIES = {
    errno.EACCES: "Add this user to the group gpio, then log in again.",
    errno.EBUSY: "Stop the program that holds the pin, which `gpioinfo` names, or use another pin.",
}


class GpioError(CanvisionError):
    """The header cannot be used."""


class OutputPin(Settings):
    """A pin that this program drives."""

    pin: int = Field(ge=0, le=27, description="the pin's GPIO (BCM) number, like 17")
    active_low: bool = False


class InputPin(OutputPin):
    """A pin that this program reads. A level counts once it has held for ``debounce_ms``."""

    bias: Literal["up", "down", "none"] | None = None
    debounce_ms: float = Field(default=2, ge=0, le=1000)


@dataclass(frozen=True, slots=True)
class Edge:
    """An input has changed.

    Attributes:
        name: The input's.
        active: Its new level.
        at_ns: When the kernel saw the change begin, before any bounce.
    """

    name: str
    active: bool
    at_ns: int


class Inputs(Protocol):
    """Named, debounced inputs. One thread calls it."""

    def read(self, timeout_s: float) -> list[Edge]:
        """The edges since the last call, oldest first. It waits only while there are none."""

    def is_active(self, name: str) -> bool:
        """The level after the edges that have been read."""

    def lost_edges(self, name: str) -> int:
        """How many edges the kernel has dropped so far, because they were not read in time."""


class Outputs(Protocol):
    """Named outputs, which start inactive."""

    def set(self, name: str, *, active: bool) -> None:
        """Drive one output."""


def find_header() -> Path:
    """The header's device file.

    Raises:
        GpioError: There is none, or this user may not open it.
    """
    import gpiod

    for path in sorted(DEVICES.glob("gpiochip*")):
        try:
            with gpiod.Chip(str(path)) as chip:
                if chip.get_info().label in _HEADER_LABELS:
                    return path
        except OSError as error:
            raise _explain(str(path), error) from error
    raise GpioError("There is no GPIO header here. GPIO needs a Raspberry Pi 5 or 4.")


def _explain(what: str, error: OSError) -> GpioError:
    remedy = _REMEDIES.get(error.errno or 0, "Run `canvision-edge doctor`.")
    return GpioError(f"Cannot open {what}: {error.strerror}. {remedy}")


def _request(lines: Iterable[tuple[int, "gpiod.LineSettings"]]) -> "gpiod.LineRequest":
    import gpiod

    settings = dict(lines)
    try:
        return gpiod.request_lines(
            str(find_header()),
            config=dict(settings.items()),
            consumer="canvision-edge",
            event_buffer_size=_KERNEL_QUEUE_EDGES,
        )
    except OSError as error:
        raise _explain(f"GPIO {', '.join(map(str, settings))}", error) from error


class _Line:
    """Debounces one input. The kernel's own debounce would blur the timestamp by a timer tick."""

    def __init__(self, name: str, debounce_ms: float, *, active: bool) -> None:
        self.name = name
        self.active = self._raw = active
        self.lost = self._seqno = self._began_ns = 0
        self.settles_ns: int | None = None
        self._debounce_ns = round(debounce_ms * 1e6)

    def change(self, at_ns: int, seqno: int, *, active: bool) -> list[Edge]:
        earlier = self.settle(at_ns)
        self.lost += (seqno - self._seqno - 1) % 2**32
        if self.settles_ns is None:
            self._began_ns = at_ns
        self._raw, self._seqno, self.settles_ns = active, seqno, at_ns + self._debounce_ns
        return earlier

    def settle(self, now_ns: int) -> list[Edge]:
        if self.settles_ns is None or now_ns < self.settles_ns:
            return []
        changed, self.active, self.settles_ns = self._raw != self.active, self._raw, None
        return [Edge(self.name, self.active, self._began_ns)] if changed else []


class GpioInputs:
    """:class:`Inputs` on the header. Unless ``bias`` is set, a cut wire reads as inactive."""

    def __init__(self, pins: Mapping[str, InputPin]) -> None:
        import gpiod
        from gpiod import line

        biases = {"up": line.Bias.PULL_UP, "down": line.Bias.PULL_DOWN, "none": line.Bias.DISABLED}
        self._request = _request(
            (
                pin.pin,
                gpiod.LineSettings(
                    direction=line.Direction.INPUT,
                    edge_detection=line.Edge.BOTH,
                    bias=biases[pin.bias or ("up" if pin.active_low else "down")],
                    active_low=pin.active_low,
                ),
            )
            for pin in pins.values()
        )
        self._by_name = {
            name: _Line(name, pin.debounce_ms, active=bool(self._request.get_value(pin.pin).value))
            for name, pin in pins.items()
        }
        self._by_pin = {pin.pin: self._by_name[name] for name, pin in pins.items()}

    def read(self, timeout_s: float) -> list[Edge]:
        """The edges since the last call, oldest first. Each comes ``debounce_ms`` after it."""
        end_ns = time.monotonic_ns() + round(timeout_s * 1e9)
        while True:
            now_ns = time.monotonic_ns()  # before the queue is read, so that it holds all till now
            edges = self._drain()
            for line in self._by_name.values():
                edges += line.settle(now_ns)
            if edges or now_ns >= end_ns:
                return sorted(edges, key=lambda edge: edge.at_ns)
            wake_ns = min(end_ns, *(line.settles_ns or end_ns for line in self._by_name.values()))
            self._request.wait_edge_events(max(wake_ns - time.monotonic_ns(), 0) / 1e9)

    def is_active(self, name: str) -> bool:
        """The level after the edges that have been read."""
        return self._by_name[name].active

    def lost_edges(self, name: str) -> int:
        """How many edges the kernel has dropped so far."""
        return self._by_name[name].lost

    def close(self) -> None:
        """Release the pins."""
        self._request.release()

    def _drain(self) -> list[Edge]:
        if not self._request.wait_edge_events(0):
            return []
        edges = []
        for event in self._request.read_edge_events(_KERNEL_QUEUE_EDGES):
            active = event.event_type is event.Type.RISING_EDGE  # gpiod applies active_low
            line = self._by_pin[event.line_offset]
            edges += line.change(event.timestamp_ns, event.line_seqno, active=active)
        return edges


class GpioOutputs:
    """:class:`Outputs` on the header. If the process is killed, a Pi keeps their levels."""

    def __init__(self, pins: Mapping[str, OutputPin]) -> None:
        import gpiod
        from gpiod import line

        self._pins = pins
        self._values = {False: line.Value.INACTIVE, True: line.Value.ACTIVE}
        self._request = _request(
            (
                pin.pin,
                gpiod.LineSettings(direction=line.Direction.OUTPUT, active_low=pin.active_low),
            )
            for pin in pins.values()
        )

    def set(self, name: str, *, active: bool) -> None:
        """Drive one output."""
        self._request.set_value(self._pins[name].pin, self._values[active])

    def close(self) -> None:
        """Make every output inactive, and release the pins."""
        for name in self._pins:
            self.set(name, active=False)
        self._request.release()
