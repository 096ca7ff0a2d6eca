"""A simulated PLC. It runs the program in docs/modbus.md, and shares no code with the bridge."""

import socket
import struct
import time
from contextlib import suppress
from dataclasses import dataclass

from canvision_edge.simulation.conveyor import CAN_STEPS, DECISION_STEPS, Step

_ENABLE, _TRIGGER, _RESULT_ACK = 1, 2, 4
_READY, _TRIGGER_ACK, _MISSED, _VALID = 1, 2, 4, 8
# Function 23: read 10 registers from address 10, after writing 3 at address 0.
_REQUEST = struct.Struct(">6sBBHHHHBHI")
_RESPONSE = struct.Struct(">9xH6xIIHH")
_HEADER = bytes([0, 1, 0, 0, 0, 17])
_IN_VIEW_STEPS = 2
_TIMEOUT_S = 0.5


@dataclass(slots=True)
class Record:
    """What the PLC knows of a can."""

    can_id: int
    front: int
    is_pictured: bool = False
    is_single: bool = False
    is_good: bool = False
    reason: int | None = None


class Plc:
    """Scans once for each step of the belt, and never waits for the bridge.

    Attributes:
        records: By the belt's position when the can reached the eye. The caller removes them.
        reads_results: False stalls the result handshake.
        is_ready: The bridge's ready bit, or False without a connection.
    """

    def __init__(self, address: tuple[str, int]) -> None:
        self._address = address
        self._socket: socket.socket | None = None
        self._asked_s: float | None = None
        self._position = self._last_id = 0
        self._blocking: Record | None = None
        self._triggering: Record | None = None
        self._acknowledges = False
        self.records: dict[int, Record] = {}
        self.reads_results = True
        self.is_ready = False

    def command(self) -> tuple[bool, bool]:
        """The belt always runs. The gate is shut to all but a can that is proved good."""
        can = self.records.get(self._position + 1 - DECISION_STEPS)
        return True, not (can and can.is_pictured and can.is_single and can.is_good)

    def sense(self, step: Step) -> None:
        """One scan."""
        self._position = step.position
        if self._triggering and step.position > self._triggering.front + _IN_VIEW_STEPS:
            self._triggering = None
        try:
            self._receive()
            self._watch_eye(is_blocked=step.eye)
            self._send()
        except OSError:
            self.close()
            self._watch_eye(is_blocked=step.eye)

    def close(self) -> None:
        """Hang up. The next scan connects again."""
        if self._socket:
            self._socket.close()
        self._socket, self._asked_s, self.is_ready = None, None, False

    def _watch_eye(self, *, is_blocked: bool) -> None:
        if is_blocked and self._blocking is None:
            self._last_id += 1
            self._blocking = self.records[self._position] = Record(self._last_id, self._position)
            if self.is_ready and self._triggering is None:
                self._triggering = self._blocking
        elif self._blocking and not is_blocked:
            self._blocking.is_single = self._position - self._blocking.front <= CAN_STEPS
            self._blocking = None

    def _receive(self) -> None:
        if self._socket is None or self._asked_s is None:
            return
        with suppress(BlockingIOError):
            response = self._socket.recv(256)
            if len(response) != _RESPONSE.size:
                raise ConnectionError
            self._asked_s = None
            self._take(*_RESPONSE.unpack(response))
        if self._asked_s is not None and time.monotonic() - self._asked_s > _TIMEOUT_S:
            raise TimeoutError

    def _take(self, flags: int, trigger_id: int, result_id: int, passed: int, reason: int) -> None:
        self.is_ready = bool(flags & _READY)
        can = self._triggering
        if can and trigger_id == can.can_id and flags & (_TRIGGER_ACK | _MISSED):
            can.is_pictured, self._triggering = bool(flags & _TRIGGER_ACK), None
        self._acknowledges = bool(flags & _VALID) and self.reads_results
        if self._acknowledges:
            for can in self.records.values():
                if can.can_id == result_id:
                    can.is_good, can.reason = passed == 1, reason

    def _send(self) -> None:
        if self._socket is None:
            self._socket = socket.create_connection(self._address, _TIMEOUT_S)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._socket.setblocking(False)  # noqa: FBT003
        if self._asked_s is None:
            can = self._triggering
            control = _ENABLE | _TRIGGER * bool(can) | _RESULT_ACK * self._acknowledges
            can_id = can.can_id if can else 0
            self._socket.send(_REQUEST.pack(_HEADER, 1, 23, 10, 10, 0, 3, 6, control, can_id))
            self._asked_s = time.monotonic()
