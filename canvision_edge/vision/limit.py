"""The limit on a view's evidence, from good photos that the fit did not see."""

import math
from statistics import NormalDist

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat

from canvision_edge.core.rules import FalseRejectRate

CONFIDENCE = 0.95
_TAIL_PHOTOS = 5
_TAIL_SHARE = 0.25
_LEAST_SPREAD = 0.02


def parts_to_prove(rate: float) -> int:
    """How many good parts must all pass to prove a false-reject rate."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-rate))


def estimate_limit(evidence: list[float], rate: float) -> float:
    """The value that a share ``rate`` of good photos is expected to exceed, with no padding.

    As far as five photos lie beyond it, this is their own quantile. Past that, it follows a normal
    tail through that quantile and the median. So no one photo can move it, however odd.
    """
    known = max(min(_TAIL_PHOTOS / len(evidence), _TAIL_SHARE), rate)
    median, anchor = map(float, np.quantile(evidence, [0.5, 1 - known]))
    deviations = NormalDist().inv_cdf
    spread = max((anchor - median) / deviations(1 - known), _LEAST_SPREAD * median)
    return median + spread * deviations(1 - rate)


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

    def as_estimate(self) -> "GoodScores":
        """The same for a model that has changed since, of which they prove nothing."""
        return self.model_copy(update={"parts": ()})

    def proves(self, rate: float) -> bool:
        """Whether the limit for this rate is proved, and not estimated."""
        return len(self.parts) >= parts_to_prove(rate)

    def limit(self, rate: float) -> float:
        """The evidence that scores 1."""
        if not self.proves(rate):
            return estimate_limit(list(self.photos), rate)
        from scipy.special import bdtr

        # The lowest of the parts' scores that is still a tolerance limit (Wilks 1941).
        count = len(self.parts)
        risks = bdtr(np.arange(count), count, rate)
        rejects = int(np.count_nonzero(risks[1:] <= 1 - CONFIDENCE))
        return max(sorted(self.parts)[-1 - rejects], self.typical * (1 + _LEAST_SPREAD))
