"""Fits the Gaussian-process head to codes. Needs no PyTorch."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from scipy.ndimage import gaussian_filter
from scipy.special import expit

from canvision_edge.learning.photos import SYNTHETIC
from canvision_edge.vision.arrays import Flags, Floats
from canvision_edge.vision.head import SPARSE_UNITS, Head, matern
from canvision_edge.vision.patches import Patches

JITTER = 1e-4
_GOOD_POINTS = 48
_DEFECT_POINTS = 32
_RANGE = 1.0  # over √3, in root-mean-square lengths of a whitened good code
_PLACE_BLUR = 0.7  # cells; neighbouring places share their statistics
_SPREAD_FLOOR = 0.3  # of the mean variance over the can
_EIGEN_FLOOR = 0.01
_PRIOR_VARIANCE = 0.1
_LINEAR_VARIANCE = 0.0004  # for each standardised unit
_KIND_WEIGHT = 20  # a kind has few patches, and needs a weaker prior


def fit_head(
    good: Floats, cells: Flags, patches: Patches, kinds: int, rng: np.random.Generator
) -> Head:
    """Fit the variance to good views, and the mean to labelled patches.

    Args:
        good: (views, rows, columns, units), codes of good photos.
        cells: (rows, columns), true on the can.
        patches: Sound and defective patches.
        kinds: How many kinds are named in the labels.
        rng: Chooses the inducing points.
    """
    dense = good[..., SPARSE_UNITS:]
    units, centre = dense.shape[-1], dense.mean(0)
    spread = gaussian_filter(dense.var(0), (_PLACE_BLUR, _PLACE_BLUR, 0))
    floor = _SPREAD_FLOOR * spread[cells].mean(0) + 1e-3 * spread[cells].mean() + 1e-9
    gain = 1 / np.sqrt(spread + floor)
    sound = _choose(
        ((dense[:, cells] - centre[cells]) * gain[cells]).reshape(-1, units), 40_000, rng
    )
    variances, axes = np.linalg.eigh(np.cov(sound.T))
    variances += _EIGEN_FLOOR * variances.mean() + 1e-9
    whitening = (axes / np.sqrt(variances * units) / _RANGE).astype(np.float32)

    place_centre, place_gain = (a.reshape(-1, units)[patches.places] for a in (centre, gain))
    whitened = ((patches.codes[:, SPARSE_UNITS:] - place_centre) * place_gain) @ whitening
    good_points = _choose(sound, _GOOD_POINTS, rng) @ whitening
    inducing = np.vstack([good_points, _choose(whitened[patches.labels > 0], _DEFECT_POINTS, rng)])
    features, coefficients = kernel_features(whitened, inducing, patches.codes)
    prior = np.zeros((len(features), 1 + kinds), np.float32)
    solution = fit_means(features, patches, patches.labels > 0, prior)
    fitted = (
        centre,
        gain,
        whitening,
        inducing,
        inverse_root(good_points),
        *coefficients(solution),
        np.zeros(cells.shape),  # with these two, the novelty is 1 + the distance
        np.ones(cells.shape),
    )
    head = Head(*(np.ascontiguousarray(array, np.float32) for array in fitted))
    distances = np.array([head.predict(codes).novelty for codes in _choose(good, 100, rng)]) - 1
    usual = _smooth(distances.mean(0), cells, _PLACE_BLUR)
    spread = _smooth(np.square(distances - usual).mean(0), cells, 1)
    spread = np.sqrt(spread + _SPREAD_FLOOR * spread[cells].mean() + 1e-12)
    unit = spread / spread[cells].mean() * (usual[cells].mean() + 1e-3)
    return replace(head, usual_distance=usual, distance_unit=unit.astype(np.float32))


def _smooth(places: Floats, cells: Flags, blur: float) -> Floats:
    """A map blurred, with the can's mean in place of the belt."""
    return np.asarray(gaussian_filter(np.where(cells, places, places[cells].mean()), blur))


