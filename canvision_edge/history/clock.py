"""Whether the wall clock can be believed. A Pi without a network does not know the time."""

import ctypes
import os

_TIME_ERROR = 5  # adjtimex(2): the clock is not synchronised
_TIMEX_BYTES = 512  # more than any struct timex. All zeros asks without setting anything.
_TIMESYNCD_FLAG = "/run/systemd/timesync/synchronized"
_adjtimex = getattr(ctypes.CDLL(None), "adjtimex", None)


def clock_is_synced() -> bool:
    """The kernel's answer or, where systemd's ``ProtectClock`` forbids asking, timesyncd's."""
    state = _adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES)) if _adjtimex else -1
    return os.access(_TIMESYNCD_FLAG, os.F_OK) if state < 0 else state != _TIME_ERROR
