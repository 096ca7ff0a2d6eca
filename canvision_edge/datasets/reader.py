"""Reads a folder of labelled photos, in whatever layout it has."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from canvision_edge.core import DatasetError, ImageError
from canvision_edge.datasets.files import (
    CONVERT_PHOTOS,
    find_files,
    is_foreign_photo,
    is_image,
    photos_among,
)
from canvision_edge.datasets.formats.annotation import UNNAMED, Annotation, reading
from canvision_edge.datasets.formats.yolo import read_settings
from canvision_edge.datasets.labels import find_labels
from canvision_edge.datasets.layout import Place, classify_folders, means_good
from canvision_edge.datasets.matching import PhotoIndex
from canvision_edge.datasets.parts import assign_parts, find_duplicates
from canvision_edge.datasets.samples import Dataset, Label, Mark, Problem, Sample, Size
from canvision_edge.datasets.splits import read_splits, split_of
from canvision_edge.vision.decode import read_size


def read_dataset(folder: Path) -> Dataset:
    """Read a folder's labels and its photos' headers. docs/data.md gives the rules.

    No photo is decoded, so one that is cut off is found only by `read_image` or `verify_photos`.

    Raises:
        DatasetError: The folder is missing or holds no photo, or a file that lists its classes
            or splits cannot be read.
    """
    files = find_files(folder)
    photos = photos_among(files, folder)
    index = PhotoIndex(photos, folder)
    settings = read_settings(_yolo_files(files, folder))
    labels = find_labels(files, folder, index, settings)
    listed = read_splits(files, settings, index)
    classes = classify_folders(
        {photo.parent for photo in photos}, folder, has_label_files=bool(labels.annotations)
    )

    samples, problems, warnings = [], [], []
    for photo in photos:
        annotations = labels.annotations.get(photo, [])
        split = split_of(photo, annotations, listed, index)
        label, kind = classes[photo.parent]
        part = photo.relative_to(folder).as_posix()
        sample = Sample(photo, label, part, kind=kind, split=split)
        try:
            size = read_size(photo)
            if label is Label.GOOD:
                warnings += _doubts(photo, annotations, size)
            elif photo in labels.ambiguous:
                problems.append(_ambiguity(photo, labels.ambiguous[photo]))
                continue
            elif annotations:
                names = Place.of(photo.parent, folder).names
                mask_kind = kind or (names[-1] if names else UNNAMED)
                sample = _with_marks(sample, _read_marks(annotations, size, mask_kind))
            samples.append(replace(sample, size=size))
        except ImageError as error:
            problems.append(Problem(photo, str(error)))
        except DatasetError as error:
            problems.append(Problem(photo, f"{photo} is left out. {error}"))

    formats = {a.format for annotations in labels.annotations.values() for a in annotations}
    if any(label is not Label.UNLABELLED for label, _ in classes.values()):
        formats.add("class folders")
    strays = (*labels.problems, *map(_unsupported, filter(is_foreign_photo, files)))
    found = Dataset(tuple(samples), strays, tuple(warnings), tuple(sorted(formats)))
    return _settle_duplicates(found.without(problems))


def _yolo_files(files: list[Path], root: Path) -> list[Path]:
    """The files that may name YOLO's classes. One split of an export has them a level up."""
    if not any(path.suffix.lower() == ".txt" for path in files):
        return []
    above = root.absolute().parent / "data.yaml"
    return [above, *files] if above.is_file() else files


def _read_marks(annotations: Iterable[Annotation], size: Size, mask_kind: str) -> list[Mark]:
    """The marks of the first annotation that has any, and what VOC's class masks add to them.

    CVAT puts a photo's boxes in the XML and its polygons only in the mask.
    """
    found: list[Mark] = []
    for annotation in annotations:
        source = annotation.source
        if found and "segmentationclass" not in map(str.lower, source.parts):
            continue
        with reading(source):
            marks = annotation.marks(size)
        if is_image(source):
            marks = [replace(m, kind=mask_kind) if m.kind == UNNAMED else m for m in marks]
        found += [mark for mark in marks if not any(_touch(mark, other) for other in found)]
    return found


def _touch(first: Mark, second: Mark) -> bool:
    (x, y, width, height), (left, top, columns, rows) = first.box, second.box
    return -width < x - left < columns and -height < y - top < rows


def _with_marks(sample: Sample, marks: Sequence[Mark]) -> Sample:
    defects = tuple(mark for mark in marks if not means_good(mark.kind))
    if defects or sample.label is Label.DEFECTIVE:
        return replace(sample, label=Label.DEFECTIVE, marks=defects)
    return replace(sample, label=Label.GOOD, presumed_good=not marks)


def _doubts(photo: Path, annotations: Sequence[Annotation], size: Size) -> list[Problem]:
    """A photo in a good folder is good whatever its labels say, but not silently."""
    try:
        if all(means_good(mark.kind) for mark in _read_marks(annotations, size, UNNAMED)):
            return []
        doubt = f"{annotations[0].source} marks a defect. Move the photo if that is right."
    except DatasetError as error:
        doubt = str(error)
    return [Problem(photo, f"{photo} counts as good because of its folder. {doubt}")]


def _unsupported(photo: Path) -> Problem:
    return Problem(photo, f"{photo} is left out. {CONVERT_PHOTOS}")


def _ambiguity(photo: Path, source: Path) -> Problem:
    return Problem(
        photo,
        f"{photo} is left out. {source} fits several photos of that name. "
        "Give them different names, or put each label file beside its photo.",
    )


def _settle_duplicates(dataset: Dataset) -> Dataset:
    """Give each sample its part, and leave out identical photos whose labels disagree."""
    groups = find_duplicates(dataset.samples)
    problems, warnings = [], list(dataset.warnings)
    for group in groups:
        by_label = {sample.label: sample.path for sample in group}
        if Label.GOOD in by_label and Label.DEFECTIVE in by_label:
            why = (
                f"The same photo is good as {by_label[Label.GOOD]} and defective as "
                f"{by_label[Label.DEFECTIVE]}. Delete the wrong one."
            )
            problems += [Problem(s.path, f"{s.path} is left out. {why}") for s in group]
        elif len(tested := {sample.split == "test": sample.path for sample in group}) > 1:
            message = (
                f"{tested[True]} is a test photo, but the same as {tested[False]}, so results "
                "will look too good. Delete one of them."
            )
            warnings.append(Problem(tested[True], message))
    return replace(
        dataset,
        samples=tuple(assign_parts(dataset.samples, groups)),
        warnings=tuple(warnings),
        duplicates=tuple(tuple(sample.path for sample in group) for group in groups),
    ).without(problems)