def of_named_kind(patches: Patches) -> Flags:
    """Which patches show a real defect."""
    return np.asarray((patches.labels > 0) & (patches.labels != SYNTHETIC))


def fit_means(
    features: Floats, patches: Patches, defective: Flags | Floats, prior: Floats
) -> Floats:
    """Weights on the features for "defective" and then for each kind: one column of each.

    ``prior`` has those columns too, and holds the means that the result adds to.
    """
    named = of_named_kind(patches)
    labels, weights = patches.labels[named], _KIND_WEIGHT * patches.weights[named]
    return np.column_stack(
        [laplace_mode(features, defective, patches.weights, prior[:, 0])]
        + [
            laplace_mode(features[named], labels == kind, weights, prior[named, kind])
            for kind in range(1, prior.shape[1])
        ]
    )


def kernel_features(
    whitened: Floats, inducing: Floats, codes: Floats
) -> tuple[Floats, Callable[[Floats], tuple[Floats, ...]]]:
    """Features of patches whose products are the GP's covariance.

    Returns:
        The features, and what turns weights on them into a head's weights, linear and bias.
    """
    sparse = codes[:, :SPARSE_UNITS].astype(np.float32)
    middle, scale = sparse.mean(0), sparse.std(0)
    scale = np.sqrt(_LINEAR_VARIANCE) / (scale + 0.1 * scale.mean() + 1e-9)
    basis = inverse_root(inducing) * np.sqrt(_PRIOR_VARIANCE)
    columns = [matern(whitened, inducing) @ basis, (sparse - middle) * scale]

    def coefficients(solution: Floats) -> tuple[Floats, ...]:
        linear = solution[len(inducing) : -1] * scale[:, None]
        found = basis @ solution[: len(inducing)], linear, 10 * solution[-1] - middle @ linear
        return tuple(array.astype(np.float32) for array in found)

    return np.hstack([*columns, np.full((len(whitened), 1), 10)], dtype=np.float32), coefficients


def inverse_root(inducing: Floats) -> Floats:
    """L⁻ᵀ, where L Lᵀ is the inducing points' kernel. It turns a kernel row into features."""
    points, identity = inducing.astype(np.float64), np.eye(len(inducing))
    lower = cholesky(matern(points, points) + JITTER * identity, lower=True)
    return np.asarray(solve_triangular(lower, identity, lower=True).T)


def laplace_mode(
    features: Floats, positive: Flags | Floats, weights: Floats, prior: Floats | float = 0
) -> Floats:
    """The posterior mode of a GP with a logistic link, by Newton's method.

    This is algorithm 3.1 of Rasmussen and Williams in weight space, for a covariance of
    ``features @ features.T``. The latent mean of new features is their product with the result.
    ``positive`` may hold chances, and ``prior`` is the latent mean that the result adds to.
    """

    def cost(mode: Floats) -> float:
        latent = features @ mode + prior
        return float(weights @ (np.logaddexp(0, latent) - positive * latent) + mode @ mode / 2)

    mode = np.zeros(features.shape[1], features.dtype)
    lowest = cost(mode)
    for _ in range(30):
        chance = expit(features @ mode + prior)
        gradient = features.T @ (weights * (chance - positive)).astype(features.dtype) + mode
        scaled = features * np.sqrt(weights * chance * (1 - chance) + 1e-9)[:, None].astype(
            mode.dtype
        )
        hessian = (scaled.T @ scaled).astype(np.float64)
        hessian[np.diag_indices_from(hessian)] += 1 + 1e-6 * hessian.diagonal()
        step = cho_solve(cho_factor(hessian), gradient).astype(features.dtype)
        while (reached := cost(mode - step)) > lowest and np.abs(step).max() > 1e-6:
            step /= 2
        mode -= step
        if lowest - reached < 1e-4 * lowest + 1e-9:
            break
        lowest = reached
    return mode


def _choose(rows: Floats, most: int, rng: np.random.Generator) -> Floats:
    return rows[rng.choice(len(rows), min(most, len(rows)), replace=False)]
