"""The first experiment: whole photos, in each representation, over many random splits."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from canvision_edge.learning.photos import Photo
from canvision_edge.study.autoencoder import fit_stack, spread_of
from canvision_edge.study.classifiers import fit_knn, fit_logistic, fit_ridge, fit_svm
from canvision_edge.study.laplace import fit_gp
from canvision_edge.study.representations import describe, ingredients
from canvision_edge.study.results import PROPOSED, Outcome, WholePhotos, measure_scores, summarise
from canvision_edge.study.splits import Examples, number_parts, random_quarter
from canvision_edge.vision.arrays import Flags, Floats
from canvision_edge.vision.paper import denoise
from canvision_edge.vision.preprocess import Framing

_LABEL_STEPS = 10  # a few hundred photos are soon learnt by heart


def compare_on_photos(
    photos: Sequence[Photo],
    framing: Framing,
    mixtures: Sequence[str],
    splits: int,
    seed: int,
    on_step: Callable[[], None],
) -> WholePhotos:
    """Run every method on every mixture. All meet the same splits."""
    defective = np.array([not photo.good for photo in photos])
    parts = number_parts(photo.sample.part for photo in photos)
    rng = np.random.default_rng(seed)
    tests = [random_quarter(defective, parts, rng) for _ in range(splits)]
    vectors: dict[str, list[Floats]] = {name: [] for m in mixtures for name in ingredients(m)}
    for photo in photos:
        grey = denoise(photo.picture(framing))
        for name, rows in vectors.items():
            rows.append(describe(grey, name))

    results = {}
    for mixture in mixtures:
        features = np.hstack([vectors[name] for name in ingredients(mixture)])
        outcomes: dict[str, list[Outcome]] = defaultdict(list)
        for number, test in enumerate(tests):
            examples = Examples(condensed(features, ~test), defective, parts)
            rng = np.random.default_rng((seed, number))
            for method, scores in _score(examples[~test], examples.rows[test], rng).items():
                outcomes[method].append(measure_scores(scores, defective[test]))
            on_step()
        results[mixture] = {method: summarise(each) for method, each in outcomes.items()}
    return WholePhotos(
        good=int((~defective).sum()),
        defective=int(defective.sum()),
        parts=int(parts.max()) + 1,
        splits=splits,
        results=results,
    )


def condensed(features: Floats, training: Flags) -> Floats:
    """Standardise by the training rows, and turn the axes so that few columns hold every distance.

    No method here depends on the axes, so this saves time and tells nothing about the test rows.
    """
    rows = (features - features[training].mean(0)) / spread_of(features[training])
    if len(rows) >= rows.shape[1]:
        return np.asarray(rows)
    values, axes = np.linalg.eigh((rows @ rows.T).astype(np.float64))
    return np.asarray(axes * np.sqrt(np.maximum(values, 0)))


def _score(seen: Examples, unseen: Floats, rng: np.random.Generator) -> dict[str, Floats]:
    stack = fit_stack(seen.rows, seen.defective, _LABEL_STEPS, rng)
    coded, codes = replace(seen, rows=stack(seen.rows)), stack(unseen)
    return {
        "KNN": fit_knn(seen, rng)(unseen),
        "SVM": fit_svm(seen, rng)(unseen),
        "Autoencoder + logistic": fit_logistic(coded)(codes),
        "Autoencoder + ridge": fit_ridge(coded, rng)(codes),
        PROPOSED: fit_gp(coded, rng).chance(codes),
    }
