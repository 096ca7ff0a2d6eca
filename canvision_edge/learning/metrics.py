"""How well scores and verdicts agree with the truth."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaincinv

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
