"""How a can looks through a calibrated camera, in a few numbers that can be compared later."""

from typing import Self

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat

from canvision_edge.vision.arrays import Floats, Image

_BRIGHTNESS_TOLERANCE = 0.15
_COLOUR_TOLERANCE = 0.06
_SHARPNESS_TOLERANCE = 0.2


def sharpness(image: Image | Floats) -> float:
    """Fine detail over coarse detail in a BGR image, in percent. The light's strength cancels."""
    grey = cv2.cvtColor(image.astype(np.float32), cv2.COLOR_BGR2GRAY)
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.7, 1.4, 5))
    return 100 * (cv2.norm(fine, middle) + 1e-3) / (cv2.norm(middle, coarse) + 1)


class Look(BaseModel):
    """The mean level, red and blue as multiples of green, and the ``sharpness``."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    brightness: PositiveFloat
    red: PositiveFloat
    blue: PositiveFloat
    sharpness: PositiveFloat

    @classmethod
    def of(cls, image: Image | Floats) -> Self:
        """Measure a BGR picture of a can."""
        blue, green, red = (level + 1e-3 for level in cv2.mean(image)[:3])
        return cls(
            brightness=(blue + green + red) / 3,
            red=red / green,
            blue=blue / green,
            sharpness=sharpness(image),
        )

    def changes_from(self, before: "Look") -> list[str]:
        """In words, each difference that is large enough to move a model's scores."""
        return changes(
            ("brightness", self.brightness, before.brightness, _BRIGHTNESS_TOLERANCE),
            ("red", self.red, before.red, _COLOUR_TOLERANCE),
            ("blue", self.blue, before.blue, _COLOUR_TOLERANCE),
            ("sharpness", self.sharpness, before.sharpness, _SHARPNESS_TOLERANCE),
        )


def changes(*measures: tuple[str, float, float, float]) -> list[str]:
    """Words for each name, value now, value before and tolerance whose share of change is more."""
    return [
        f"{name} is {abs(now / before - 1):.0%} {'higher' if now > before else 'lower'}"
        for name, now, before, tolerance in measures
        if abs(now / before - 1) > tolerance
    ]
