"""Folders of labelled photos, in the layouts and label formats that people have."""

from canvision_edge.datasets.reader import read_dataset
from canvision_edge.datasets.samples import Dataset, Label, Mark, Problem, Sample, Split
from canvision_edge.datasets.verify import verify_photos

__all__ = [
    "Dataset",
    "Label",
    "Mark",
    "Problem",
    "Sample",
    "Split",
    "read_dataset",
    "verify_photos",
]
