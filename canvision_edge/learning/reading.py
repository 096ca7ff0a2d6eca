"""Turns labelled samples into training photos, naming those that cannot be used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from canvision_edge.core import DatasetError, ImageError
from canvision_edge.datasets.samples import Label, Sample
from canvision_edge.learning.framing import fit_framing
from canvision_edge.learning.photos import SYNTHETIC, Photo, prepare_photo
from canvision_edge.vision.arrays import PATCH_PX, Image, Size
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.preprocess import Framing
from canvision_edge.vision.resize import resize

LEAST_GOOD_PHOTOS = 6
LEAST_GOOD_PARTS = 3
_FRAMING_PHOTOS = 48
_FRAMING_SIDE_PX = 640
_STRAY_MARK_PX = 4  # a shorter mark is a slip of the mouse, and must not choose the working size


@dataclass(frozen=True, eq=False)
class Material:
    """What training works from.

    Attributes:
        framing: What is scored, and at what size.
        kinds: The kinds of defect, sorted.
        photos: Those that could be read.
        unreadable: A message for each of the others.
    """

    framing: Framing
    kinds: tuple[str, ...]
    photos: list[Photo]
    unreadable: list[str]


def read_material(
    samples: Sequence[Sample],
    smallest_defect_px: float | None,
    *,
    locate: bool,
    on_photo: Callable[[], None],
    window: Size | None = None,
) -> Material:
    """Choose the framing and preprocess every photo. One full-size photo is in memory at a time."""
    kinds = tuple(sorted({kind for sample in samples for kind in sample.kinds}))
    check_kinds(kinds)
    unreadable: dict[Sample, str] = {}

    def read(sample: Sample) -> Image | None:
        try:
            image = read_image(sample.path)
        except ImageError as error:
            unreadable[sample] = str(error)
            return None
        if min(image.shape[:2]) < PATCH_PX:
            unreadable[sample] = f"{sample.path} is under {PATCH_PX} pixels. Use larger photos."
            return None
        return image

    good = [sample for sample in samples if sample.label is Label.GOOD]
    _check_enough(good, len(good))
    sizes, small = [], []
    for sample in good[:: len(good) // _FRAMING_PHOTOS + 1]:
        if (image := read(sample)) is not None:
            rows, columns = image.shape[:2]
            sizes.append((columns, rows))
            small.append(
                resize(image, (min(columns, _FRAMING_SIDE_PX), min(rows, _FRAMING_SIDE_PX)))
            )
    if not small:
        raise DatasetError(f"The good photos cannot be read. {next(iter(unreadable.values()))}")
    width, height = np.quantile(sizes, 0.5, axis=0, method="lower").tolist()
    smallest = smallest_defect_px or _smallest_mark(samples, width * height)
    framing = fit_framing(small, (width, height), smallest, locate=locate, window=window)

    photos = []
    for sample in samples:
        if (image := read(sample)) is not None:
            photos.append(prepare_photo(sample, image, framing, kinds))
        on_photo()
    _check_enough([photo.sample for photo in photos if photo.good], len(good))
    return Material(framing, kinds, photos, list(unreadable.values()))


def check_kinds(kinds: Sequence[str]) -> None:
    """Raise ``DatasetError`` unless a model can hold these kinds of defect."""
    if len(kinds) >= SYNTHETIC:
        raise DatasetError(
            f"The labels name {len(kinds)} kinds of defect, and a model holds {SYNTHETIC - 1}. "
            "Merge similar kinds."
        )
    for kind in kinds:
        if not kind.isprintable():
            raise DatasetError(f"The class {kind!a} is not valid text. Rename its folder or label.")


def _smallest_mark(samples: Sequence[Sample], frame_pixels: int) -> float | None:
    """The shortest mark that alone makes a photo defective, as if in a frame of the usual size."""
    lengths = []
    for sample in samples:
        length = max((max(mark.box[2:]) for mark in sample.marks), default=0)
        if length >= _STRAY_MARK_PX:
            pixels = sample.size[0] * sample.size[1] if sample.size else frame_pixels
            lengths.append(length * (frame_pixels / pixels) ** 0.5)
    return min(lengths, default=None)


def _check_enough(good: Sequence[Sample], listed: int) -> None:
    parts = len({sample.part for sample in good})
    if len(good) < LEAST_GOOD_PHOTOS or parts < LEAST_GOOD_PARTS:
        spoilt = f" ({listed - len(good)} more cannot be read)" if listed > len(good) else ""
        raise DatasetError(
            f"Training needs {LEAST_GOOD_PHOTOS} good photos of {LEAST_GOOD_PARTS} parts, "
            f"and found {len(good)} of {parts}{spoilt}. Put more in a folder named good; "
            "`canvision-edge dataset` shows how the folder is read."
        )
