"""What every label format yields, and how a fault in a label file is told."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import ParseError

from pydantic import BaseModel, ConfigDict, ValidationError
from yaml import YAMLError

from canvision_edge.core import DatasetError
from canvision_edge.datasets.samples import Mark, Size, Split

UNNAMED = "defect"
"""The kind of a mark in a mask, until its photo's folder names it."""


@dataclass(frozen=True)
class Annotation:
    """What one label file says about one photo.

    Attributes:
        format: The name of the file's format.
        source: The label file.
        photo: Where the photo would lie if it were beside the labels, with or without extension.
        marks: Gives the marks on a photo of some size. Call it inside `reading`.
        split: The split that the file declares.
    """

    format: str
    source: Path
    photo: Path
    marks: Callable[[Size], list[Mark]]
    split: Split | None = None


class Record(BaseModel):
    """Part of a JSON label file. Fields that we do not use are ignored."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a fault in a label file into a DatasetError with its name, cause and remedy."""
    try:
        yield
    except UnicodeError as error:
        raise DatasetError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise DatasetError(f"Cannot read {path}: {error.strerror}. Check the file.") from error
    except (ValueError, LookupError, OverflowError, RecursionError, ParseError, YAMLError) as error:
        cause = " ".join(str(error).split())
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise DatasetError(
            f"Cannot use {path}: {cause}. Correct the labels or export them again."
        ) from error


def read_lines(path: Path) -> list[str]:
    """The lines of a Unicode text file, stripped."""
    data = path.read_bytes()
    return [line.strip() for line in data.decode(json.detect_encoding(data)).splitlines()]
