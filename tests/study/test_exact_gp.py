"""The exact GP against scikit-learn's, and its expected sigmoid against quadrature."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from canvision_edge.study import laplace
from canvision_edge.study.splits import Examples
from canvision_edge.vision.exact_gp import distances, expected_sigmoid

SMOOTHNESSES = pytest.mark.parametrize("smoothness", [0.5, 1.5, 2.5])


@pytest.fixture(scope="module")
def examples():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(90, 3))
    defective = rng.random(90) < expit(4 * np.sin(2 * rows[:, 0]) + rows[:, 1])
    return Examples(rows, defective, np.arange(90))


def reference(examples, variance, length, smoothness, **options):
    kernel = ConstantKernel(variance) * Matern(length, nu=smoothness)
    return GaussianProcessClassifier(kernel, **options).fit(examples.rows, examples.defective)


@pytest.mark.parametrize("mean", [-30, -3, 0, 0.7, 12])
@pytest.mark.parametrize("deviation", [0.01, 1, 5, 100])
def test_the_expected_sigmoid_is_the_integral(mean, deviation):
    turn = [np.clip((edge - mean) / deviation, -9, 9) for edge in (-20, 0, 20)]
    exact, _ = quad(lambda z: expit(mean + deviation * z) * norm.pdf(z), -10, 10, points=turn)
    found = expected_sigmoid(np.array(mean), np.array(deviation**2))
    assert found == pytest.approx(exact, abs=1e-7)


@SMOOTHNESSES
@pytest.mark.parametrize("variance", [3, 2000])
def test_predictions_are_scikit_learns(examples, smoothness, variance):
    theirs = reference(examples, variance, 1.7, smoothness, optimizer=None)
    ours = laplace.condition(examples, np.array([variance, 1.7, smoothness]))
    new = np.random.default_rng(1).normal(size=(30, 3))
    np.testing.assert_allclose(ours.latent(new), theirs.latent_mean_and_variance(new), 1e-4, 1e-4)
    # scikit-learn's own integral is rough.
    np.testing.assert_allclose(ours.chance(new), theirs.predict_proba(new)[:, 1], atol=2e-3)


@SMOOTHNESSES
def test_the_marginal_likelihood_and_its_gradient_are_scikit_learns(examples, smoothness):
    theirs = reference(examples, 8, 1.2, smoothness, optimizer=None)
    value, gradient = theirs.log_marginal_likelihood(np.log([8, 1.2]), eval_gradient=True)
    distance, kernel = distances(examples.rows, examples.rows), np.array([8, 1.2, smoothness])
    ours = laplace.log_evidence(distance, examples.defective, kernel)
    np.testing.assert_allclose([ours[0], *ours[1]], [value, *gradient], atol=1e-4)


@SMOOTHNESSES
def test_variance_and_range_reach_the_same_maximum(examples, smoothness):
    theirs = reference(examples, 1, 1, smoothness)
    distance = distances(examples.rows, examples.rows)
    kernel = laplace.likeliest_kernel(distance, examples.defective, smoothness)
    reached = theirs.log_marginal_likelihood(np.log(kernel[:2]))
    assert reached == pytest.approx(theirs.log_marginal_likelihood_value_, abs=0.02)


def test_a_large_set_is_capped_and_keeps_its_rare_class(examples, monkeypatch):
    monkeypatch.setattr(laplace, "MOST_POINTS", 30)
    rare = Examples(examples.rows, np.arange(90) >= 80, examples.parts)
    gp = laplace.fit_gp(rare, np.random.default_rng(0))
    assert len(gp.points) == 30
    assert np.count_nonzero(gp.slope > 0) == 10
