"""What the history says about one can."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from canvision_edge.core import Box, Finding, Reason, Verdict
from canvision_edge.history.entries import Kept

FINDINGS = TypeAdapter(dict[str, Finding])
WINDOWS = TypeAdapter(dict[str, Box])


@dataclass(frozen=True, slots=True)
class Mark:
    """A defect that a person has boxed, in the photo's pixels."""

    box: Box
    kind: str


@dataclass(frozen=True, slots=True)
class Label:
    """What a person says that a photo shows."""

    good: bool
    marks: tuple[Mark, ...]
    by: str
    note: str
    at_s: float


@dataclass(frozen=True, slots=True)
class CanView:
    """One view of a stored can. ``window`` is stored only with defects or photos."""

    name: str
    model: str
    finding: Finding
    window: Box | None
    has_photo: bool
    label: Label | None = None


@dataclass(frozen=True, slots=True)
class Can:
    """A stored verdict. ``id`` is the history's own number, and ``can_id`` the line's."""

    id: int
    at_s: float
    clock_synced: bool
    station: str
    run_id: str
    seq: int
    can_id: str
    lot: str
    recipe: str
    revision: str
    challenge: bool
    verdict: Verdict
    reason: Reason | None
    score: float | None
    latency_ms: float
    kept: Kept | None
    batch: str
    views: tuple[CanView, ...]


@dataclass(frozen=True, slots=True)
class Page:
    """Some of a search's cans. ``next`` is the following page's ``before``, or None at the end."""

    cans: tuple[Can, ...]
    next: int | None


CAN = TypeAdapter(Can)
LABEL = TypeAdapter(Label)
