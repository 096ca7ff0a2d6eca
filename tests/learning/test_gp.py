"""The GP agrees with scikit-learn's."""

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from canvision_edge.learning.gp import JITTER, fit_head, inverse_root, laplace_mode
from canvision_edge.vision.head import SPARSE_UNITS, matern
from canvision_edge.vision.patches import Patches

KERNEL = Matern(np.sqrt(3), "fixed", nu=1.5)
UNITS = SPARSE_UNITS + 12


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def head(rng):
    """Good codes are standard normal. Kinds 1 and 2 each raise a sparse unit of their own."""
    good = rng.standard_normal((60, 4, 5, UNITS), np.float32)
    labels = np.repeat([0, 1, 2], [1000, 300, 300])
    codes = rng.standard_normal((len(labels), UNITS), np.float32)
    codes[np.arange(len(labels)), labels] += 9 * (labels > 0)
    patches = Patches(codes, rng.integers(20, size=len(labels)), labels, np.full(len(labels), 9.0))
    return fit_head(good, np.ones((4, 5), bool), patches, 2, rng)


def test_the_kernel(rng):
    a, b = rng.standard_normal((2, 30, 8), np.float32)
    np.testing.assert_allclose(matern(a, b), KERNEL(a, b), atol=1e-5)


def test_the_variance_is_that_of_a_gp_given_the_good_points(head, rng):
    codes = rng.standard_normal((4, 5, UNITS), np.float32) * 1.5
    whitened = ((codes[..., SPARSE_UNITS:] - head.centre) * head.gain).reshape(20, -1)
    points = head.inducing[: len(head.root)].astype(float)
    reference = GaussianProcessRegressor(KERNEL, alpha=JITTER).fit(points, np.zeros(len(points)))
    _, deviation = reference.predict(whitened @ head.whitening, return_std=True)
    np.testing.assert_allclose(head.predict(codes).variance.ravel(), deviation**2, atol=1e-4)


def test_the_mean_is_exact_when_every_point_is_an_inducing_point(rng):
    points, queries = rng.standard_normal((2, 80, 3))
    positive = points[:, 0] + 0.5 * rng.standard_normal(80) > 0
    root = inverse_root(points)
    mode = laplace_mode(matern(points, points) @ root, positive, np.ones(80))
    expected, _ = (
        GaussianProcessClassifier(KERNEL).fit(points, positive).latent_mean_and_variance(queries)
    )
    np.testing.assert_allclose(matern(queries, points) @ root @ mode, expected, atol=0.01)


def test_the_mean_knows_defects_and_their_kinds(head, rng):
    codes = rng.standard_normal((4, 5, UNITS), np.float32)
    codes[0, 0, 1] = codes[3, 4, 2] = 10
    prediction = head.predict(codes)
    assert np.argwhere(prediction.mean > 0).tolist() == [[0, 0], [3, 4]]
    assert prediction.kinds.argmax(2)[[0, 3], [0, 4]].tolist() == [0, 1]


def test_novelty_catches_an_unknown_change_and_does_not_saturate(head, rng):
    codes = rng.standard_normal((4, 5, UNITS), np.float32)
    codes[0, :3, -1] = 10, 30, 90
    novelty = head.predict(codes).novelty
    assert novelty[1:].max() < novelty[0, 0] < novelty[0, 1] < novelty[0, 2] < np.inf
    assert np.median(novelty) == pytest.approx(1, abs=0.2)


def test_a_place_where_good_cans_differ_much_draws_no_more_alarms(rng):
    def views(count):
        codes = rng.standard_normal((count, 6, 12, UNITS), np.float32)
        codes[:, :, :4] *= rng.lognormal(0, 0.5, (count, 6, 4, 1)).astype(np.float32)
        return codes

    codes = rng.standard_normal((200, UNITS), np.float32)
    patches = Patches(codes, rng.integers(72, size=200), np.arange(200) % 2, np.ones(200))
    head = fit_head(views(100), np.ones((6, 12), bool), patches, 0, rng)
    novelty = np.array([head.predict(view).novelty for view in views(300)])
    restless, calm = (np.quantile(part, 0.99) - 1 for part in (novelty[..., :2], novelty[..., 8:]))
    assert restless < 2.2 * calm
