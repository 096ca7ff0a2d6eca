"""YOLO: one text file for each photo, and one file that names the classes."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import yaml

from canvision_edge.datasets.formats.annotation import Record, read_lines, reading
from canvision_edge.datasets.marks import box_mark, outline_mark
from canvision_edge.datasets.samples import Mark, Size

_NAME_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")


class Settings(Record):
    """A ``data.yaml``: the classes, and the folders or lists that make up each split."""

    names: list[str] | dict[int, str]
    train: str | list[str] = ""
    val: str | list[str] = ""
    test: str | list[str] = ""


def read_settings(files: Iterable[Path]) -> dict[Path, Settings]:
    """Those of the files that name classes, with what they say."""
    found = {}
    for path in files:
        if path.name.lower() in _NAME_LISTS:
            with reading(path):
                found[path] = Settings(names=list(filter(None, read_lines(path))))
        elif path.suffix.lower() in {".yaml", ".yml"}:
            with reading(path):
                # This loader makes only strings, so a class called "no" or "01" keeps its name.
                content = yaml.load(path.read_bytes(), yaml.BaseLoader)  # noqa: S506
                if isinstance(content, dict) and "names" in content:
                    found[path] = Settings.model_validate(content)
    return found


def read_marks(path: Path, settings: Settings | None, size: Size) -> list[Mark]:
    """The file's boxes and polygons, on a photo of this size."""
    names = settings.names if settings else {}
    kinds = names if isinstance(names, dict) else dict(enumerate(names))
    marks = []
    for number, line in enumerate(read_lines(path), 1):
        if fields := line.partition("#")[0].split():
            try:
                marks.append(_mark(fields, kinds, size))
            except ValueError as error:
                raise ValueError(f"line {number}: {error}") from error
    return marks


def _mark(fields: list[str], kinds: dict[int, str], size: Size) -> Mark:
    if len(fields) < 5 or (len(fields) > 6 and len(fields) % 2 == 0):
        raise ValueError("expected a class number and a box or polygon, separated by spaces")
    index, *values = (float(field.replace(",", ".")) for field in fields)
    if not index.is_integer() or index < 0 or (kinds and index not in kinds):
        raise ValueError(f"{fields[0]} is not the number of a listed class")
    kind = kinds.get(int(index), f"class {index:g}")
    shares = np.reshape(values[:4] if len(values) == 5 else values, (-1, 2))  # a fifth is a score
    if not (np.abs(shares - 0.5) <= 1).all():
        raise ValueError("coordinates must be shares of the photo's size, from 0 to 1")
    if len(shares) > 2:
        return outline_mark(kind, [shares * size], size)
    centre, sides = shares * size
    return box_mark(kind, [centre - sides / 2, centre + sides / 2], size)
