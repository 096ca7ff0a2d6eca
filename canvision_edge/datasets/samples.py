"""A labelled photo, whatever format its labels came in."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from canvision_edge.core import Box


class Label(StrEnum):
    """What is known about a photo as a whole."""

    GOOD = "good"
    DEFECTIVE = "defective"
    UNLABELLED = "unlabelled"


@dataclass(frozen=True, eq=False)
class Mark:
    """One marked defect.

    Attributes:
        kind: Its class name.
        box: Its bounding box, inside the photo.
        shape: (box height, box width), true on the defect. None when it is the whole box.
    """

    kind: str
    box: Box
    shape: NDArray[np.bool_] | None = None


@dataclass(frozen=True, eq=False)
class Sample:
    """One photo and its labels.

    Attributes:
        path: The photo.
        label: Good, defective or unlabelled. A defective photo may have no marks.
        part: Photos of one part stay on one side of any split.
        marks: Where the defects are.
        kind: The class of a photo that is defective as a whole, such as its folder's name.
    """

    path: Path
    label: Label
    part: str
    marks: tuple[Mark, ...] = ()
    kind: str | None = None
