"""The settings of the history."""

import re
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from canvision_edge.service.settings import Settings

MB = 1_000_000


def _check_start(start: str) -> str:
    if not re.fullmatch(r"([01][0-9]|2[0-3]):[0-5][05]", start):
        raise ValueError(f'{start!r} is no start of a shift. Write "06:00", in steps of 5 minutes')
    return start


def _check_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise ValueError(f'{name!r} is no time zone. Give a name like "Europe/Rome"') from error
    return name


class HistoryConfig(Settings):
    """What is stored, and how it is summed.

    Attributes:
        cap_mb: The most that the history's folder may hold.
        reserve_mb: No photo is stored while the disk has less than this free.
        flush_s: How long verdicts gather before they are written.
        near_miss: A pass that scores this or more has its photos kept.
        pass_every: One in this many other passes has its photos kept. 0 for none.
        photos_per_minute: The most cans a minute whose photos are kept, over a long time.
        jpeg_quality: Of the photos.
        shifts: When each shift starts, in local time.
        timezone: Replaces the system's.
    """

    cap_mb: int = Field(default=4000, ge=10, le=10**8)
    reserve_mb: int = Field(default=200, ge=0)
    flush_s: float = Field(default=5.0, ge=0.01, le=60)
    near_miss: float = Field(default=0.8, ge=0, le=1)
    pass_every: int = Field(default=1000, ge=0)
    photos_per_minute: int = Field(default=20, ge=0, le=100_000)
    jpeg_quality: int = Field(default=98, ge=80, le=100)
    shifts: tuple[Annotated[str, AfterValidator(_check_start)], ...] = Field(
        default=("06:00", "14:00", "22:00"), min_length=1
    )
    timezone: Annotated[str, AfterValidator(_check_zone)] | None = None
