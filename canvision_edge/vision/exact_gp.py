"""An exact Gaussian-process classifier at run time. Fitting it is the study's job.

Equations and algorithms are numbered as in Rasmussen and Williams (2006). SciPy is imported on
first use, so that a default model does not wait for it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from canvision_edge.vision.arrays import Floats

POLYNOMIALS = {0.5: (1.0,), 1.5: (1.0, 1.0), 2.5: (1 / 3, 1.0, 1.0)}
"""For each smoothness ν, the polynomial in its Matérn kernel, highest power first (eq. 4.17)."""

# The sigmoid as a mixture of normal distribution functions, good to 1e-8 (Monahan and Stefanski).
_SHARES, _SLOPES = np.array(
    [
        (0.003246343272134, 1.365340806296348),
        (0.051517477033972, 1.059523971016916),
        (0.195077912673858, 0.830791313765644),
        (0.315569823632818, 0.650732166639391),
        (0.274149576158423, 0.508135425366489),
        (0.131076880695470, 0.396313345166341),
        (0.027912418727972, 0.308904252267995),
        (0.001449567805354, 0.238212616409306),
    ]
).T


def expected_sigmoid(mean: Floats, variance: Floats) -> Floats:
    """The mean of the sigmoid of a normal variable (eq. 3.25), however wide that is."""
    from scipy.special import ndtr

    spread = np.sqrt(1 + variance[..., None] * _SLOPES**2)
    return np.asarray(ndtr(mean[..., None] * _SLOPES / spread) @ _SHARES)


def distances(a: Floats, b: Floats) -> Floats:
    """Euclidean distances between the rows of ``a`` and of ``b``, in float64."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    squares = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


def covariance(distance: Floats, kernel: Floats) -> Floats:
    """The Matérn covariance, for a ``kernel`` of variance, range and smoothness ν."""
    variance, length, smoothness = kernel.tolist()
    scaled = np.minimum(distance * (np.sqrt(2 * smoothness) / length), 60)  # no denormal numbers
    return np.asarray(variance * np.polyval(POLYNOMIALS[smoothness], scaled) * np.exp(-scaled))


def laplace_factor(prior: Floats, root_curvature: Floats) -> Floats:
    """The lower Cholesky factor of B = I + W^½ K W^½ (eq. 3.26)."""
    from scipy.linalg import cholesky

    matrix = prior * root_curvature
    matrix *= root_curvature[:, None]
    matrix.flat[:: len(matrix) + 1] += 1
    return np.asarray(cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False))


@dataclass(frozen=True, eq=False)
class ExactGP:
    """A zero-mean GP with a logistic link, under Laplace's approximation. Arrays are float64.

    Attributes:
        points: (points, units), all that it was trained on.
        kernel: Variance, range and smoothness ν.
        slope: (points,), of the log likelihood at the posterior's mode.
        root_curvature: (points,), the diagonal of W^½ there.
    """

    points: Floats
    kernel: Floats
    slope: Floats
    root_curvature: Floats

    @cached_property
    def _factor(self) -> Floats:
        prior = covariance(distances(self.points, self.points), self.kernel)
        return laplace_factor(prior, self.root_curvature)

    def latent(self, codes: Floats) -> tuple[Floats, Floats]:
        """The predictive mean and variance for each row of ``codes`` (algorithm 3.2)."""
        from scipy.linalg import solve_triangular

        cross = covariance(distances(codes, self.points), self.kernel)
        scaled = (cross * self.root_curvature).T
        v = solve_triangular(self._factor, scaled, lower=True, check_finite=False)
        return cross @ self.slope, np.maximum(self.kernel[0] - (v * v).sum(0), 0)

    def chance(self, codes: Floats) -> Floats:
        """The probability that each row of ``codes`` is defective."""
        return expected_sigmoid(*self.latent(codes))
