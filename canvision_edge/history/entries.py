"""What the station hands to the history."""

import time
from dataclasses import dataclass, field
from enum import StrEnum

from canvision_edge.core import Box, Finding, Reason
from canvision_edge.vision.arrays import Floats, Image


class Kept(StrEnum):
    """Why a can's photos were stored."""

    REJECT = "reject"
    NEAR_MISS = "near_miss"
    SAMPLE = "sample"
    CHALLENGE = "challenge"
    TEACHING = "teaching"


@dataclass(frozen=True, slots=True, eq=False)
class ViewEntry:
    """One view of a can.

    Attributes:
        name: The view's.
        model: The id of the model that judged it.
        finding: The outcome.
        image: The clean frame. It is not copied, so nothing may write to it afterwards.
        scores: The examination's map.
        window: The part of the image that the map covers.
    """

    name: str
    model: str
    finding: Finding
    image: Image | None = None
    scores: Floats | None = None
    window: Box | None = None


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Entry:
    """One verdict.

    ``revision`` is any text that changes with the models, limits or regions. A ``challenge`` can
    is left out of production counts. With ``clock_synced`` None, the writer asks the system.
    """

    station: str
    run_id: str
    seq: int
    can_id: str
    reason: Reason | None
    score: float | None
    latency_ms: float
    views: tuple[ViewEntry, ...]
    lot: str = ""
    recipe: str = ""
    revision: str = ""
    challenge: bool = False
    at_s: float = field(default_factory=time.time)
    clock_synced: bool | None = None
