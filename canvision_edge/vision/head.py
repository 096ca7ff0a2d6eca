"""The Gaussian-process head at run time: a few matrix products over a view's codes."""

from dataclasses import dataclass

import numpy as np

from canvision_edge.vision.arrays import Floats, Integers

SPARSE_UNITS = 64
"""A code starts with this many sparse units. The rest are called dense."""

_LEAST_NOVELTY = 0.01


def matern(a: Floats, b: Floats) -> Floats:
    """The Matérn 3/2 kernel between rows of ``a`` and ``b``, in units of its range over √3."""
    distance = a @ (-2 * b.T)
    distance += np.einsum("ij,ij->i", a, a)[:, None]
    distance += np.einsum("ij,ij->i", b, b)
    np.sqrt(np.abs(distance, out=distance), out=distance)
    kernel: Floats = np.exp(-np.minimum(distance, 30))  # no denormal numbers, which are slow
    distance += 1
    kernel *= distance
    return kernel


@dataclass(frozen=True, eq=False)
class Prediction:
    """What the GP says of each patch. Arrays start with (rows, columns).

    Attributes:
        mean: Log odds that the patch is like a defect that training showed.
        kinds: The mean for each kind, on the last axis.
        variance: From 0 to 1, given the good inducing points alone: how unlike any good can.
        novelty: The variance as a distance, which does not saturate; 1 is usual for the place.
    """

    mean: Floats
    kinds: Floats
    variance: Floats
    novelty: Floats


@dataclass(frozen=True, eq=False)
class Head:
    """A sparse GP, with all that does not depend on the frame worked out. Arrays are float32.

    Its covariance is a Matérn kernel on the whitened dense units, plus a linear kernel on the
    sparse ones, which keeps the mean growing far from the inducing points.

    Attributes:
        centre: (rows, columns, dense units), their mean over good cans at each place.
        gain: The same shape: one over its spread.
        whitening: (dense units, dense units), which also divides by the kernel's range.
        inducing: (points, dense units), whitened. Those from good cans come first.
        root: (good points, good points), the inverse Cholesky factor of their kernel, transposed.
        weights: (points, 1 + kinds).
        linear: (sparse units, 1 + kinds).
        bias: (1 + kinds,).
        usual_distance: (rows, columns), of good patches.
        distance_unit: The same shape: how much farther adds 1 to the novelty. It is long at places
            where good cans differ much, such as highlights.
    """

    centre: Floats
    gain: Floats
    whitening: Floats
    inducing: Floats
    root: Floats
    weights: Floats
    linear: Floats
    bias: Floats
    usual_distance: Floats
    distance_unit: Floats

    def predict(self, codes: Floats) -> Prediction:
        """Score one view's codes, (rows, columns, units)."""
        rows, columns, _ = codes.shape
        dense = codes[..., SPARSE_UNITS:] - self.centre
        dense *= self.gain
        kernel = matern(dense.reshape(rows * columns, -1) @ self.whitening, self.inducing)
        means = self._means(codes.reshape(rows * columns, -1), kernel).reshape(rows, columns, -1)
        projected = kernel[:, : len(self.root)] @ self.root
        explained = np.einsum("ij,ij->i", projected, projected).reshape(rows, columns)
        explained = np.clip(explained, 1e-30, 1)
        beyond = np.sqrt(-np.log(explained)) - self.usual_distance
        novelty = np.maximum(1 + beyond / self.distance_unit, _LEAST_NOVELTY)
        return Prediction(means[..., 0], means[..., 1:], 1 - explained, novelty)

    def whiten(self, codes: Floats, places: Integers) -> Floats:
        """Loose patches as the kernel sees them. Their places are counted along the rows."""
        centre, gain = (a.reshape(-1, a.shape[-1])[places] for a in (self.centre, self.gain))
        return np.asarray(((codes[:, SPARSE_UNITS:] - centre) * gain) @ self.whitening)

    def means(self, codes: Floats, places: Integers) -> Floats:
        """For loose patches, the mean and then each kind's: (patches, 1 + kinds)."""
        return self._means(codes, matern(self.whiten(codes, places), self.inducing))

    def _means(self, codes: Floats, kernel: Floats) -> Floats:
        return np.asarray(kernel @ self.weights + codes[:, :SPARSE_UNITS] @ self.linear + self.bias)
