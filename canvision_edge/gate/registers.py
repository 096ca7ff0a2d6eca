"""The Modbus register map. PLC programs depend on every number here, so none may change."""

from enum import IntFlag
from typing import NamedTuple

from canvision_edge.core import Reason
from canvision_edge.wire import Lapse

CONTROL_ADDRESS = 0
CONTROL_COUNT = 6  # the control bits, the can's id, the recipe's number and the lot's
REPORT_ADDRESS = 10


class Control(IntFlag):
    """Bits that the PLC sets."""

    ENABLE = 1
    TRIGGER = 2
    RESULT_ACK = 4
    CLEAR = 8


class Flag(IntFlag):
    """Bits that the bridge sets."""

    READY = 1
    TRIGGER_ACK = 2
    TRIGGER_MISSED = 4
    RESULT_VALID = 8
    OVERRUN = 16
    SHADOW = 32


class Alarm(IntFlag):
    """What someone should look at."""

    STATION_SILENT = 1
    STATION_FAULT = 2
    LIMIT_UNPROVEN = 4
    VERDICT_LOST = 8
    STATION_HELD = 16
    STATION_ALARM = 32


REASONS: dict[Reason | Lapse | None, int] = {
    None: 0,
    Reason.DEFECT: 1,
    Reason.NO_CAN: 2,
    Reason.BAD_IMAGE: 3,
    Reason.CAMERA_FAULT: 4,
    Reason.LATE: 5,
    Reason.OVERRUN: 6,
    Reason.INTERNAL_ERROR: 7,
    Reason.NOT_READY: 8,
    Lapse.MISSING: 100,
    Lapse.STALE: 101,
}
UNLISTED_KIND = 999


class Report(NamedTuple):
    """The registers that the PLC reads, in order. All zeros is not ready, and reject."""

    flags: int = 0
    heartbeat: int = 0
    alarms: int = 0
    results: int = 0
    trigger_id_high: int = 0
    trigger_id_low: int = 0
    result_id_high: int = 0
    result_id_low: int = 0
    passed: int = 0
    reason: int = 0
    kind: int = 0
    seq_high: int = 0
    seq_low: int = 0
    age_ms: int = 0
    recipe: int = 0
    lot_high: int = 0
    lot_low: int = 0


def split(number: int) -> tuple[int, int]:
    """The low 32 bits as two registers, high word first."""
    return number >> 16 & 0xFFFF, number & 0xFFFF


def join(high: int, low: int) -> int:
    """The number in two registers."""
    return high << 16 | low
