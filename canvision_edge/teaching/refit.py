"""Changes to a fitted GP that leave the rest of it as it was."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from canvision_edge.learning.gp import fit_means, inverse_root, kernel_features, of_named_kind
from canvision_edge.vision.arrays import Floats
from canvision_edge.vision.head import Head
from canvision_edge.vision.patches import Patches, join_patches


def with_points(head: Head, points: Floats, *, good: bool) -> Head:
    """Add whitened inducing points. They leave the mean alone; good ones lower the variance."""
    at = len(head.root) if good else len(head.inducing)
    inducing = np.insert(head.inducing, at, points, axis=0)
    weights = np.insert(head.weights, [at] * len(points), 0, axis=0)
    root = inverse_root(inducing[: at + len(points)]).astype(np.float32) if good else head.root
    return replace(head, inducing=inducing, weights=weights, root=root)


def with_kinds(head: Head, count: int) -> Head:
    """Make room for new kinds, which start as unlikely."""
    extra = 1 + count - len(head.bias)
    weights, linear = (np.pad(a, ((0, 0), (0, extra))) for a in (head.weights, head.linear))
    bias = np.pad(head.bias, (0, extra), constant_values=-3)
    return replace(head, weights=weights, linear=linear, bias=bias)


def refit_mean(head: Head, anchors: Patches, lessons: Patches) -> Head:
    """Add to the mean a second GP that fits the lessons and holds the anchors where they are."""
    patches = join_patches([anchors, lessons])
    before = head.means(patches.codes, patches.places)
    whitened = head.whiten(patches.codes, patches.places)
    features, coefficients = kernel_features(whitened, head.inducing, patches.codes)
    held = len(anchors.labels)
    wanted = np.concatenate([expit(before[:held, 0]), lessons.labels > 0])
    taught = len(head.bias) if of_named_kind(lessons).any() else 1
    change = np.zeros((features.shape[1], len(head.bias)))
    change[:, :taught] = fit_means(features, patches, wanted, before[:, :taught])
    weights, linear, bias = coefficients(change)
    return replace(
        head, weights=head.weights + weights, linear=head.linear + linear, bias=head.bias + bias
    )
