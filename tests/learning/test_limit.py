"""The limit follows from the stated false-reject rate, and is not padded."""

import numpy as np
import pytest
from scipy.stats import binom, norm
from sklearn.metrics import roc_auc_score

from canvision_edge.learning.metrics import auroc, upper_bound
from canvision_edge.vision.limit import GoodScores, estimate_limit, parts_to_prove


def normal(count, seed=0):
    return np.random.default_rng(seed).normal(10, 1, count).tolist()


@pytest.mark.parametrize(("count", "error"), [(20, 0.35), (100, 0.15), (1000, 0.05)])
def test_an_estimated_limit_is_right_in_the_median(count, error):
    limits = [estimate_limit(normal(count, seed), 0.0025) for seed in range(300)]
    assert np.median(limits) == pytest.approx(10 + norm.isf(0.0025), abs=error)


def test_with_photos_enough_the_limit_is_their_quantile():
    evidence = np.random.default_rng(0).lognormal(size=1000)
    assert (evidence > estimate_limit(evidence.tolist(), 0.05)).sum() == 50


@pytest.mark.parametrize("count", [6, 30, 300])
def test_one_defective_photo_cannot_drag_the_limit(count):
    assert estimate_limit([*normal(count), 1000], 0.0025) < 15


def test_identical_photos_leave_room_for_noise():
    assert estimate_limit([2.0] * 10, 0.0025) > 2.1


def test_proof_takes_enough_parts_scored_by_the_model_itself():
    assert parts_to_prove(0.0025) == 1197
    evidence = normal(1197)
    proved = GoodScores(false_reject_rate=0.0025, photos=evidence, parts=evidence)
    assert (proved.proves(0.0025), proved.proves(0.002)) == (True, False)
    assert proved.limit(0.0025) == max(evidence)
    assert not GoodScores(false_reject_rate=0.0025, photos=evidence).proves(0.1)


@pytest.mark.parametrize(("count", "rate"), [(500, 0.05), (5000, 0.2)])
def test_a_proved_limit_is_the_lowest_that_can_be_proved(count, rate):
    evidence = normal(count)
    limit = GoodScores(false_reject_rate=rate, photos=evidence, parts=evidence).limit(rate)
    rejects = sum(value > limit for value in evidence)
    assert binom.cdf(rejects, count, rate) <= 0.05 < binom.cdf(rejects + 1, count, rate)


def test_the_bound_that_photos_prove():
    assert upper_bound(0, 100) == pytest.approx(1 - 0.05**0.01)
    assert binom.cdf(3, 50, upper_bound(3, 50)) == pytest.approx(0.05)
    assert upper_bound(4, 4) == 1


def test_auroc_matches_scikit_learn():
    good, defective = np.random.default_rng(0).integers([[0], [3]], 10, (2, 50))
    expected = roc_auc_score([0] * 50 + [1] * 50, [*good, *defective])
    assert auroc(good, defective) == pytest.approx(expected)
