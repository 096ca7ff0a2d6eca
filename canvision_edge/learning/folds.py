"""Splits photos for cross-validation, keeping each part on one side."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from canvision_edge.learning.photos import Photo


def make_folds(photos: Sequence[Photo], count: int, rng: np.random.Generator) -> list[list[Photo]]:
    """Folds with about equal shares of the good photos and of each kind of defect."""
    parts: dict[str, list[Photo]] = defaultdict(list)
    for photo in photos:
        parts[photo.sample.part].append(photo)
    groups = list(parts.values())
    groups = sorted((groups[i] for i in rng.permutation(len(groups))), key=len, reverse=True)
    folds: list[list[Photo]] = [[] for _ in range(count)]
    loads: dict[tuple[str, ...], list[int]] = defaultdict(lambda: [0] * count)
    for group in groups if count else ():
        good = sum(photo.good for photo in group)
        load = loads[() if good else ("defective", *group[0].sample.kinds[:1])]
        lightest = min(range(count), key=lambda index: (load[index], len(folds[index])))
        load[lightest] += good or len(group)
        folds[lightest] += group
    return folds


def proof_photos(photos: Sequence[Photo], needed: int, rng: np.random.Generator) -> list[Photo]:
    """Photos to keep from the model itself, if there are good parts enough to prove its limit.

    A third of the parts, or more if the proof needs more, but never above three quarters.
    """
    good = sorted({photo.sample.part for photo in photos if photo.good})
    if needed > 0.75 * len(good):
        return []
    others = sorted({photo.sample.part for photo in photos}.difference(good))
    kept = set(rng.permutation(good)[: max(needed, len(good) // 3)].tolist())
    kept.update(rng.permutation(others)[: len(others) // 5].tolist())
    return [photo for photo in photos if photo.sample.part in kept]
