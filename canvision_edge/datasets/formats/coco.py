"""COCO: one JSON file for many photos, with boxes, polygons or run-length masks."""

from functools import partial
from pathlib import Path

import numpy as np
from pydantic import Field

from canvision_edge.datasets.formats.annotation import Annotation, Record
from canvision_edge.datasets.layout import split_named
from canvision_edge.datasets.marks import check_size, mask_marks, outline_mark, turned_box_mark
from canvision_edge.datasets.matching import mentioned
from canvision_edge.datasets.samples import Mark, Size


class _Image(Record):
    id: str
    file_name: str
    width: int | None = None
    height: int | None = None


class _Category(Record):
    id: str
    name: str


class _Runs(Record):
    counts: list[int] | str
    size: tuple[int, int]


class _Attributes(Record):
    rotation: float | None = None


class _Object(Record):
    image_id: str
    category_id: str | None = None
    bbox: list[float] | None = None
    segmentation: list[list[float]] | list[float] | _Runs | None = None
    attributes: _Attributes | list[object] | None = None


class _File(Record):
    images: list[_Image]
    categories: list[_Category] = Field(default_factory=list)
    annotations: list[_Object]


def read_annotations(path: Path, content: object) -> list[Annotation]:
    """One annotation for each image in a file's parsed JSON."""
    record = _File.model_validate(content)
    kinds = {category.id: category.name for category in record.categories}
    objects: dict[str, list[_Object]] = {image.id: [] for image in record.images}
    if len(objects) < len(record.images):
        raise ValueError("two images have the same id")
    for item in record.annotations:
        if item.image_id not in objects:
            raise ValueError(f"an annotation is for image {item.image_id}, which is not listed")
        objects[item.image_id].append(item)

    def marks(image: _Image, size: Size) -> list[Mark]:
        check_size((image.width, image.height), size)
        return [mark for item in objects[image.id] for mark in _marks(item, kinds, size)]

    split = next(filter(None, map(split_named, path.stem.replace(".", "_").split("_"))), None)
    return [
        Annotation("COCO", path, mentioned(path, image.file_name), partial(marks, image), split)
        for image in record.images
    ]


def _marks(item: _Object, kinds: dict[str, str], size: Size) -> list[Mark]:
    if item.category_id not in kinds:
        raise ValueError(f"category {item.category_id} is not listed")
    kind = kinds[item.category_id]
    match item.segmentation, item.bbox:
        case _Runs(counts=counts, size=(height, width)), _:
            check_size((width, height), size)
            runs = _unpack(counts) if isinstance(counts, str) else counts
            if sum(runs) != size[0] * size[1] or min(runs) < 0:
                raise ValueError("a run-length mask does not fill the photo")
            return mask_marks(kind, np.repeat(np.arange(len(runs)) % 2 > 0, runs).reshape(size).T)
        case [[_, _, _, _, _, _, *_], *_] as polygons, _:
            return [outline_mark(kind, polygons, size)]
        case _, [x, y, w, h]:
            degrees = getattr(item.attributes, "rotation", None) or 0
            return [turned_box_mark(kind, [x, y, x + w, y + h], degrees, size)]
    raise ValueError("an annotation has neither a polygon nor a bbox of four numbers")


def _unpack(text: str) -> list[int]:
    """COCO's packed runs: five bits to a character, and from the fourth run on, differences."""
    runs: list[int] = []
    value = shift = 0
    for code in (ord(character) - 48 for character in text):
        value |= (code & 0x1F) << shift
        shift += 5
        if not code & 0x20:
            value -= 1 << shift if code & 0x10 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs
