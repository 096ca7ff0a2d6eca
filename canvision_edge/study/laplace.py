"""Fits the exact GP classifier. Algorithms are numbered as in Rasmussen and Williams (2006)."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, lapack
from scipy.optimize import minimize
from scipy.special import expit

from canvision_edge.study.splits import Examples, cross_validate, log_likelihood
from canvision_edge.vision.arrays import Flags, Floats
from canvision_edge.vision.exact_gp import (
    POLYNOMIALS,
    ExactGP,
    covariance,
    distances,
    laplace_factor,
)

MOST_POINTS = 600
"""Fitting is cubic in the number of training points, so a larger set is sampled."""

_VARIANCES = (1e-2, 1e4)
_RANGES = (1e-2, 1e2)  # in mean distances between points
_NEWTON_STEPS = 100


class _Mode(NamedTuple):
    latent: Floats
    slope: Floats
    root_curvature: Floats
    factor: Floats
    log_evidence: float


def fit_gp(examples: Examples, rng: np.random.Generator) -> ExactGP:
    """Find variance and range by maximum likelihood for each ν, then ν by cross-validation."""
    examples = examples[_capped(examples.defective, rng)]
    distance = distances(examples.rows, examples.rows)
    kernels: list[Floats] = []
    for smoothness in POLYNOMIALS:
        start = kernels[-1][:2] if kernels else None
        kernels.append(likeliest_kernel(distance, examples.defective, smoothness, start))
    kernel = cross_validate(
        lambda seen, kernel: condition(seen, kernel).chance, kernels, log_likelihood, examples, rng
    )
    return condition(examples, kernel)


def condition(examples: Examples, kernel: Floats) -> ExactGP:
    """The posterior for a given kernel."""
    points = examples.rows.astype(np.float64)
    mode = _find_mode(covariance(distances(points, points), kernel), examples.defective)
    return ExactGP(points, kernel, mode.slope, mode.root_curvature)


def likeliest_kernel(
    distance: Floats, defective: Flags, smoothness: float, start: Floats | None = None
) -> Floats:
    """The kernel of this smoothness with the highest marginal likelihood, by L-BFGS."""
    usual = float(distance.mean()) or 1.0
    latent = None

    def cost(logarithms: Floats) -> tuple[float, Floats]:
        nonlocal latent  # each search for the mode starts where the last one ended
        kernel = np.append(np.exp(logarithms), smoothness)
        value, gradient, latent = log_evidence(distance, defective, kernel, latent)
        return -value, -gradient

    found = minimize(
        cost,
        np.log((100, 2 * usual) if start is None else start),
        jac=True,
        method="L-BFGS-B",
        bounds=np.log(np.array([_VARIANCES, _RANGES]) * [[1], [usual]]),
        options={"ftol": 1e-4, "gtol": 0.02},
    )
    return np.append(np.exp(found.x), smoothness)


def log_evidence(
    distance: Floats, defective: Flags, kernel: Floats, start: Floats | None = None
) -> tuple[float, Floats, Floats]:
    """The log marginal likelihood, its gradient, and the mode (algorithm 5.1).

    The gradient is by the logarithms of the variance and the range.
    """
    prior = covariance(distance, kernel)
    latent, slope, root, factor, value = _find_mode(prior, defective, start)
    inverse = lapack.dpotri(factor, lower=True)[0]
    inverse += np.tril(inverse, -1).T
    r = inverse * root * root[:, None]
    # The posterior variance is (1 - diag B⁻¹) / W, and the third derivative a multiple of W.
    implicit = (1 - inverse.diagonal()) * (expit(latent) - 0.5)

    polynomial = POLYNOMIALS[kernel[2]]
    scaled = distance * (np.sqrt(2 * kernel[2]) / kernel[1])
    falling = np.polyval(np.polysub(polynomial, np.polyder(polynomial)), scaled)
    gradient = []
    for change in prior, prior * scaled * falling / np.polyval(polynomial, scaled):
        b = change @ slope
        gradient.append((slope @ b - np.vdot(r, change)) / 2 + implicit @ (b - prior @ (r @ b)))
    return value, np.array(gradient), latent


def _find_mode(prior: Floats, defective: Flags, start: Floats | None = None) -> _Mode:
    """Newton's method (algorithm 3.1), with a step halved for as long as it does harm."""
    signs = np.where(defective, 1, -1)

    def merit(a: Floats, latent: Floats) -> float:
        return float(-a @ latent / 2 - np.logaddexp(0, -signs * latent).sum())

    latent = np.zeros(len(prior)) if start is None else start
    a, reached, gain = np.zeros(len(prior)), -np.inf, np.inf
    for step in range(_NEWTON_STEPS + 1):
        chance = expit(latent)
        root = np.sqrt(chance * expit(-latent))
        factor = laplace_factor(prior, root)
        if gain < 1e-5 or step == _NEWTON_STEPS:
            break
        b = root**2 * latent + defective - chance
        target = b - root * cho_solve((factor, True), root * (prior @ b), check_finite=False)
        while (value := merit(target, latent := prior @ target)) < reached - 1e-6:
            target = (target + a) / 2
        a, reached, gain = target, value, value - reached
    return _Mode(latent, a, root, factor, reached - float(np.log(factor.diagonal()).sum()))


def _capped(defective: Flags, rng: np.random.Generator) -> Flags:
    """At most ``MOST_POINTS``, at random, with the classes as even as their numbers allow."""
    turn = np.empty(len(defective))
    for members in defective, ~defective:
        turn[members] = rng.permutation(int(members.sum()))
    return np.asarray(np.argsort(np.argsort(turn, kind="stable")) < MOST_POINTS)
