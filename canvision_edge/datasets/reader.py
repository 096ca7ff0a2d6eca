"""Reads a folder of labelled photos."""

import json
from pathlib import Path

import cv2
import numpy as np

from canvision_edge.core import ImageError
from canvision_edge.datasets.files import find_photos
from canvision_edge.datasets.parts import assign_parts, find_duplicates
from canvision_edge.datasets.samples import Dataset, Label, Mark, Problem, Sample, Split
from canvision_edge.vision.decode import read_mask, read_size

_SPLITS: dict[str, Split] = {"train": "train", "val": "val", "test": "test"}


def read_dataset(folder: Path) -> Dataset:
    """Read the labels and the photos' headers."""
    samples, problems = [], []
    for path in find_photos(folder):
        try:
            samples.append(_read(path, folder))
        except ImageError as error:
            problems.append(Problem(path, str(error)))
    return Dataset(tuple(assign_parts(samples, find_duplicates(samples))), tuple(problems))


def _read(path: Path, folder: Path) -> Sample:
    size, kind, marks = read_size(path), path.parent.name, []
    split = _SPLITS.get(path.relative_to(folder).parts[0])
    if kind == "good":
        return Sample(path, Label.GOOD, str(path), split=split, size=size)
    if (mask := path.with_name(f"{path.stem}_mask.png")).exists():
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(read_mask(mask).astype(np.uint8))
        for index, (x, y, w, h, _) in enumerate(stats[1:].tolist(), 1):
            marks.append(Mark(kind, (x, y, w, h), pieces[y : y + h, x : x + w] == index))
    elif (record := path.with_suffix(".json")).exists():
        for shape in json.loads(record.read_bytes())["shapes"]:
            (x, y), (right, bottom) = np.sort(shape["points"], axis=0)[[0, -1]].astype(int).tolist()
            marks.append(Mark(shape["label"], (x, y, right - x, bottom - y)))
    return Sample(path, Label.DEFECTIVE, str(path), tuple(marks), kind, split, size=size)
