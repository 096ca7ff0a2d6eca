"""Scores a model's findings against labelled photos."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from canvision_edge.core import Defect, Finding
from canvision_edge.datasets.samples import Label, Mark, Sample
from canvision_edge.learning.metrics import auroc

HIT_MARGIN_PX = 16


@dataclass(frozen=True)
class Evaluation:
    """Counts and rates. A rate is None if no photo bears on it.

    Attributes:
        good: How many good photos there were.
        defective: How many defective.
        false_rejects: Good photos rejected.
        escapes: Defective photos passed.
        auroc: With a photo that could not be judged ranked above all others.
        hit_rate: Of rejected, marked photos, those whose worst box is centred near a mark.
        kind_accuracy: Of those hits, the ones whose box bears that mark's kind.
    """

    good: int
    defective: int
    false_rejects: int
    escapes: int
    auroc: float | None
    hit_rate: float | None
    kind_accuracy: float | None


def evaluate(results: Sequence[tuple[Sample, Finding]]) -> Evaluation:
    """Compare each finding with its photo's labels."""
    good = [finding for sample, finding in results if sample.label is Label.GOOD]
    defective = [finding for sample, finding in results if sample.label is Label.DEFECTIVE]
    hits, named = [], []
    for sample, finding in results:
        if sample.marks and finding.reason is not None:
            kinds = {
                mark.kind
                for top in finding.defects[:1]
                for mark in sample.marks
                if is_hit(top, mark)
            }
            hits.append(bool(kinds))
            if kinds:
                named.append(finding.defects[0].kind in kinds)
    ranks = (
        [math.inf if f.score is None else f.score for f in group] for group in (good, defective)
    )
    return Evaluation(
        len(good),
        len(defective),
        sum(finding.reason is not None for finding in good),
        sum(finding.reason is None for finding in defective),
        auroc(*ranks) if good and defective else None,
        float(np.mean(hits)) if hits else None,
        float(np.mean(named)) if named else None,
    )


def is_hit(defect: Defect, mark: Mark) -> bool:
    """Whether a box's middle lies within ``HIT_MARGIN_PX`` of a marked pixel."""
    x, y, width, height = defect.box
    left, top, columns, rows = mark.box
    shape = np.ones((rows, columns), bool) if mark.shape is None else mark.shape
    offsets = np.argwhere(shape) - (y + height / 2 - top, x + width / 2 - left)
    return bool((np.linalg.norm(offsets, axis=1) <= HIT_MARGIN_PX).any())
