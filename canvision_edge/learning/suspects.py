"""Finds photos that are labelled good but look defective."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from canvision_edge.core.rules import DEFAULT_FALSE_REJECT_RATE
from canvision_edge.learning.photos import Photo
from canvision_edge.learning.twin import Trial
from canvision_edge.vision.guard import Guard
from canvision_edge.vision.limit import estimate_limit

_MANY_PARTS = 10  # with fewer, a part is too much of what is known to be good
_NAMED_SCORE = 1.5
_LEFT_OUT_SCORE = 3.0  # below this it may be a rare kind of good can, which training needs


class Suspect(NamedTuple):
    """Why a photo is doubted, and whether training does without it."""

    why: str
    left_out: bool


def find_suspects(good: Sequence[Trial], guard: Guard) -> dict[Photo, Suspect]:
    """The good photos that stood out from the others when the fit had not seen them."""
    # Many shots of one bad can would vouch for each other, so the worst part has no say.
    worst = max(good, key=lambda trial: trial.evidence).photo.sample.part
    many = len({trial.photo.sample.part for trial in good}) >= _MANY_PARTS
    evidence = [t.evidence for t in good if not many or t.photo.sample.part != worst]
    typical, limit = np.median(evidence), estimate_limit(evidence, DEFAULT_FALSE_REJECT_RATE)
    suspects = {}
    for photo, its_evidence, measures in sorted(good, key=lambda trial: -trial.evidence):
        score = float((its_evidence - typical) / (limit - typical))
        # A photo that is good only for want of labels gets no benefit of the doubt.
        left_out = score > (1 if photo.sample.presumed_good else _LEFT_OUT_SCORE)
        if refusal := guard.refusal(measures, defective=False):
            suspects[photo] = Suspect(f"cannot be judged ({refusal.detail})", left_out=True)
        elif left_out or score > _NAMED_SCORE:
            suspects[photo] = Suspect(f"looks defective, with a score of {score:.1f}", left_out)
    return suspects
