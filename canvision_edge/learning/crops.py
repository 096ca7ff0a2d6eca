"""Draws the varied crops that the autoencoder trains on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np

from canvision_edge.learning.photos import SYNTHETIC, Photo
from canvision_edge.learning.recipe import Recipe
from canvision_edge.learning.synthetic import add_defect
from canvision_edge.vision.arrays import STRIDE_PX, Flags, Floats, Image, Integers, Size
from canvision_edge.vision.features import feature_planes
from canvision_edge.vision.preprocess import Framing, standardise

UNSURE = -1
"""The label of a cell that is next to a mark, or somewhere in an unmarked defective photo."""

_WARPED_SHARE = 0.6
_STRETCH = np.array([1, -1])

Point = tuple[int, int]
_Item = TypeVar("_Item")


@dataclass(frozen=True, eq=False)
class Example:
    """A picture with a label for each cell.

    Attributes:
        picture: Standardised.
        planes: Its HOG and Haar planes.
        labels: 0 for sound, ``UNSURE``, ``SYNTHETIC``, or 1 + the index of a kind.
        defective: Whether some cell that is not sound shows a defect.
        trusted: Whether the cells labelled sound come from a good photo.
    """

    picture: Floats
    planes: Floats
    labels: Integers
    defective: bool
    trusted: bool


def cell_labels(marks: Image) -> Integers:
    """Label the cells that hold most of a mark, and leave their neighbours ``UNSURE``."""
    rows, columns = (side // STRIDE_PX for side in marks.shape)
    cells = marks.reshape(rows, STRIDE_PX, columns, -1).swapaxes(1, 2).reshape(rows, columns, -1)
    cover = (cells > 0).mean(2, dtype=np.float32)
    nearby = cv2.dilate(cover, np.ones((3, 3), np.uint8))
    labels = np.where(nearby > 0, UNSURE, 0)
    return np.where((cover > 0) & (cover >= 0.4 * nearby), cells.max(2), labels)


class CropSampler:
    """An endless, seeded supply of examples from some photos.

    Attributes:
        suspects: For a photo, the places that the network finds most like a defect. In a good
            photo they are hard negatives; in an unmarked defective one, they stand for its marks.
    """

    def __init__(
        self, photos: Sequence[Photo], framing: Framing, recipe: Recipe, rng: np.random.Generator
    ) -> None:
        self.good = [photo for photo in photos if photo.good]
        self.unmarked = [photo for photo in photos if not photo.good and photo.marks is None]
        self.marked = [photo for photo in photos if photo.marks is not None]
        self.suspects: dict[Photo, Sequence[Point]] = {}
        self.hard: Sequence[Photo] = ()
        self._framing, self._recipe, self._rng = framing, recipe, rng
        body = framing.outline
        if framing.locator:  # the outline has a margin of belt, where a speck is no defect
            body = np.asarray(
                cv2.erode(body, np.ones((3, 3), np.uint8), iterations=10, borderValue=0)
            )
        self._can = [(4 * x, 4 * y) for y, x in np.argwhere(body[::4, ::4]).tolist()]
        self._marks: dict[int, list[tuple[Photo, list[list[Point]]]]] = defaultdict(list)
        for photo in photos:
            if photo.marks is not None:
                for kind in np.unique(photo.marks[photo.marks > 0]):
                    self._marks[int(kind)].append((photo, _pieces(photo.marks == kind)))

    def batch(self) -> list[Example]:
        """Half good crops, and half with a marked, suspected or synthetic defect."""
        size = (self._recipe.crop_px,) * 2
        half = self._recipe.batch // 2
        return [draw(size) for draw in (self.sound, self.defective) for _ in range(half)]

    def sound(self, size: Size) -> Example:
        """A crop of a good photo, often where the network is most wrong."""
        if self.hard and self._rng.random() < self._recipe.hard_share:
            photo = self._pick(self.hard)
            return self._crop(photo, self._pick(self.suspects[photo]), size)
        return self._crop(self._pick(self.good), self._anywhere(), size)

    def defective(self, size: Size) -> Example:
        """A crop round a defect."""
        marked = len(self.marked)
        suspected = [photo for photo in self.unmarked if photo in self.suspects]
        if not (marked or suspected) or self._rng.random() < self._recipe.synthetic_share:
            return self._crop(self._pick(self.good), self._anywhere(), size, painted=True)
        if self._rng.random() * (marked + len(suspected)) >= marked:
            photo = self._pick(suspected)
            return self._crop(photo, self._pick(self.suspects[photo]), size)
        # Rare kinds are drawn more often than their share, though not as often as common ones.
        kinds = list(self._marks.values())
        chances = np.sqrt([len(photos) for photos in kinds])
        photo, pieces = self._pick(kinds[self._rng.choice(len(kinds), p=chances / chances.sum())])
        return self._crop(photo, self._pick(self._pick(pieces)), size)

    def whole(self, photo: Photo, *, painted: int = 0) -> Example:
        """A photo's whole window, relit and moved a little, with some synthetic defects."""
        move = np.column_stack([np.eye(2), self._rng.uniform(-4, 4, 2)])
        points = [self._anywhere() for _ in range(painted)]
        return self._example(photo, move, self._framing.window, points, in_place=True)

    def _crop(self, photo: Photo, point: Point, size: Size, *, painted: bool = False) -> Example:
        """A crop that shows ``point``, flipped, turned, stretched and relit at random."""
        return self._example(photo, self._movement(point, size), size, [point] * painted)

    def _example(
        self, photo: Photo, move: Floats, size: Size, paint: list[Point], *, in_place: bool = False
    ) -> Example:
        rng, framing = self._rng, self._framing
        pixels = np.asarray(
            cv2.warpAffine(photo.pixels, move, size, borderMode=cv2.BORDER_REFLECT), np.uint8
        )

        def follow(mask: Image) -> Image:
            border = cv2.BORDER_REFLECT
            return np.asarray(cv2.warpAffine(mask, move, size, None, cv2.INTER_NEAREST, border))

        outline = framing.outline if in_place else follow(framing.outline)
        marks = np.zeros_like(outline) if photo.marks is None else follow(photo.marks)
        if photo.marks is not None and not (in_place or marks.any()):  # shrinking lost a thin mark
            marks = follow(np.asarray(cv2.dilate(photo.marks, np.ones((3, 3), np.uint8))))
        for point in paint:
            x, y = np.clip(move @ (*point, 1), 0, np.subtract(size, 1)).astype(int).tolist()
            pixels, painted = add_defect(pixels, (x, y), rng)
            marks[painted & (outline > 0)] = SYNTHETIC
        labels = cell_labels(marks)
        unmarked = not photo.good and photo.marks is None
        if unmarked:
            labels[:] = UNSURE

        strength = 0.5 if in_place else 1
        light = float(np.exp(rng.uniform(-0.2, 0.2)))
        cast = np.diag(light * np.exp(rng.normal(0, 0.03, 3) * strength))
        pixels = np.asarray(cv2.transform(pixels, cast), np.uint8)
        brightness = photo.brightness * light * float(np.exp(rng.normal(0, 0.06) * strength))
        contrast = framing.contrast * float(np.exp(rng.uniform(-0.25, 0.25) * strength))
        picture = standardise(pixels, brightness, contrast, outline)
        return Example(
            picture, feature_planes(picture), labels, unmarked or bool(marks.any()), photo.good
        )

    def _movement(self, point: Point, size: Size) -> Floats:
        """An affine map from a photo to a crop that lies inside it and shows ``point``."""
        rng, half = self._rng, np.array(size) / 2
        warped = rng.random() < _WARPED_SHARE  # the rest stay as sharp as they were
        scale = np.exp(warped * (rng.uniform(-0.3, 0.25) + rng.uniform(-0.25, 0.25) * _STRETCH))
        window = np.array(self._framing.window)
        reach = np.minimum(half / scale, window / 2)
        wanted = point + rng.uniform(-0.7, 0.7, 2) * reach
        middle, linear = np.clip(wanted, reach, window - reach), np.diag(scale)
        if not warped:
            middle = np.round(middle)
        elif (middle == wanted).all():  # a turn at the window's edge would cut off what lies there
            linear = cv2.getRotationMatrix2D((0, 0), rng.uniform(-10, 10), 1)[:, :2] @ linear
        linear = linear * np.where(rng.random((2, 1)) < 0.5, -1, 1)
        return np.column_stack([linear, half - 0.5 - linear @ (middle - 0.5)])

    def _anywhere(self) -> Point:
        return self._pick(self._can)

    def _pick(self, choices: Sequence[_Item]) -> _Item:
        return choices[int(self._rng.integers(len(choices)))]


def _pieces(mask: Flags) -> list[list[Point]]:
    """Up to 64 points (x, y) in each connected piece of a mask."""
    count, labels = cv2.connectedComponents(mask.astype(np.uint8))
    pieces = (np.argwhere(labels == label)[:, ::-1] for label in range(1, count))
    return [[(x, y) for x, y in points[:: len(points) // 64 + 1].tolist()] for points in pieces]
