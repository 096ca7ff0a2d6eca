"""The rates that a report states, each with its uncertainty."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from canvision_edge.datasets.samples import Label
from canvision_edge.learning.evaluation import Evaluation, evaluate
from canvision_edge.learning.metrics import interval
from canvision_edge.learning.proof.judging import Judged
from canvision_edge.vision.limit import CONFIDENCE

UNNAMED_KIND = "defective"


@dataclass(frozen=True)
class Rate:
    """A share of photos that got the wrong verdict.

    Attributes:
        count: The wrong ones.
        photos: All that were tried.
        parts: How many different cans those show.
        rate: `count` over `photos`.
        low: The lower end of the 95% confidence interval.
        high: Its upper end.
    """

    count: int
    photos: int
    parts: int
    rate: float
    low: float
    high: float


@dataclass(frozen=True)
class PerShift:
    """A rate and its interval, as cans out of the `cans` good or defective ones in a shift."""

    cans: float
    expected: float
    low: float
    high: float


@dataclass(frozen=True)
class Kind:
    """The results on the photos that show one kind of defect, against all the good ones."""

    escapes: Rate
    figures: Evaluation


def is_wrong(photo: Judged) -> bool:
    """Whether it is a false reject or an escape."""
    return (photo.sample.label is Label.GOOD) != (photo.finding.reason is None)


def labelled(photos: Iterable[Judged], label: Label) -> list[Judged]:
    """The good photos, or the defective ones."""
    return [photo for photo in photos if photo.sample.label is label]


def error_rate(photos: Sequence[Judged]) -> Rate:
    """The share of wrong verdicts, among at least one photo."""
    count, parts = sum(map(is_wrong, photos)), [photo.sample.part for photo in photos]
    share = count / len(photos)
    return Rate(count, len(photos), len(set(parts)), share, *interval(share, parts))


def per_shift(rate: Rate | None, cans: float) -> PerShift | None:
    """What a rate comes to in so many cans."""
    return PerShift(cans, rate.rate * cans, rate.low * cans, rate.high * cans) if rate else None


def measure(photos: Iterable[Judged]) -> Evaluation:
    """The figures that need no interval."""
    return evaluate([(photo.sample, photo.finding) for photo in photos])


def by_kind(photos: Iterable[Judged]) -> dict[str, list[Judged]]:
    """The defective photos, commonest kind first. One that shows two kinds is under both."""
    kinds = defaultdict(list)
    for photo in labelled(photos, Label.DEFECTIVE):
        for kind in photo.sample.kinds or (UNNAMED_KIND,):
            kinds[kind].append(photo)
    return dict(sorted(kinds.items(), key=lambda item: (-len(item[1]), item[0])))


def cans_to_show(rate: float) -> int:
    """How many different cans must all be judged rightly for the interval to end below a rate."""
    return math.ceil(math.log((1 - CONFIDENCE) / 2) / math.log1p(-rate))
