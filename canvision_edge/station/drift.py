"""Warns that a view is drifting from how it looked when its model went live.

Cans are averaged in blocks, and the median of the last few blocks is compared with a baseline.
It counts cans and never seconds, so a stopped line changes nothing.
"""

import math
from collections import deque
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from canvision_edge.core import Reason
from canvision_edge.core.rules import ViewRules
from canvision_edge.station.drift_signs import Sign, SignReader
from canvision_edge.vision.arrays import Floats
from canvision_edge.vision.inspector import Examination
from canvision_edge.vision.model import Model

BASELINE_CANS = 600
_BLOCK_CANS = 40
_BLOCKS, _LEAST_BLOCKS = 10, 3
_MOST_REJECTS = _BLOCK_CANS // 3  # past this, a block's passes may well be missed defects
_CLEARS_AT = 0.6  # of a tolerance

# A tolerance is the larger of a fixed change and a share of one can's standard deviation. The
# comparison's own standard error is 0.07 of that deviation, so these shares are 5 and 10 of those.
_DEVIATIONS, _SHADE_DEVIATIONS = 0.36, 0.75
_LEAST_SHADE = 0.03
_LEAST = {
    Sign.DARKNESS: 0.12,
    Sign.BLUR_ACROSS: 0.04,
    Sign.BLUR_DOWN: 0.04,
    Sign.ACROSS: 0.02,
    Sign.DOWN: 0.02,
    Sign.TURN: 0.15,
    Sign.ZOOM: 0.15,
    Sign.SMEAR: 0.1,
    Sign.STRANGENESS: 0.04,
    Sign.SCORE: 0.06,
}
_DAMAGE_ALLOWANCE = 4  # on damaged cans, only a turn or zoom of this many tolerances counts
_NO_RULES = ViewRules()


class Drift(StrEnum):
    """What is drifting."""

    LIGHT = "light"
    LENS = "lens"
    CAMERA = "camera"
    SCORE = "score"


@dataclass(frozen=True, slots=True)
class DriftWarning:
    """One drift, in words for the operator."""

    kind: Drift
    cause: str
    remedy: str


_WARNINGS = (
    DriftWarning(
        Drift.LIGHT,
        "The light has faded or changed.",
        "Check the lamp and its supply, clean its cover, and shut out daylight.",
    ),
    DriftWarning(
        Drift.LENS,
        "The picture is blurred, or shaded in one place.",
        "Clean the lens and its window, then check the focus.",
    ),
    DriftWarning(
        Drift.CAMERA,
        "The cans have shifted, turned or changed size in the picture.",
        "Check the camera's mount, the guide rails, and the trigger's sensor and delay.",
    ),
    DriftWarning(
        Drift.SCORE,
        "Good cans are scoring nearer to the limit.",
        "Look at the near misses. If the steel, lacquer or print has changed, teach it again.",
    ),
)


