"""Chooses the photos that a report shows, and makes them small enough to embed."""

import base64
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2

from canvision_edge.core import Box, ImageError
from canvision_edge.datasets.samples import Label
from canvision_edge.learning.evaluation import box_fit, rank
from canvision_edge.learning.proof.figures import by_kind, is_wrong, labelled
from canvision_edge.learning.proof.judging import Judged
from canvision_edge.vision.arrays import Image
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.resize import resize

_MOST_SHOWN = 6
_SIDE_PX = 448
_LEAST_CLOSE_UP = 0.25  # of the photo's shorter side


class Panel(NamedTuple):
    """Part of a photo, as JPEG in base 64."""

    box: Box
    jpeg: str


class Gallery(NamedTuple):
    """The first photos of one sort, each with its panels, and how many there are in all."""

    total: int
    shown: list[tuple[Judged, list[Panel]]]


def galleries(photos: Sequence[Judged]) -> dict[str, Gallery]:
    """Each sort of mistake, worst first, and the middling catch of each kind."""
    ordered = sorted(photos, key=lambda photo: rank(photo.finding))
    wrong = list(filter(is_wrong, ordered))
    caught = [photo for photo in ordered if photo.finding.defects]
    sorts = {
        "escapes": labelled(wrong, Label.DEFECTIVE),
        "false_rejects": labelled(wrong, Label.GOOD)[::-1],
        "misplaced": [
            photo
            for photo in reversed(ordered)
            if (fit := box_fit(photo.sample, photo.finding)) and not fit.hit
        ],
        "typical": list(dict.fromkeys(p[len(p) // 2] for p in by_kind(caught).values())),
    }
    return {
        name: Gallery(len(sort), [(photo, _panels(photo)) for photo in sort[:_MOST_SHOWN]])
        for name, sort in sorts.items()
    }


def _panels(photo: Judged) -> list[Panel]:
    """The whole photo, and a close-up of its largest mark or else its worst box."""
    try:
        image = read_image(photo.sample.path)
    except ImageError:  # removed since it was scored, which need not cost the report
        return []
    rows, columns = image.shape[:2]
    marks = sorted((mark.box for mark in photo.sample.marks), key=lambda box: -box[2] * box[3])
    places = marks or [defect.box for defect in photo.finding.defects]
    boxes = [(0, 0, columns, rows), *_close_ups(places[:1], columns, rows)]
    return [Panel(box, _jpeg(image, box)) for box in boxes]


def _close_ups(boxes: Iterable[Box], columns: int, rows: int) -> Iterable[Box]:
    for x, y, width, height in boxes:
        side = max(3 * max(width, height) // 2, int(_LEAST_CLOSE_UP * min(columns, rows)), 1)
        across, down = min(side, columns), min(side, rows)
        left = min(max(x + (width - across) // 2, 0), columns - across)
        top = min(max(y + (height - down) // 2, 0), rows - down)
        if 2 * across * down < columns * rows:  # or it would show nothing new
            yield left, top, across, down


def _jpeg(image: Image, box: Box) -> str:
    x, y, width, height = box
    scale = min(_SIDE_PX / max(width, height), 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    small = resize(image[y : y + height, x : x + width], size)
    encoded = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return base64.b64encode(encoded.tobytes()).decode()
