"""The computer's temperature and power supply. Loads no vision library."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

ROOT = Path("/")
WARMEST_C = 75  # a Pi slows itself at 80
COOL = "Fit a fan or the Active Cooler, and ventilate the cabinet."
SUPPLY = "Use a supply of 5.1 V and 5 A (3 A for a Pi 4), with a short, thick lead."

_LOW_VOLTAGE, _SLOWED = 0x1_0001, 0xE_000E  # now, or since it was switched on
_PATIENCE_S = 10


class Power(NamedTuple):
    """What has happened since the computer was switched on."""

    dropped: bool
    slowed: bool


def temperature_c() -> float | None:
    """The processor's, or None if there is no sensor."""
    try:
        return int((ROOT / "sys/class/thermal/thermal_zone0/temp").read_text()) / 1000
    except (OSError, ValueError):
        return None


def has_firmware() -> bool:
    """Whether there is a ``vcgencmd`` to ask about the power."""
    return shutil.which("vcgencmd") is not None


def power() -> Power | None:
    """What the firmware says, or None if it does not answer."""
    if not (vcgencmd := shutil.which("vcgencmd")):
        return None
    try:
        answer = subprocess.run(  # noqa: S603
            [vcgencmd, "get_throttled"], capture_output=True, timeout=_PATIENCE_S, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    if not (match := re.match(rb"throttled=(0x[0-9a-fA-F]+)", answer.stdout)):
        return None
    flags = int(match[1], 16)
    return Power(bool(flags & _LOW_VOLTAGE), bool(flags & _SLOWED))
