"""Lays out the page's charts. Positions run from 0 to 1, and the page's template scales them."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from canvision_edge.learning.evaluation import rank
from canvision_edge.learning.proof.figures import is_wrong
from canvision_edge.learning.proof.judging import Judged
from canvision_edge.vision.arrays import Floats

Point = tuple[float, float]

_STEPS = 400  # what is closer than one step is drawn once, which bounds the page's size
_LANES = 9
_TICKS = (-10, -3, -1, 0, 0.5, 1, 2, 3, 5, 10, 20, 50, 100, 300, 1000, 10_000)


class ScoreChart(NamedTuple):
    """Every score as a dot, in one row for each class.

    Attributes:
        rows: For each name, its dots: place along the axis, place across the row, and whether the
            verdict is wrong.
        ticks: The place of each labelled score. The limit's, 1, is always among them.
    """

    rows: dict[str, list[tuple[float, float, bool]]]
    ticks: dict[float, float]


def score_chart(classes: Mapping[str, Sequence[Judged]]) -> ScoreChart:
    """The axis is linear near the limit and logarithmic beyond. Unjudged photos are at its end."""
    scores = [p.finding.score or 0 for photos in classes.values() for p in photos]
    low, high = math.asinh(min(*scores, 0)) - 0.1, math.asinh(max(*scores, 2)) + 0.1

    def place(score: float) -> float:
        return min((math.asinh(score) - low) / (high - low), 1)

    def dot(number: int, photo: Judged) -> tuple[float, float, bool]:
        along = round(place(rank(photo.finding)) * _STEPS) / _STEPS
        return along, (4 + 4 * number) % _LANES / (_LANES - 1), is_wrong(photo)

    return ScoreChart(
        {name: sorted({dot(*n) for n in enumerate(photos)}) for name, photos in classes.items()},
        {tick: place(tick) for tick in _TICKS if low < math.asinh(tick) < high},
    )


def trace(across: Floats, up: Floats, *, steps: bool = False) -> list[Point]:
    """A curve's points. With `steps`, each height holds back to the point before."""
    if steps:
        across, up = np.repeat(across, 2)[:-1], np.repeat(up, 2)[1:]
    points = np.round(np.column_stack([across, up]) * _STEPS) / _STEPS
    moved = np.r_[True, np.diff(points, axis=0).any(axis=1)]
    return [(x, y) for x, y in points[moved].tolist()]
