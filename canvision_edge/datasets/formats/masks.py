"""Masks: one image for each photo, marked where it is not black."""

from pathlib import Path

from canvision_edge.core import DatasetError, ImageError
from canvision_edge.datasets.formats.annotation import UNNAMED
from canvision_edge.datasets.marks import check_size, mask_marks
from canvision_edge.datasets.samples import Mark, Size
from canvision_edge.vision.decode import read_mask, read_size


def read_marks(path: Path, size: Size) -> list[Mark]:
    """The mask's connected pieces, on a photo of this size."""
    try:
        check_size(read_size(path), size)
        return mask_marks(UNNAMED, read_mask(path))
    except ImageError as error:  # a fault of the labels, not of the photo
        raise DatasetError(str(error)) from error
