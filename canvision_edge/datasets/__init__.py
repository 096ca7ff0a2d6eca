"""Folders of labelled photos, in the layouts and label formats that people have."""

from canvision_edge.datasets.reader import read_dataset
from canvision_edge.datasets.samples import Dataset, Label, Mark, Problem, Sample, Split

__all__ = ["Dataset", "Label", "Mark", "Problem", "Sample", "Split", "read_dataset"]
