"""The limit on a view's evidence, from good photos that the fit did not see."""

import math

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat

from canvision_edge.core.rules import FalseRejectRate

CONFIDENCE = 0.95
_TAIL_SHARE = 0.25
_LEAST_SPREAD = 0.02


def parts_to_prove(rate: float) -> int:
    """How many good parts must all pass to prove a false-reject rate."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-rate))


def estimate_limit(evidence: list[float], rate: float) -> float:
    """The value that a share ``rate`` of good photos is expected to exceed, with no padding."""
    logs = np.log(evidence)
    start, end = np.quantile(logs, [0.5, 0.9])
    spread = max((end - start) / math.log(5), _LEAST_SPREAD)
    return math.exp(start + spread * math.log(0.5 / rate))


class GoodScores(BaseModel):
    """The evidence that unseen good photos drew. Any false-reject rate's limit follows from it.

    Attributes:
        false_reject_rate: The rate asked for in training.
        photos: Each photo's evidence.
        parts: Each part's worst evidence, if this very model scored them. Empty if they were
            scored by its cross-validation twins, which proves nothing about it.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    false_reject_rate: FalseRejectRate
    photos: tuple[PositiveFloat, ...] = Field(min_length=1)
    parts: tuple[PositiveFloat, ...] = ()

    @property
    def typical(self) -> float:
        """The evidence that scores 0."""
        return float(np.median(self.photos))

    def proves(self, rate: float) -> bool:
        """Whether the limit for this rate is proved, and not estimated."""
        return len(self.parts) >= parts_to_prove(rate)

    def limit(self, rate: float) -> float:
        """The evidence that scores 1."""
        if not self.proves(rate):
            return estimate_limit(list(self.photos), rate)
        # The lowest order statistic that is a tolerance limit: binomial terms add up to the risk.
        count, rejects, risk = len(self.parts), 0, 0.0
        log_term = count * math.log1p(-rate)
        while (risk := risk + math.exp(log_term)) <= 1 - CONFIDENCE:
            rejects += 1
            log_term += math.log((count - rejects + 1) / rejects * rate / (1 - rate))
        return max(sorted(self.parts)[-rejects], self.typical * (1 + _LEAST_SPREAD))
