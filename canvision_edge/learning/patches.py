"""Gathers the codes that the GP is fitted to, through the exported encoder."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from canvision_edge.learning.crops import UNSURE, CropSampler, Example
from canvision_edge.learning.gp import fit_head
from canvision_edge.learning.photos import SYNTHETIC, Photo
from canvision_edge.learning.recipe import Recipe
from canvision_edge.vision.arrays import STRIDE_PX, Floats, Integers
from canvision_edge.vision.encoder import Encoder
from canvision_edge.vision.features import feature_planes
from canvision_edge.vision.head import Head
from canvision_edge.vision.patches import Patches, join_patches
from canvision_edge.vision.preprocess import Framing

_MOST_GOOD_CELLS = 60_000
_SOUND_PER_VIEW = 32
_HARD_PER_VIEW = 6
_MARKED_PER_VIEW = 12
_PAINTED_PER_VIEW = 4
_ANCHORS = 1500
_EASY_DOUBT = 0.02
_DEFECT_INTEREST = 0.08


def learn_head(
    encoder: Encoder,
    sampler: CropSampler,
    framing: Framing,
    kinds: Sequence[str],
    recipe: Recipe,
    rng: np.random.Generator,
) -> tuple[Head, Patches]:
    """Fit the GP twice: to a sample of patches, then also to the good ones that it got wrong.

    Returns:
        The GP, and some of the patches, which hold it steady when it is corrected.
    """
    views = max(_MOST_GOOD_CELLS // framing.cells.size, 24)
    pictures = (photo.picture(framing) for photo in _spread(sampler.good, views, rng, repeat=False))
    plain = [encoder(picture, feature_planes(picture)) for picture in pictures]
    # A few photos say little about a place's spread, so varied copies stand in for more.
    copies = _spread(sampler.good, max(recipe.head_views - len(plain), recipe.head_views // 3), rng)
    varied = (sampler.whole(photo) for photo in copies)
    good = np.stack(plain + [encoder(example.picture, example.planes) for example in varied])
    on_can = np.flatnonzero(framing.cells)
    flat = good.reshape(len(good), -1, good.shape[-1])

    def sound(codes: Floats, places: Integers) -> Patches:
        return Patches(codes[places], places, np.zeros(len(places), int), np.ones(len(places)))

    rows = [sound(codes, rng.choice(on_can, _SOUND_PER_VIEW)) for codes in flat]
    for example in _defective(sampler, kinds, recipe, rng):
        labels = np.where(framing.cells, example.labels, 0).ravel()
        if len(places := rng.permutation(np.flatnonzero(labels > 0))[:_MARKED_PER_VIEW]):
            codes = encoder(example.picture, example.planes).reshape(len(labels), -1)
            weight = np.full(len(places), 2 / np.sqrt(len(places)))
            rows.append(Patches(codes[places], places, labels[places], weight))

    first = fit_head(good, framing.cells, join_patches(rows), len(kinds), rng)
    for codes, flattened in zip(good, flat, strict=True):
        means = first.predict(codes).mean.ravel()[on_can]
        rows.append(sound(flattened, on_can[np.argsort(-means)[:_HARD_PER_VIEW]]))
    patches = join_patches(rows)
    head = fit_head(good, framing.cells, patches, len(kinds), rng)
    return head, _anchors(patches, head, rng)


def _anchors(patches: Patches, head: Head, rng: np.random.Generator) -> Patches:
    """A sample that stands for all the patches, rich in defects and in what is nearly one."""
    doubt = expit(head.means(patches.codes, patches.places)[:, 0]) + _EASY_DOUBT
    interest = np.where(patches.labels > 0, _DEFECT_INTEREST, np.minimum(doubt, _DEFECT_INTEREST))
    chances = np.minimum(interest * _ANCHORS / interest.sum(), 1)
    chosen = np.flatnonzero(rng.random(len(chances)) < chances)
    kept = patches[chosen]
    return replace(
        kept, codes=kept.codes.astype(np.float16), weights=kept.weights / chances[chosen]
    )


def _defective(
    sampler: CropSampler, kinds: Sequence[str], recipe: Recipe, rng: np.random.Generator
) -> Iterator[Example]:
    real = [*sampler.marked, *(photo for photo in sampler.unmarked if photo in sampler.suspects)]
    for photo in _spread(real, recipe.head_views * 3 // 2, rng) if real else ():
        example = sampler.whole(photo)
        if photo.marks is None:
            x, y = sampler.suspects[photo][0]
            kind = 1 + kinds.index(photo.sample.kind) if photo.sample.kind in kinds else SYNTHETIC
            example.labels[:] = UNSURE
            example.labels[y // STRIDE_PX, x // STRIDE_PX] = kind
        yield example
    for photo in _spread(sampler.good, recipe.head_views // (4 if real else 1), rng):
        yield sampler.whole(photo, painted=_PAINTED_PER_VIEW)


def _spread(
    photos: Sequence[Photo], count: int, rng: np.random.Generator, *, repeat: bool = True
) -> list[Photo]:
    """Photos in random order, none taken twice before all are taken once."""
    order = rng.permutation(len(photos))
    return [photos[index] for index in (np.resize(order, count) if repeat else order[:count])]
