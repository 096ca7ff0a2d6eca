"""Chooses the photos to try a model on, and inspects them."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, NamedTuple

from canvision_edge.core import DatasetError, Finding, ImageError
from canvision_edge.datasets.samples import Dataset, Label, Problem, Sample, Split
from canvision_edge.learning.blas import one_blas_thread
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.fingerprint import fingerprint
from canvision_edge.vision.inspector import Inspector

Choice = Split | Literal["all"]

_MOST_THREADS = 4  # each holds one decoded photo, which may be large


class Judged(NamedTuple):
    """A photo, the model's finding, and whether the model was trained on that photo."""

    sample: Sample
    finding: Finding
    seen: bool


def choose_photos(dataset: Dataset, split: Choice | None) -> tuple[Choice, list[Sample]]:
    """The labelled photos of a split: by default of test, or else val, or else all.

    Raises:
        DatasetError: There are none.
    """
    labelled = [sample for sample in dataset.samples if sample.label is not Label.UNLABELLED]
    if not labelled:
        first = f" {dataset.problems[0].message}" if dataset.problems else ""
        raise DatasetError(
            "No photo has a label that can be used. Put good ones in a folder named good, and "
            f"defective ones in folders beside it.{first}"
        )
    declared = {sample.split for sample in labelled}
    split = split or ("test" if "test" in declared else "val" if "val" in declared else "all")
    if split not in {*declared, "all"}:
        choices = ", ".join([*sorted(filter(None, declared)), "all"])
        raise DatasetError(f"No labelled photo is in the split {split!r}. Choose from: {choices}.")
    return split, [sample for sample in labelled if split in {sample.split, "all"}]


def judge_photos(
    inspector: Inspector, samples: Sequence[Sample], on_photo: Callable[[], None]
) -> tuple[list[Judged], list[Problem]]:
    """Inspect the photos side by side. A file that cannot be read is named and not scored."""

    def judge(sample: Sample) -> Judged | Problem:
        on_photo()
        try:
            image = read_image(sample.path)
        except ImageError as error:
            return Problem(sample.path, str(error))
        taught = inspector.model.photos
        seen = bool(taught) and fingerprint(image) in taught
        return Judged(sample, inspector.inspect(image), seen)

    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    with one_blas_thread, ThreadPoolExecutor(threads) as pool:
        outcomes = list(pool.map(judge, samples))
    return (
        [outcome for outcome in outcomes if isinstance(outcome, Judged)],
        [outcome for outcome in outcomes if isinstance(outcome, Problem)],
    )
