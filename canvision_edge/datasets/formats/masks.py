"""Masks: one image for each photo, marked where it is not black."""

import re
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from canvision_edge.core import DatasetError, ImageError
from canvision_edge.datasets.formats.annotation import UNNAMED, read_lines, reading
from canvision_edge.datasets.marks import check_size, mask_marks
from canvision_edge.datasets.samples import Mark, Size
from canvision_edge.vision.decode import read_image, read_mask, read_size

Legend = dict[tuple[int, ...], str]
"""The kind that each colour stands for, in blue, green, red order."""

_LEGEND_LINES = {
    "labelmap.txt": re.compile(r"(?P<kind>[^#:]+):(?P<colour>\d+, *\d+, *\d+)(:.*)?"),  # CVAT
    "_classes.csv": re.compile(  # Roboflow
        r'"?(?P<colour>\d+)([.,]0+)?"? *[,;\t|] *"?(?P<kind>[^",;\t|]+).*'
    ),
}


def read_legends(files: Iterable[Path]) -> dict[Path, Legend]:
    """The legend of each folder that has one."""
    legends: dict[Path, Legend] = {}
    for path in files:
        if pattern := _LEGEND_LINES.get(path.name.lower()):
            with reading(path):
                lines = filter(None, map(pattern.fullmatch, read_lines(path)))
            legends[path.parent] = {_colour(line["colour"]): line["kind"].strip() for line in lines}
    return legends


def read_marks(path: Path, legend: Legend | None, size: Size) -> list[Mark]:
    """The mask's connected pieces, on a photo of this size."""
    try:
        check_size(read_size(path), size)
        return _by_colour(path, legend) if legend else mask_marks(UNNAMED, read_mask(path))
    except ImageError as error:  # a fault of the labels, not of the photo
        raise DatasetError(str(error)) from error


def _by_colour(path: Path, legend: Legend) -> list[Mark]:
    pixels, unnamed = read_image(path), read_mask(path)
    marks = []
    for colour, kind in legend.items():
        painted = np.asarray(cv2.inRange(pixels, np.array(colour), np.array(colour))) > 0
        unnamed &= ~painted
        if any(colour) and kind.casefold() != "background":
            marks += mask_marks(kind, painted)
    return marks + mask_marks(UNNAMED, unnamed)


def _colour(text: str) -> tuple[int, ...]:
    values = tuple(map(int, reversed(text.split(","))))
    return values if len(values) == 3 else values * 3
