"""A labelled photo, whatever format its labels came in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from canvision_edge.core import Box, DatasetError

Split = Literal["train", "val", "test"]
Size = tuple[int, int]
"""Width and height in pixels."""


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
        shape: (box height, box width), true on the defect. None for a drawn box.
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
        split: Where the data set itself puts the photo. None if it does not say.
        presumed_good: Good only because its labels are empty. Exports do lose marks.
        size: Width and height, upright. None for a sample that was not read from a folder.
    """

    path: Path
    label: Label
    part: str
    marks: tuple[Mark, ...] = ()
    kind: str | None = None
    split: Split | None = None
    presumed_good: bool = False
    size: Size | None = None

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of its marks, sorted, or else its kind as a whole."""
        marked = tuple(sorted({mark.kind for mark in self.marks}))
        return marked or ((self.kind,) if self.kind else ())


@dataclass(frozen=True)
class Problem:
    """Something wrong with a file. The message names the file, the cause and the remedy."""

    path: Path
    message: str


@dataclass(frozen=True, eq=False)
class Dataset:
    """What a folder holds.

    Attributes:
        samples: Sorted by path.
        problems: Photos whose file or labels cannot be trusted, and labels that fit no photo.
        warnings: Doubts about photos that are among the samples all the same.
        formats: The names of the label formats that were found.
        duplicates: Groups of photos whose files are identical.
        left_out: The photos among the problems.
    """

    samples: tuple[Sample, ...]
    problems: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    formats: tuple[str, ...] = ()
    duplicates: tuple[tuple[Path, ...], ...] = ()
    left_out: tuple[Path, ...] = ()

    def for_training(self) -> tuple[Sample, ...]:
        """The labelled samples that the data set does not keep for testing."""
        return tuple(
            sample
            for sample in self.samples
            if sample.label is not Label.UNLABELLED and sample.split != "test"
        )

    def check_not_all_for_testing(self) -> None:
        """Raise ``DatasetError`` if the split is why there is nothing to learn from."""
        if not self.for_training() and any(s.label is not Label.UNLABELLED for s in self.samples):
            raise DatasetError(
                "Every labelled photo is in the test split, which is never learnt from. Put some "
                "in a folder named train, or name the test folder itself."
            )

    def without(self, problems: Sequence[Problem]) -> "Dataset":
        """The data set with the photos of these problems left out and named."""
        paths = dict.fromkeys(problem.path for problem in problems)
        return replace(
            self,
            samples=tuple(sample for sample in self.samples if sample.path not in paths),
            problems=(*self.problems, *problems),
            left_out=(*self.left_out, *paths),
        )
