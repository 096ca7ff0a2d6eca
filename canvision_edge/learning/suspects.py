"""Finds photos that are labelled good but look defective."""

from collections.abc import Sequence

from canvision_edge.learning.photos import Photo
from canvision_edge.learning.twin import Trial
from canvision_edge.vision.guard import Guard
from canvision_edge.vision.limit import estimate_limit

_CHANCE = 0.05  # of naming a photo when all are truly good
_PRESUMED_RATE = 0.01  # a photo that nobody called good gets less benefit of the doubt
_MOST_SHARE = 0.1


def find_suspects(good: Sequence[Trial], guard: Guard) -> dict[Photo, str]:
    """The good photos that stand out from the others when unseen, each with the reason."""
    suspects = {}
    for trial in good:
        if refusal := guard.refusal(trial.measures, defective=False):
            suspects[trial.photo] = refusal.detail or ""
    ranked = sorted((t for t in good if t.photo not in suspects), key=lambda t: t.evidence)
    for _ in range(max(int(_MOST_SHARE * len(ranked)), 1)):
        if len(ranked) < 3:
            break
        worst = ranked.pop()
        rate = _PRESUMED_RATE if worst.photo.sample.presumed_good else _CHANCE / len(good)
        if worst.evidence <= estimate_limit([trial.evidence for trial in ranked], rate):
            break
        suspects[worst.photo] = "looks defective"
    return suspects
