"""Representations, splits and baselines, each against a known answer or another implementation."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.special import expit
from skimage.filters import gabor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from canvision_edge.core import ConfigError, DatasetError
from canvision_edge.study import classifiers
from canvision_edge.study.autoencoder import spread_of
from canvision_edge.study.representations import (
    MOST_VALUES,
    REPRESENTATIONS,
    describe,
    ingredients,
)
from canvision_edge.study.results import CURVE_POINTS, measure_scores, summarise
from canvision_edge.study.splits import Examples, cross_validate, random_quarter, ranking
from canvision_edge.study.whole import condensed
from canvision_edge.vision.paper import denoise


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def examples(rng):
    rows = rng.normal(size=(150, 4))
    return Examples(rows, rng.random(150) < expit(rows @ [2, -1, 0, 0.5] + 1), np.arange(150) // 3)


@pytest.fixture
def edge():
    return np.repeat(np.float32([0, 2]), 32)[:, None].repeat(48, 1)


def test_denoising_removes_noise_and_keeps_an_edge(edge, rng):
    noisy = (edge + rng.normal(0, 0.1, edge.shape)).astype(np.float32)
    smooth = denoise(np.dstack([noisy] * 3))
    assert (smooth - edge).std() < 0.04
    assert (smooth[32] - smooth[31]).min() > 1.7


def test_the_gradient_and_its_binary_form_see_only_horizontal_edges(edge):
    expected = np.zeros_like(edge)
    expected[31:33] = 1
    np.testing.assert_array_equal(REPRESENTATIONS["gradient"](edge), 2 * expected)
    np.testing.assert_array_equal(REPRESENTATIONS["binary"](edge), expected)
    assert not REPRESENTATIONS["binary"](edge.T.copy()).any()


def test_the_gabor_planes_are_scikit_images(rng):
    grey = rng.normal(size=(64, 64)).astype(np.float32)
    expected = [np.hypot(*gabor(grey, 1 / 8, theta, mode="mirror")) for theta in (0, np.pi / 2)]
    np.testing.assert_allclose(REPRESENTATIONS["gabor"](grey), np.dstack(expected), atol=1e-5)


@pytest.mark.parametrize("name", REPRESENTATIONS)
def test_a_large_picture_is_averaged_down(name, rng):
    grey = rng.random((320, 192), np.float32)
    vector = describe(grey, name)
    assert len(vector) == pytest.approx(MOST_VALUES, rel=0.1)
    assert vector.mean() == pytest.approx(REPRESENTATIONS[name](grey).mean(), abs=1e-4)


def test_mixtures_are_named_with_a_plus():
    assert ingredients("HOG + haar+hog") == ["hog", "haar"]
    with pytest.raises(ConfigError, match="Choose from intensity"):
        ingredients("hog+sift")


def test_condensing_keeps_every_distance_and_scales_by_training_rows_alone(rng):
    features, training = rng.normal(size=(30, 500)), np.arange(30) < 20
    features[20:] *= 3
    rows = condensed(features, training)
    assert rows.shape == (30, 30)
    np.testing.assert_allclose(pdist(rows), pdist(features / spread_of(features[:20])))


def test_a_split_keeps_parts_whole_and_tests_each_a_quarter_of_the_time(rng):
    parts = np.arange(22).repeat(rng.integers(1, 6, 22))
    defective = (parts >= 5) & (rng.random(len(parts)) < 0.8)
    tests = np.array([random_quarter(defective, parts, rng) for _ in range(400)])
    for test in tests:
        assert not set(parts[test]) & set(parts[~test])
        assert set(defective[test]) == set(defective[~test]) == {False, True}
    np.testing.assert_allclose(tests.mean(0), 0.25, atol=0.08)


def test_one_defective_part_cannot_be_split(rng):
    with pytest.raises(DatasetError, match="defective photos of at least 2"):
        random_quarter(np.arange(20) < 2, np.arange(20) // 2, rng)


def test_cross_validation_prefers_what_works_on_unseen_parts(examples, rng):
    def fit(seen, setting):
        if setting == "first feature":
            return lambda rows: rows[:, 0]
        return lambda rows: np.isin(rows[:, 0], seen.rows[seen.defective, 0]).astype(float)

    settings = ["by heart", "first feature"]
    assert cross_validate(fit, settings, ranking, examples, rng) == "first feature"


@pytest.mark.parametrize("penalty", [None, 5.0])
def test_logistic_regression_is_scikit_learns(examples, penalty):
    ours = classifiers.fit_logistic(examples, *([penalty] if penalty else []))
    theirs = LogisticRegression(C=1 / (penalty or 1e-12), tol=1e-10)
    expected = theirs.fit(examples.rows, examples.defective).predict_proba(examples.rows)[:, 1]
    np.testing.assert_allclose(ours(examples.rows), expected, atol=1e-3)


def test_the_svm_is_libsvms_with_its_own_kernel(examples, rng, monkeypatch):
    monkeypatch.setattr(classifiers, "COSTS", [10.0])
    theirs = SVC(C=10, gamma=1 / examples.rows.var(0).sum(), class_weight="balanced")
    theirs.fit(examples.rows, examples.defective)
    new = rng.normal(size=(20, 4))
    ours = classifiers.fit_svm(examples, rng)(new)
    np.testing.assert_allclose(ours, expit(theirs.decision_function(new)), atol=1e-3)


def test_error_rates_and_curves(examples):
    outcome = measure_scores(np.array([0.1, 0.6, 0.2, 0.4, 0.9]), np.arange(5) >= 3)
    assert outcome[:3] == pytest.approx((5 / 6, 1 / 3, 1 / 2))
    assert (outcome.curve[0], outcome.curve[33], outcome.curve[34]) == (0.5, 0.5, 1)

    tied = examples.rows[:, 0].round()
    other = measure_scores(tied, examples.defective)
    area = roc_auc_score(examples.defective, tied)
    assert other.auroc == pytest.approx(area)
    assert np.interp(np.linspace(0, 1, 999), CURVE_POINTS, other.curve).mean() == pytest.approx(
        area, abs=0.01
    )
    both = summarise([outcome, other]).auroc
    assert (both.mean, both.deviation) == pytest.approx(((5 / 6 + area) / 2, abs(5 / 6 - area) / 2))
