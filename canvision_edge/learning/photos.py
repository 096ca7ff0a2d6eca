"""Training photos at the working size, with their marks."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from canvision_edge.datasets.samples import Label, Sample
from canvision_edge.vision.arrays import Floats, Image
from canvision_edge.vision.fingerprint import fingerprint
from canvision_edge.vision.preprocess import Framing, View, preprocess, standardise

SYNTHETIC = 255
"""The value of a synthetic defect in a map of marks."""


@dataclass(frozen=True, eq=False)
class Photo:
    """One sample after preprocessing.

    Attributes:
        sample: Where it came from.
        pixels: The denoised window.
        brightness: As in ``View``.
        corner: As in ``View``.
        match: As in ``View``.
        zoom: As in ``View``.
        marks: Over the window: 0, or 1 + the index of the kind marked there. None if unmarked.
        fingerprint: Of the decoded photo.
    """

    sample: Sample
    pixels: Image
    brightness: float
    corner: tuple[int, int]
    match: float
    zoom: float
    marks: Image | None
    fingerprint: int

    @property
    def good(self) -> bool:
        """Whether it is labelled good."""
        return self.sample.label is Label.GOOD

    def picture(self, framing: Framing) -> Floats:
        """The standardised picture, which is too large to keep for every photo."""
        return standardise(self.pixels, self.brightness, framing.contrast, framing.outline)

    def view(self, framing: Framing) -> View:
        """What ``preprocess`` gave."""
        picture = self.picture(framing)
        return View(self.pixels, picture, self.corner, self.brightness, self.match, self.zoom)


def prepare_photo(sample: Sample, image: Image, framing: Framing, kinds: Sequence[str]) -> Photo:
    """Preprocess a decoded photo, and carry its marks to the same window."""
    view = preprocess(image, framing)
    scale = np.divide(framing.canvas, image.shape[1::-1])
    canvas = np.zeros(framing.canvas[::-1], np.uint8)
    # Small marks go last, so that a large one does not hide them.
    for mark in sorted(sample.marks, key=lambda mark: -mark.box[2] * mark.box[3]):
        x, y = np.floor(mark.box[:2] * scale).astype(int)
        right, bottom = np.ceil(np.add(mark.box[:2], mark.box[2:]) * scale).astype(int)
        area = canvas[y:bottom, x:right]
        shape = np.ones((1, 1), np.float32) if mark.shape is None else mark.shape.astype(np.float32)
        cover = cv2.resize(shape, area.shape[::-1], interpolation=cv2.INTER_AREA)
        area[cover >= 0.25 * cover.max()] = 1 + kinds.index(mark.kind)
    marks = framing.cut(canvas, view.corner) & framing.outline
    shown = marks if marks.any() else None
    seen = view.pixels, view.brightness, view.corner, view.match, view.zoom
    return Photo(sample, *seen, shown, fingerprint(image))