class _Baseline(BaseModel):
    """Each sign's mean and standard deviation on good cans. ``rules`` set the score's scale."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    version: Literal[1] = 1
    model: str
    rules: ViewRules
    mean: tuple[float, ...]
    deviation: tuple[float, ...]


class DriftWatch:
    """Watches one view. One thread feeds it, and any may read its attributes.

    Args:
        model: The view's.
        rules: The view's. If the baseline had others, its score alone is learned again.
        baseline: From an earlier watch. One that is damaged or of another model is ignored.

    Attributes:
        warnings: Those that stand now.
        baseline: JSON to store whenever it changes. None until good cans have given one.
    """

    def __init__(
        self, model: Model, rules: ViewRules = _NO_RULES, baseline: str | None = None
    ) -> None:
        self._model_id, self._rules = model.id, rules
        self._reader = SignReader(model)
        self._size = self._reader.size
        self._block = np.zeros((_BLOCK_CANS, self._size), np.float32)
        self._reasons: list[Reason | None] = []
        self._lessons: list[Floats] | None = []
        self._usual: _Baseline | None = None
        self._all: deque[Floats] = deque(maxlen=_BLOCKS)
        self._undamaged: deque[Floats] = deque(maxlen=_BLOCKS)
        self.warnings: tuple[DriftWarning, ...] = ()
        self.baseline: str | None = None
        try:
            stored = _Baseline.model_validate_json(baseline or "")
        except ValidationError:
            return
        if stored.model == model.id and len(stored.mean) == len(stored.deviation) == self._size:
            self._adopt(stored)

    def observe(self, examination: Examination) -> None:
        """Take one can of production into account."""
        if (signs := self._reader.read(examination)) is not None:
            self.add(signs, examination.finding.reason)

    def add(self, signs: Floats, reason: Reason | None) -> None:
        """As :meth:`observe`, for a can whose signs have been read already."""
        self._block[len(self._reasons)] = signs
        self._reasons.append(reason)
        if len(self._reasons) == _BLOCK_CANS:
            reasons, self._reasons = self._reasons, []
            self._compare(self._block[[reason is not Reason.DEFECT for reason in reasons]])
            self._learn(self._block[[reason is None for reason in reasons]])

    def _learn(self, passes: Floats) -> None:
        if self._lessons is None or len(passes) < _BLOCK_CANS - _MOST_REJECTS:
            return
        self._lessons.append(passes)
        if sum(map(len, self._lessons)) < BASELINE_CANS:
            return
        cans = np.concatenate(self._lessons)
        moments = np.array([cans.mean(0), cans.std(0)], float).round(4)
        if self._usual is not None:
            kept = np.arange(self._size) != Sign.SCORE
            moments = np.where(kept, [self._usual.mean, self._usual.deviation], moments)
        mean, deviation = moments.tolist()
        self._adopt(
            _Baseline(model=self._model_id, rules=self._rules, mean=mean, deviation=deviation)
        )

    def _adopt(self, usual: _Baseline) -> None:
        self._usual, self._mean = usual, np.array(usual.mean, np.float32)
        least = np.full(self._size, _LEAST_SHADE)
        least[list(_LEAST)] = list(_LEAST.values())
        shares = np.where(np.arange(self._size) < Sign.SHADE, _DEVIATIONS, _SHADE_DEVIATIONS)
        self._tolerance = np.maximum(least, shares * usual.deviation).astype(np.float32)
        if usual.rules == self._rules:
            self._lessons = None
        else:
            self._tolerance[Sign.SCORE] = np.inf
        self.baseline = usual.model_dump_json()

    def _compare(self, undamaged: Floats) -> None:
        if self._usual is None:
            return
        self._all.append((self._block.mean(0) - self._mean) / self._tolerance)
        if len(undamaged) >= _BLOCK_CANS - _MOST_REJECTS:
            self._undamaged.append((undamaged.mean(0) - self._mean) / self._tolerance)
        excess = _excess(self._change(self._all, Sign.SMEAR), self._change(self._undamaged))
        standing = [
            warning
            for warning in _WARNINGS
            if excess[warning.kind] > (_CLEARS_AT if warning in self.warnings else 1)
        ]
        # Any other drift shifts the score too, and names the remedy better.
        self.warnings = tuple([w for w in standing if w.kind is not Drift.SCORE] or standing)

    def _change(self, blocks: deque[Floats], signs: int | None = None) -> Floats:
        """The first signs' median change, in tolerances, discounted while blocks are few."""
        if (count := len(blocks)) < _LEAST_BLOCKS:
            return np.zeros(signs or self._size, np.float32)
        ordered = np.sort([block[:signs] for block in blocks], axis=0)
        median = (ordered[count // 2] + ordered[(count - 1) // 2]) / 2
        return np.asarray(median * math.sqrt(count / _BLOCKS))


def _excess(every: Floats, undamaged: Floats) -> dict[Drift, float]:
    """How far each drift has gone, where 1 warns, from the changes in all and in undamaged cans."""
    pose = [Sign.TURN, Sign.ZOOM]
    light = abs(every[Sign.DARKNESS])
    camera = max(
        *abs(every[[Sign.ACROSS, Sign.DOWN]]),
        *abs(undamaged[pose]),
        *abs(every[pose]) / _DAMAGE_ALLOWANCE,
    )
    lens = max(every[Sign.BLUR_ACROSS], every[Sign.BLUR_DOWN])
    if max(light, camera) < _CLEARS_AT:  # either of these changes shade and detail too
        # Dirt changes one place, so what has changed all over is taken off.
        shade = np.sort(abs(undamaged[Sign.SHADE :]))
        spot = shade[-1] - 3 * shade[3 * len(shade) // 4] if len(shade) else 0
        lens = max(lens, undamaged[Sign.SMEAR], spot)
    score = max(undamaged[Sign.STRANGENESS], undamaged[Sign.SCORE])
    return {Drift.LIGHT: light, Drift.LENS: lens, Drift.CAMERA: camera, Drift.SCORE: score}
