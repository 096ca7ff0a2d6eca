"""The methods that the GP is compared with. Each chooses its setting by cross-validation."""

import numpy as np
from scipy.special import expit
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from canvision_edge.learning.gp import laplace_mode
from canvision_edge.study.splits import Examples, Scorer, cross_validate, log_likelihood, ranking
from canvision_edge.vision.arrays import Floats

NEIGHBOURS = (5, 1, 11)
COSTS = (1.0, 10.0, 100.0)
PENALTIES = (1.0, 0.1, 0.01)

_NO_PENALTY = 1e-9  # only keeps Newton's equations solvable
_INTERCEPT = 100.0  # a feature this large needs so small a weight that the penalty spares it


def fit_knn(examples: Examples, rng: np.random.Generator) -> Scorer:
    """Euclidean nearest neighbours. The score is the share of them that is defective."""

    def fit(seen: Examples, count: int) -> Scorer:
        knn = KNeighborsClassifier(min(count, len(seen.rows)), algorithm="brute")
        knn.fit(seen.rows, seen.defective)
        return lambda rows: np.asarray(knn.predict_proba(rows)[:, 1])

    return fit(examples, cross_validate(fit, NEIGHBOURS, ranking, examples, rng))


def fit_svm(examples: Examples, rng: np.random.Generator) -> Scorer:
    """An SVM with a Gaussian kernel, the classes counting alike. Its boundary scores 0.5."""
    gamma = 1 / (float(examples.rows.var(0).sum()) or 1.0)

    def fit(seen: Examples, cost: float) -> Scorer:
        # A kernel from matrix products is many times quicker than the one in libsvm.
        svm = SVC(C=cost, kernel="precomputed", class_weight="balanced")
        svm.fit(rbf_kernel(seen.rows, gamma=gamma), seen.defective)
        return lambda rows: expit(svm.decision_function(rbf_kernel(rows, seen.rows, gamma)))

    return fit(examples, cross_validate(fit, COSTS, ranking, examples, rng))


def fit_logistic(examples: Examples, penalty: float = _NO_PENALTY) -> Scorer:
    """Logistic regression by Newton's method, with half ``penalty`` on the squared weights."""

    def extended(rows: Floats) -> Floats:
        return np.column_stack([rows, np.full(len(rows), _INTERCEPT)])

    counts = np.full(len(examples.rows), 1 / penalty)
    weights = laplace_mode(extended(examples.rows), examples.defective, counts)
    return lambda rows: expit(extended(rows) @ weights)


def fit_ridge(examples: Examples, rng: np.random.Generator) -> Scorer:
    """Ridge logistic regression."""
    penalty = cross_validate(fit_logistic, PENALTIES, log_likelihood, examples, rng)
    return fit_logistic(examples, penalty)
