"""Judges one view: image in, finding out."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from canvision_edge.core import ANOMALY, Box, Defect, Finding, Reason
from canvision_edge.core.rules import ViewRules
from canvision_edge.vision.arrays import PATCH_PX, STRIDE_PX, Floats, Image
from canvision_edge.vision.boxes import Peak, find_peaks
from canvision_edge.vision.guard import Measures, measure
from canvision_edge.vision.memory import keep_freed_memory
from canvision_edge.vision.model import Model
from canvision_edge.vision.preprocess import View, preprocess
from canvision_edge.vision.regions import cell_weights
from canvision_edge.vision.scorer import Reading
from canvision_edge.vision.tolerance import MOST_BLEMISHES, erase_blemish

_NO_RULES = ViewRules()


@dataclass(frozen=True, eq=False)
class Examination:
    """A finding, with the scores behind it.

    Attributes:
        finding: The outcome.
        scores: One for each patch, where 1 is the limit. None if the image could not be judged.
        window: The part of the image that ``scores`` covers. It may reach past the edge.
        view: What was scored, even if it could not be judged. None if nothing was.
        measures: The guard's measures of ``view``.
    """

    finding: Finding
    scores: Floats | None = None
    window: Box = (0, 0, 0, 0)
    view: View | None = None
    measures: Measures | None = None


class Inspector:
    """A model and a view's rules.

    Attributes:
        model: The model.
        limit_proven: Whether training had enough good photos to prove the false-reject rate.
    """

    def __init__(self, model: Model, rules: ViewRules = _NO_RULES) -> None:
        keep_freed_memory()
        self.model = model
        good = model.good_scores
        rate = rules.false_reject_rate or good.false_reject_rate
        self.limit_proven = good.proves(rate)
        self._typical = good.typical
        self._weights = cell_weights(model.framing, rules) / (good.limit(rate) - good.typical)
        self._unscored = self._weights == 0
        self._tolerated_px = rules.min_defect_px * model.framing.scale

    def inspect(self, image: Image) -> Finding:
        """Judge a uint8 image, (rows, columns, 3) in blue, green, red order."""
        return self.examine(image).finding

    def examine(self, image: Image) -> Examination:
        """As ``inspect``, and keep the map of scores."""
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
            return _unjudged(f"expected 8-bit colour, not {image.dtype} of shape {image.shape}")
        if min(image.shape[:2]) < PATCH_PX:
            return _unjudged(f"smaller than one patch of {PATCH_PX}×{PATCH_PX} pixels")
        framing, guard = self.model.framing, self.model.guard
        view = preprocess(image, framing)
        reading = self.model.read(view.picture)
        if not np.isfinite(reading.evidence).all():
            return Examination(Finding(Reason.INTERNAL_ERROR, detail="a score is not a number"))
        novelty = reading.prediction.novelty
        measures = measure(view, reading.planes, novelty, framing, guard.least_detail)
        scores = self._scores(reading)
        if self._tolerated_px and scores.max() > 1:
            reading, scores = self._without_small_blemishes(view, reading, scores)
        score = float(scores.max())
        if refusal := guard.refusal(measures, defective=score > 1):
            return Examination(refusal, view=view, measures=measures)

        scale = np.divide(image.shape[1::-1], framing.canvas).tolist()
        defects = tuple(
            Defect(
                _inside(_to_image(peak.box, view, scale), image),
                self._kind(reading, peak),
                round(float(scores[peak.cell]), 4),
            )
            for peak in (find_peaks(scores) if score > 1 else ())
        )
        finding = Finding(Reason.DEFECT if score > 1 else None, round(score, 4), defects)
        window = _to_image((0, 0, *framing.window), view, scale)
        return Examination(finding, scores, window, view, measures)

    def _scores(self, reading: Reading) -> Floats:
        scores = ((reading.evidence - self._typical) * self._weights).astype(np.float32)
        scores[self._unscored] = -1
        return scores

    def _without_small_blemishes(
        self, view: View, reading: Reading, scores: Floats
    ) -> tuple[Reading, Floats]:
        """Paint out a disc of the tolerated size at the worst place, for as long as that cures it.

        What the disc does not cover still scores, so a larger defect is never tolerated.
        """
        for _ in range(MOST_BLEMISHES):
            _, worst, _, (column, row) = cv2.minMaxLoc(scores)
            if worst <= 1:
                break
            point = (column * STRIDE_PX + STRIDE_PX // 2, row * STRIDE_PX + STRIDE_PX // 2)
            for picture in erase_blemish(view.picture, point, self._tolerated_px):
                again = self.model.read(picture)
                rescored = self._scores(again)
                if rescored[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].max() <= 1:
                    view, reading, scores = replace(view, picture=picture), again, rescored
                    break
            else:
                break
        return reading, scores

    def _kind(self, reading: Reading, peak: Peak) -> str:
        """The kind that the GP's mean favours over a box, if it sees a known defect there."""
        if not self.model.kinds or reading.prediction.mean[peak.cell] < 0:
            return ANOMALY
        x, y, width, height = peak.box
        cells = np.s_[
            y // STRIDE_PX : (y + height - 1) // STRIDE_PX + 1,
            x // STRIDE_PX : (x + width - 1) // STRIDE_PX + 1,
        ]
        votes = np.einsum("ij,ijk->k", reading.likeness[cells], reading.prediction.kinds[cells])
        return self.model.kinds[int(votes.argmax())]


def _unjudged(detail: str) -> Examination:
    return Examination(Finding(Reason.BAD_IMAGE, detail=detail))


def _to_image(box: Box, view: View, scale: list[float]) -> Box:
    x, y, width, height = box
    across, down = scale
    left, top = (x + view.corner[0]) * across, (y + view.corner[1]) * down
    return round(left), round(top), round(width * across), round(height * down)


def _inside(box: Box, image: Image) -> Box:
    x, y, width, height = box
    rows, columns = image.shape[:2]
    left, top = min(max(x, 0), columns - 1), min(max(y, 0), rows - 1)
    right, bottom = min(x + width, columns), min(y + height, rows)
    return left, top, max(right - left, 1), max(bottom - top, 1)
