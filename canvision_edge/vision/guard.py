"""Checks that a view shows a can well enough to be judged. The limits are learned in training."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from canvision_edge.core import Finding, Reason
from canvision_edge.vision.arrays import Flags, Floats, Image
from canvision_edge.vision.features import HOG_PLANES
from canvision_edge.vision.preprocess import Framing, View

_CLIPPED_LEVEL = 245
_BLACK_LEVEL = 12
_BELT_MARGIN = 0.06  # of the window's length; this much of each side may be out of view
_SMEAR_BLOCKS = (5, 5)


class Measures(NamedTuple):
    """What the guard looks at. Each grows as the view gets worse, in the order they are tested.

    Attributes:
        coarseness: The logarithm of how much the frame had to be enlarged, if at all.
        glare: The share of the can that is burnt out.
        noise: The logarithm of the finest diagonal detail in the plainer blocks, in grey levels.
        mismatch: One minus the correlation with a can's edges.
        overhang: How far the can reaches out of the frame, as a share of its length.
        darkness: Minus the logarithm of the mean level. An empty belt is dark too.
        blur_across: The logarithm of the width of edges, from left to right.
        blur_down: The same from top to bottom, since motion blurs one way only.
        blankness: The share of the can that has lost the detail it should have.
        strangeness: The logarithm of the median novelty.
        smear: The logarithm of how much detail the worst place has lost.
    """

    coarseness: float
    glare: float
    noise: float
    mismatch: float
    overhang: float
    darkness: float
    blur_across: float
    blur_down: float
    blankness: float
    strangeness: float
    smear: float


_DARK = Finding(Reason.BAD_IMAGE, detail="too dark: check the light and the exposure")
_BLURRED = Finding(Reason.BAD_IMAGE, detail="blurred: check the focus and the exposure time")
_FAILURES = (
    Finding(Reason.BAD_IMAGE, detail="too few pixels: use the resolution of the training photos"),
    Finding(Reason.BAD_IMAGE, detail="burnt out: lower the exposure or the light"),
    Finding(Reason.BAD_IMAGE, detail="too noisy: lower the gain and check the camera's cable"),
    Finding(Reason.NO_CAN, detail="nothing in view has the outline of a can"),
    Finding(Reason.NO_CAN, detail="the can is partly out of view: check the trigger's delay"),
    _DARK,
    _BLURRED,
    _BLURRED,
    Finding(Reason.BAD_IMAGE, detail="part of the view is blank or covered"),
    Finding(Reason.NO_CAN, detail="what is in view is unlike the cans used in training"),
    Finding(Reason.BAD_IMAGE, detail="part of the view is smeared: clean the lens"),
)


def block_detail(planes: Floats) -> Floats:
    """How much detail each 8×8 block holds, from the two finest Haar levels."""
    fine = planes[..., HOG_PLANES : HOG_PLANES + 6]
    return np.asarray(np.einsum("ijk,ijk->ij", fine, fine))


def measure(
    view: View, planes: Floats, novelty: Floats, framing: Framing, least_detail: Floats
) -> Measures:
    """Measure a view, mostly from planes that scoring has computed anyway."""
    blocks: Flags = framing.blocks
    haar = planes[blocks, HOG_PLANES:]
    levels_per_unit = framing.contrast * view.brightness
    # At full size, the sensor's noise would pass for the sharp edges that a blurred frame lacks.
    green = np.asarray(
        cv2.resize(cv2.extractChannel(view.pixels, 1), None, fx=0.5, fy=0.5), np.uint8
    )
    noise = _quantile(haar[:, 2], 0.25) ** 2 * levels_per_unit
    clipped = planes[..., -1] * levels_per_unit > _CLIPPED_LEVEL - view.brightness
    detail = block_detail(planes)
    unburnt = blocks & ~clipped  # a highlight has no detail either, and counts as glare
    least, shown = (cv2.blur(each * unburnt, _SMEAR_BLOCKS) for each in (least_detail, detail))
    past = np.add(view.corner, framing.window) - framing.canvas
    return Measures(
        coarseness=max(float(np.log(view.zoom)), 0),
        overhang=max(
            max(-min(view.corner), int(past.max())) / max(framing.window) - _BELT_MARGIN, 0
        ),
        smear=float(np.log(((least + 1e-5) / (shown + 1e-4))[blocks].max())),
        darkness=-float(np.log(view.brightness + 1)),
        glare=int(np.count_nonzero(clipped[blocks])) / len(haar),
        noise=float(np.log(noise + 0.25)),
        mismatch=1 - view.match,
        blur_across=_blur(green, 1, 0),
        blur_down=_blur(green, 0, 1),
        blankness=int(np.count_nonzero((detail < least_detail)[blocks])) / len(haar),
        strangeness=float(np.log(_quantile(novelty[framing.cells], 0.5) + 1e-6)),
    )


def _blur(grey: Image, across: int, down: int) -> float:
    """Slope over curvature, which grows with an edge's width whatever its contrast."""
    slope, curvature = (
        cv2.norm(cv2.Sobel(grey, cv2.CV_16S, order * across, order * down)) for order in (1, 2)
    )
    return float(np.log((slope + 1) / (curvature + 1)))


def _quantile(values: Floats, share: float) -> float:
    rank = int(share * len(values))
    return float(np.partition(values, rank)[rank])


@dataclass(frozen=True, eq=False)
class Guard:
    """The most that each of the ``Measures`` may be.

    Attributes:
        good: For a can to pass.
        defective: For a defect to be reported as one. These are wider, since damage changes a
            can's outline and texture too.
        least_detail: (rows/8, columns/8): a block with less ``block_detail`` is blank.
    """

    good: Floats
    defective: Floats
    least_detail: Floats

    def __post_init__(self) -> None:
        if not len(self.good) == len(self.defective) == len(_FAILURES):
            raise ValueError("a guard needs one limit for each measure")

    def refusal(self, measures: Measures, *, defective: bool) -> Finding | None:
        """The reject for the first measure that is past its limit, or is not a number."""
        limits = (self.defective if defective else self.good).tolist()
        for value, limit, failure in zip(measures, limits, _FAILURES, strict=True):
            if not value <= limit:
                return _DARK if measures.darkness > -np.log(_BLACK_LEVEL) else failure
        return None
