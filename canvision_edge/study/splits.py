"""Random splits and cross-validation that keep each part on one side."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from canvision_edge.core import DatasetError
from canvision_edge.learning.metrics import auroc
from canvision_edge.vision.arrays import Flags, Floats, Integers

FOLDS = 3
_TRIES = 200
_Setting = TypeVar("_Setting")

Scorer = Callable[[Floats], Floats]
"""From rows of features to one score each. Higher is more likely defective."""


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled photos or patches.

    Attributes:
        rows: (examples, features).
        defective: (examples,).
        parts: (examples,), equal for those that show the same part.
    """

    rows: Floats
    defective: Flags
    parts: Integers

    def __getitem__(self, chosen: Flags | Integers) -> "Examples":
        return Examples(self.rows[chosen], self.defective[chosen], self.parts[chosen])


def number_parts(names: Iterable[str]) -> Integers:
    """A number for each name, the same for equal names."""
    return np.unique(list(names), return_inverse=True)[1]


def deal(defective: Flags, parts: Integers, count: int, rng: np.random.Generator) -> Integers:
    """Each example's fold. Good, mixed and defective parts are each dealt evenly and at random."""
    _, part = np.unique(parts, return_inverse=True)
    share = np.bincount(part, defective) / np.bincount(part)
    order = np.lexsort((rng.random(len(share)), np.ceil(share) + np.floor(share)))
    return np.asarray((np.argsort(order)[part] + rng.integers(count)) % count)


def random_quarter(defective: Flags, parts: Integers, rng: np.random.Generator) -> Flags:
    """The test side of a 75/25 split of the parts, with both classes on both sides."""
    for _ in range(_TRIES):
        test = deal(defective, parts, 4, rng) == 0
        if has_both(defective[test]) and has_both(defective[~test]):
            return np.asarray(test)
    raise DatasetError(
        "The study needs good photos of at least 2 parts and defective photos of at least 2, to "
        "put some on each side of a split. Add photos; `canvision-edge dataset` shows how the "
        "folder is read."
    )


def has_both(defective: Flags) -> bool:
    """Whether there are good and defective examples."""
    return bool(defective.any() and not defective.all())


def ranking(scores: Floats, defective: Flags) -> float:
    """The area under the ROC curve."""
    return auroc(scores[~defective].tolist(), scores[defective].tolist())


def log_likelihood(chances: Floats, defective: Flags) -> float:
    """The mean logarithm of the probability that was given to the truth."""
    return float(np.log(np.where(defective, chances, 1 - chances) + 1e-12).mean())


def cross_validate(
    fit: Callable[[Examples, _Setting], Scorer],
    settings: Iterable[_Setting],
    merit: Callable[[Floats, Flags], float],
    examples: Examples,
    rng: np.random.Generator,
) -> _Setting:
    """The setting whose scores on unseen folds have most merit. Ties go to the first.

    So does everything if the parts are too few to leave both classes on both sides of any fold.
    """
    folds = deal(examples.defective, examples.parts, FOLDS, rng)
    pairs = [(examples[folds != fold], examples[folds == fold]) for fold in range(FOLDS)]
    pairs = [pair for pair in pairs if all(has_both(side.defective) for side in pair)]
    return max(
        settings,
        key=lambda setting: sum(
            merit(fit(seen, setting)(unseen.rows), unseen.defective) for seen, unseen in pairs
        ),
    )
