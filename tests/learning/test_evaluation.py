"""The figures of an evaluation, against known answers and other libraries."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, roc_curve

from canvision_edge.core import Defect, Finding, Reason
from canvision_edge.datasets import Label, Mark, Sample
from canvision_edge.learning.evaluation import box_fit, evaluate, is_hit
from canvision_edge.learning.metrics import curve, interval
from canvision_edge.learning.proof.figures import cans_to_show
from canvision_edge.learning.proof.numbers import percent

GOOD = Sample(Path("good.png"), Label.GOOD, "a")
DENT = Sample(
    Path("dent.png"), Label.DEFECTIVE, "b", (Mark("dent", (10, 10, 20, 20)),), size=(100, 100)
)


def rejected(*boxes, kind="dent"):
    return Finding(Reason.DEFECT, 2, tuple(Defect(box, kind, 2) for box in boxes))


def test_figures_of_a_small_trial():
    figures = evaluate(
        [
            (GOOD, Finding(None, 0.1)),
            (GOOD, Finding(Reason.NO_CAN)),
            (DENT, Finding(None, 0.1)),
            (DENT, rejected((10, 10, 20, 10))),
            (DENT, rejected((10, 10, 20, 20), kind="rust")),
            (DENT, rejected((80, 80, 20, 20), (10, 10, 20, 20))),
            (DENT, Finding(Reason.BAD_IMAGE)),
        ]
    )
    assert (figures.good, figures.false_rejects, figures.defective, figures.escapes) == (2, 1, 5, 1)
    assert (figures.auroc, figures.recall_at_1pct) == (0.5, 0)
    assert (figures.boxed, figures.hit_rate, figures.kind_accuracy) == (4, 0.5, 0.5)
    assert (figures.box_overlap, figures.box_share) == pytest.approx((0.75, 0.03))


@pytest.mark.parametrize(("score", "recall"), [(197.5, 1), (197, 0)])
def test_recall_is_counted_above_99_of_100_good_photos(score, recall):
    good = [(GOOD, Finding(None, value)) for value in range(200)]
    assert evaluate([*good, (DENT, Finding(None, score))]).recall_at_1pct == recall


@pytest.mark.parametrize(
    ("middle", "shape", "hit"),
    [
        ((46, 20), None, True),
        ((47, 20), None, False),
        ((42, 42), None, False),
        ((45, 29), np.eye(20, dtype=bool), True),
        ((46, 29), np.eye(20, dtype=bool), False),
        ((34, 10), np.eye(20, dtype=bool), False),
    ],
)
def test_a_hit_is_within_16_pixels_of_the_mark_itself(middle, shape, hit):
    defect = Defect((middle[0] - 2, middle[1] - 2, 4, 4), "dent", 2)
    assert is_hit(defect, Mark("dent", (10, 10, 20, 20), shape)) == hit


@settings(deadline=None, max_examples=40)
@given(st.lists(st.tuples(*[st.integers(1, 50)] * 4), max_size=6))
def test_overlapping_boxes_cover_a_pixel_once(boxes):
    covered = np.zeros((100, 100))
    for x, y, width, height in boxes:
        covered[y : y + height, x : x + width] = 1
    assert box_fit(DENT, rejected(*boxes)).share == pytest.approx(covered.mean())


def test_curves_match_scikit_learn_with_ties():
    truth = np.arange(90) >= 50
    scores = np.random.default_rng(0).normal(truth).round(1)
    ours = curve(scores[~truth], scores[truth])
    np.testing.assert_allclose(ours[:2], roc_curve(truth, scores, drop_intermediate=False)[:2])
    assert ours.average_precision == pytest.approx(average_precision_score(truth, scores))


@pytest.mark.parametrize("failures", [0, 1, 17, 40])
@pytest.mark.parametrize("shots", [1, 5])
def test_the_interval_is_scipys_and_more_shots_of_a_can_do_not_narrow_it(failures, shots):
    parts = [str(can) for can in range(40)] * shots
    expected = binomtest(failures, 40).proportion_ci()
    assert interval(failures / 40, parts) == pytest.approx(tuple(expected))


def test_the_cans_that_proof_takes_are_the_fewest():
    fewer, enough = (interval(0, map(str, range(cans_to_show(0.0025) + n)))[1] for n in (-1, 0))
    assert enough <= 0.0025 < fewer


def test_percentages_never_round_to_perfect():
    shares = None, 2e-10, 1e-6, 0.0025, 0.016667, 0.99999, 1
    assert list(map(percent, shares)) == ["–", "0%", "0.0001%", "0.25%", "1.7%", "99.9%", "100%"]
