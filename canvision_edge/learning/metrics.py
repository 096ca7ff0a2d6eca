"""How well scores and verdicts agree with the truth."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from canvision_edge.vision.arrays import Floats
from canvision_edge.vision.limit import CONFIDENCE


def auroc(good: Sequence[float], defective: Sequence[float]) -> float:
    """The chance that a defective photo outscores a good one. A tie counts as half."""
    ordered = np.sort(good)
    below = np.searchsorted(ordered, defective, "left") + np.searchsorted(
        ordered, defective, "right"
    )
    return float(below.mean() / (2 * len(ordered)))


def upper_bound(failures: int, trials: int) -> float:
    """The highest failure rate that these counts allow (Clopper and Pearson, one-sided)."""
    if failures == trials:
        return 1.0
    return float(betaincinv(failures + 1, trials - failures, CONFIDENCE))


def interval(share: float, parts: Iterable[str]) -> tuple[float, float]:
    """The two-sided Clopper-Pearson interval round a share of photos, given each photo's part.

    Photos of one part may fail together, so the trials are Kish's effective number for parts whose
    photos all agree. That is the number of parts if each has equally many photos.
    """
    sizes = np.array(list(Counter(parts).values()))
    trials = sizes.sum() ** 2 / (sizes**2).sum()
    failures, tail = share * trials, (1 - CONFIDENCE) / 2
    low = betaincinv(failures, trials - failures + 1, tail) if share > 0 else 0
    high = betaincinv(failures + 1, trials - failures, 1 - tail) if share < 1 else 1
    return float(low), float(high)


class Curve(NamedTuple):
    """What every possible limit gives, from the highest down."""

    false_rejects: Floats
    recall: Floats
    precision: Floats

    @property
    def average_precision(self) -> float:
        """The area under the steps of precision against recall."""
        return float(np.diff(self.recall) @ self.precision[1:])


def curve(good: Sequence[float], defective: Sequence[float]) -> Curve:
    """The points of the ROC and precision-recall curves. The first rejects nothing."""
    limits = np.unique([*good, *defective])[::-1]
    wronged, caught = (len(s) - np.searchsorted(np.sort(s), limits) for s in (good, defective))
    return Curve(
        np.r_[0, wronged / len(good)],
        np.r_[0, caught / len(defective)],
        np.r_[1, caught / (caught + wronged)],
    )
