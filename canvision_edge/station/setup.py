"""What a can is judged by. Nothing here changes once it is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, Self

from canvision_edge.core import Finding
from canvision_edge.devices import Camera
from canvision_edge.devices.protocols import Health
from canvision_edge.vision.arrays import Image
from canvision_edge.wire.messages import Known

if TYPE_CHECKING:  # `doctor` loads this package even where ONNX Runtime would crash it
    from canvision_edge.vision.inspector import Examination

DEFAULT_RECIPE, DEFAULT_NUMBER = "default", 1
"""The recipe that a station's own configuration makes."""


class Scorer(Protocol):
    """Judges one view. One thread calls it."""

    def inspect(self, image: Image, /) -> "Finding | Examination":
        """The outcome for this image. An exception rejects the can as ``internal_error``."""


@dataclass(frozen=True, slots=True)
class View:
    """A camera and what judges its pictures. The heartbeat reports the last three fields."""

    name: str
    camera: Camera
    scorer: Scorer
    model_id: str
    limit_proven: bool
    health: Health | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Setup:
    """A recipe, loaded. Revision 0 is one that is not stored."""

    views: Mapping[str, View]
    recipe: str = DEFAULT_RECIPE
    number: int = DEFAULT_NUMBER
    revision: int = 0

    @classmethod
    def of(cls, views: Sequence[View]) -> Self:
        """The default recipe, with these views."""
        return cls({view.name: view for view in views})

    @property
    def models(self) -> dict[str, str]:
        """The id of each view's model."""
        return {name: view.model_id for name, view in self.views.items()}

    @property
    def unproven(self) -> tuple[str, ...]:
        """The views whose limit is an estimate."""
        return tuple(name for name, view in self.views.items() if not view.limit_proven)


@dataclass(frozen=True, slots=True)
class Stamp:
    """The orders as a can found them, so that all its views are judged by one recipe.

    Attributes:
        setup: The recipe.
        lot: Empty if none is set.
        holds: Why the station was not ready. With any, the can is rejected.
        known: What the can is known to be, if it belongs to a challenge check.
    """

    setup: Setup
    lot: str
    holds: Mapping[str, str]
    known: Known | None
