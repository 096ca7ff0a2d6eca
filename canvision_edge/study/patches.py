"""32×32 patches and their labels, on the pipeline's grid of cells."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from canvision_edge.core import DatasetError
from canvision_edge.learning.crops import UNSURE, cell_labels
from canvision_edge.learning.photos import Photo
from canvision_edge.study.splits import Examples, has_both, number_parts
from canvision_edge.vision.arrays import PATCH_PX, STRIDE_PX, Floats, Integers
from canvision_edge.vision.preprocess import Framing

MOST_DEFECTIVE = 1500
MOST_SOUND = 3000

Describe = Callable[[Floats], Floats]
"""From a standardised picture to planes, (rows, columns, planes), with square pixels or blocks."""


def patch_labels(photo: Photo, framing: Framing) -> Integers:
    """For each patch on the can: 1 if marked, 0 if sound, or ``UNSURE``."""
    if photo.marks is None:
        return np.full(int(framing.cells.sum()), 0 if photo.good else UNSURE)
    return np.asarray(np.minimum(cell_labels(photo.marks), 1)[framing.cells])


def cut_patches(photo: Photo, framing: Framing, describe: Describe) -> Floats:
    """For each patch on the can, its planes as one row. Past the window, the edge repeats."""
    planes = describe(photo.picture(framing))
    block_px = framing.window[1] // len(planes)
    side, step = PATCH_PX // block_px, STRIDE_PX // block_px
    margin = (side - step) // 2
    padded = np.pad(planes, ((margin, margin), (margin, margin), (0, 0)), "edge")
    windows = sliding_window_view(padded, (side, side), (0, 1))[::step, ::step][framing.cells]
    return np.asarray(windows.reshape(len(windows), -1))


def draw_patches(
    photos: Sequence[Photo], framing: Framing, describe: Describe, seed: int
) -> Examples:
    """A capped, random sample of labelled patches. One seed draws the same for every method."""
    rng = np.random.default_rng(seed)
    labels = np.array([patch_labels(photo, framing) for photo in photos])
    drawn = np.zeros(labels.shape, bool)
    for label, most in (1, MOST_DEFECTIVE), (0, MOST_SOUND):
        drawn.flat[rng.permutation(np.flatnonzero(labels == label))[:most]] = True
    if not has_both(labels[drawn] == 1):
        raise DatasetError(
            "The paper's method learns from marked defects, and one side of a split has none. "
            "Mark the defects on more parts, or use the default model, which needs no marks."
        )
    rows = [
        cut_patches(photo, framing, describe)[chosen]
        for photo, chosen in zip(photos, drawn, strict=True)
        if chosen.any()
    ]
    parts = number_parts(photo.sample.part for photo in photos)
    return Examples(np.concatenate(rows), labels[drawn] == 1, parts.repeat(drawn.sum(1)))
