"""LabelMe: one JSON file for each photo."""

import json
import math
from pathlib import Path

import numpy as np
from pydantic import Field

from canvision_edge.datasets.formats.annotation import Record
from canvision_edge.datasets.marks import box_mark, check_size, outline_mark
from canvision_edge.datasets.samples import Mark, Size


class _Shape(Record):
    label: str
    points: list[tuple[float, float]] = Field(min_length=1)
    shape_type: str | None = None


class _File(Record):
    shapes: list[_Shape]
    width: int | None = Field(None, alias="imageWidth")
    height: int | None = Field(None, alias="imageHeight")


def read_marks(path: Path, size: Size) -> list[Mark]:
    """The file's shapes, on a photo of this size."""
    record = _File.model_validate(json.loads(path.read_bytes()))
    check_size((record.width, record.height), size)
    return [_mark(shape, size) for shape in record.shapes]


def _mark(shape: _Shape, size: Size) -> Mark:
    match shape.shape_type, shape.points:
        case "rectangle" | "mask" | "point" | "points", points:
            return box_mark(shape.label, points, size)
        case "polygon" | "oriented_rectangle" | "rotation" | None, points:
            return outline_mark(shape.label, [points], size)
        case "line" | "linestrip", points:
            return outline_mark(shape.label, [points], size, filled=False)
        case "circle", [centre, edge]:
            angles = np.linspace(0, math.tau, 64, endpoint=False)
            ring = math.dist(centre, edge) * np.column_stack([np.cos(angles), np.sin(angles)])
            return outline_mark(shape.label, [ring + centre], size)
    raise ValueError(f"a {shape.shape_type!r} of {len(shape.points)} points is no LabelMe shape")
