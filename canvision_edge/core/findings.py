"""What inspection says about one view of a can."""

from dataclasses import dataclass
from enum import StrEnum

Box = tuple[int, int, int, int]
"""x, y, width and height, in pixels of the original image."""

ANOMALY = "anomaly"
"""The kind of a defect that is like none of those marked for training."""


class Verdict(StrEnum):
    """What the gate must do."""

    PASS = "pass"  # noqa: S105
    REJECT = "reject"


class Reason(StrEnum):
    """Why a can is rejected. All but ``DEFECT`` mean that it could not be judged."""

    DEFECT = "defect"
    NO_CAN = "no_can"
    BAD_IMAGE = "bad_image"
    CAMERA_FAULT = "camera_fault"
    LATE = "late"
    OVERRUN = "overrun"
    INTERNAL_ERROR = "internal_error"
    NOT_READY = "not_ready"


@dataclass(frozen=True, slots=True)
class Defect:
    """One place that scores above the limit. A calibrated camera gives its box's ``size_mm``."""

    box: Box
    kind: str
    score: float
    size_mm: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    """The outcome for one image.

    Attributes:
        reason: None for a pass.
        score: About 0 for a typical good can and 1 at the limit, in every view. None when the
            image could not be judged.
        defects: Worst first.
        detail: Why the image could not be judged, in words.
    """

    reason: Reason | None
    score: float | None = None
    defects: tuple[Defect, ...] = ()
    detail: str | None = None

    @property
    def verdict(self) -> Verdict:
        """A pass only when there is no reason to reject."""
        return Verdict.PASS if self.reason is None else Verdict.REJECT
