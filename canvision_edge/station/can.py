"""A can between its trigger and its verdict."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from canvision_edge.core import Finding, Reason
from canvision_edge.devices import Arrival
from canvision_edge.station.setup import Stamp
from canvision_edge.vision.arrays import Image
from canvision_edge.wire import ViewVerdict

if TYPE_CHECKING:
    from canvision_edge.vision.inspector import Examination


@dataclass(slots=True)
class CanInFlight:
    """Each view's thread adds its own entry to each dictionary; other threads only read them."""

    arrival: Arrival
    deadline_ns: int
    stamp: Stamp
    views: dict[str, ViewVerdict] = field(default_factory=dict)
    frames: dict[str, Image] = field(default_factory=dict)
    examinations: dict[str, "Examination"] = field(default_factory=dict)


def unjudged(view: str, reason: Reason, detail: str) -> ViewVerdict:
    """The reject for a view that could not be judged."""
    return ViewVerdict.of(view, Finding(reason, detail=detail))


def worst(views: Iterable[ViewVerdict]) -> ViewVerdict:
    """The view that decides: a defect, else one that was not judged, else the nearest pass."""
    return max(
        views,
        key=lambda view: (view.reason is Reason.DEFECT, view.reason is not None, view.score or 0),
    )
