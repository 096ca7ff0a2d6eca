"""Scores a model's findings against labelled photos."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np

from canvision_edge.core import Box, Defect, Finding
from canvision_edge.datasets.samples import Label, Mark, Sample
from canvision_edge.learning.metrics import auroc, curve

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
        average_precision: The area under the precision-recall curve.
        recall_at_1pct: The share of defective photos that outscore 99% of the good ones.
        boxed: How many marked photos were rejected. The rest is measured on them.
        hit_rate: The share whose worst box is centred near a mark.
        kind_accuracy: Of those hits, the ones whose box bears that mark's kind.
        box_overlap: The median of `BoxFit.overlap` over the hits.
        box_share: The median share of a photo that its boxes cover.
    """

    good: int
    defective: int
    false_rejects: int
    escapes: int
    auroc: float | None
    average_precision: float | None
    recall_at_1pct: float | None
    boxed: int
    hit_rate: float | None
    kind_accuracy: float | None
    box_overlap: float | None
    box_share: float | None


@dataclass(frozen=True)
class BoxFit:
    """How the boxes on one rejected photo agree with its marks.

    Attributes:
        hit: Whether the worst box is centred near a mark.
        named: Whether it bears the kind of such a mark.
        overlap: Its best intersection over union with such a mark's box.
        share: Of the photo, covered by all the boxes. None if the photo's size is not known.
    """

    hit: bool
    named: bool
    overlap: float
    share: float | None


def evaluate(results: Sequence[tuple[Sample, Finding]]) -> Evaluation:
    """Compare each finding with its photo's labels."""
    good = [finding for sample, finding in results if sample.label is Label.GOOD]
    defective = [finding for sample, finding in results if sample.label is Label.DEFECTIVE]
    low, high = list(map(rank, good)), list(map(rank, defective))
    area = precision = recall = None
    if good and defective:
        area, precision = auroc(low, high), curve(low, high).average_precision
        bar = sorted(low)[math.ceil(99 * len(low) / 100) - 1]
        recall = fmean(score > bar for score in high)
    fits = [fit for result in results if (fit := box_fit(*result))]
    hits = [fit for fit in fits if fit.hit]
    shares = [fit.share for fit in fits if fit.share is not None]
    return Evaluation(
        good=len(good),
        defective=len(defective),
        false_rejects=sum(finding.reason is not None for finding in good),
        escapes=sum(finding.reason is None for finding in defective),
        auroc=area,
        average_precision=precision,
        recall_at_1pct=recall,
        boxed=len(fits),
        hit_rate=len(hits) / len(fits) if fits else None,
        kind_accuracy=fmean(fit.named for fit in hits) if hits else None,
        box_overlap=median(fit.overlap for fit in hits) if hits else None,
        box_share=median(shares) if shares else None,
    )


def rank(finding: Finding) -> float:
    """The score. A photo that could not be judged is rejected at any limit, so it has infinity."""
    return math.inf if finding.score is None else finding.score


def box_fit(sample: Sample, finding: Finding) -> BoxFit | None:
    """None unless the photo has marks and is rejected."""
    if not sample.marks or finding.reason is None:
        return None
    hits = [(d, mark) for d in finding.defects[:1] for mark in sample.marks if is_hit(d, mark)]
    area = _area_covered(defect.box for defect in finding.defects)
    return BoxFit(
        hit=bool(hits),
        named=any(defect.kind == mark.kind for defect, mark in hits),
        overlap=max((_overlap(defect.box, mark.box) for defect, mark in hits), default=0),
        share=area / math.prod(sample.size) if sample.size else None,
    )


def is_hit(defect: Defect, mark: Mark) -> bool:
    """Whether a box's middle lies within ``HIT_MARGIN_PX`` of a marked pixel or a marked box."""
    left, top, columns, rows = mark.box
    x, y, width, height = defect.box
    across, down = x + width / 2 - left, y + height / 2 - top
    if mark.shape is None:
        gaps = max(-across, 0, across - columns), max(-down, 0, down - rows)
        return math.hypot(*gaps) <= HIT_MARGIN_PX
    near_x, near_y = (np.abs(np.arange(n) - v) for n, v in ((columns, across), (rows, down)))
    in_x, in_y = near_x <= HIT_MARGIN_PX, near_y <= HIT_MARGIN_PX
    disc = np.hypot(near_y[in_y, None], near_x[in_x]) <= HIT_MARGIN_PX
    return bool((disc & mark.shape[np.ix_(in_y, in_x)]).any())


def _overlap(first: Box, second: Box) -> float:
    return (first[2] * first[3] + second[2] * second[3]) / _area_covered([first, second]) - 1


def _area_covered(boxes: Iterable[Box]) -> int:
    """The area of the union, from the grid that the boxes' own edges make."""
    corners = np.array([(x, y, x + w, y + h) for x, y, w, h in boxes], int).reshape(-1, 4)
    sides = []
    for low, high in corners.T[::2], corners.T[1::2]:
        edges = np.unique([low, high])
        spans = (low[:, None] <= edges[:-1]) & (edges[1:] <= high[:, None])
        sides.append((spans, np.diff(edges)))
    (columns, widths), (rows, heights) = sides
    return int(heights @ (rows.T @ columns) @ widths)
