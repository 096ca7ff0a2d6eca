"""Reads a data set for the study, as one training side and one test side."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from canvision_edge.core import DatasetError
from canvision_edge.core.progress import Progress
from canvision_edge.datasets.samples import Label, Sample
from canvision_edge.learning.photos import Photo, prepare_photo
from canvision_edge.learning.reading import Material, read_material
from canvision_edge.study.splits import has_both, number_parts, random_quarter
from canvision_edge.vision.arrays import Flags
from canvision_edge.vision.decode import read_image


@dataclass(frozen=True, eq=False)
class Sides:
    """A split.

    Attributes:
        material: The training side, as ``train`` would read it.
        test: The other photos, in the same framing.
        declared: Whether the split is the data set's own.
    """

    material: Material
    test: list[Photo]
    declared: bool

    @property
    def photos(self) -> list[Photo]:
        """Both sides."""
        return [*self.material.photos, *self.test]

    def describe(self) -> str:
        """The split in a sentence."""
        seen, unseen = (
            f"{sum(p.good for p in side)} good and {sum(not p.good for p in side)} defective"
            for side in (self.material.photos, self.test)
        )
        which = "The data set's own split" if self.declared else "One random 75/25 split by part"
        return f"{which}: {seen} photos for training, and {unseen} for testing."

    def digest(self) -> str:
        """Changes with any photo, label, mark or side."""
        digest = hashlib.sha256(self.describe().encode())
        for photo in self.photos:
            boxes = [mark.box for mark in photo.sample.marks]
            digest.update(repr((photo.fingerprint, photo.good, photo.sample.part, boxes)).encode())
        return digest.hexdigest()[:12]


def read_sides(samples: Sequence[Sample], seed: int, progress: Progress) -> Sides:
    """Use the declared split if it has both classes on both sides, or else a random one.

    A training photo of a part that is also among the test photos moves to the test side.
    """
    samples = [sample for sample in samples if sample.label is not Label.UNLABELLED]
    defective = np.array([sample.label is Label.DEFECTIVE for sample in samples], bool)
    parts = number_parts(sample.part for sample in samples)
    listed = np.array([sample.split == "test" for sample in samples], bool)
    test: Flags = np.isin(parts, parts[listed])
    declared = has_both(defective[test]) and has_both(defective[~test])
    if not declared:
        test = random_quarter(defective, parts, np.random.default_rng(seed))

    on_photo = progress("Reading photos", len(samples))
    seen, unseen = ([samples[i] for i in np.flatnonzero(side)] for side in (~test, test))
    try:
        material = read_material(seen, None, locate=True, on_photo=on_photo)
    except DatasetError as error:  # or its counts would not agree with the folder's
        raise DatasetError(
            f"The study tests on {len(unseen)} of the {len(samples)} photos, and cannot train on "
            f"the rest. {error}"
        ) from error
    kinds = sorted({kind for sample in unseen for kind in sample.kinds})
    photos = []
    for sample in unseen:
        photos.append(prepare_photo(sample, read_image(sample.path), material.framing, kinds))
        on_photo()
    return Sides(material, photos, declared)
