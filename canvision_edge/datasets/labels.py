"""Finds a folder's label files and gives each photo its annotations."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from canvision_edge.core import DatasetError
from canvision_edge.datasets.files import EVALUATION_FORMAT, MASK_ENDING, is_image, is_mask
from canvision_edge.datasets.formats import coco, labelme, masks, voc, yolo
from canvision_edge.datasets.formats.annotation import Annotation, reading
from canvision_edge.datasets.matching import PhotoIndex
from canvision_edge.datasets.samples import Problem

_Content = TypeVar("_Content")
_OBJECT_MASK = re.compile(r".+_mask_\d+")  # CVAT's LabelMe export has these in its XML too


@dataclass
class Labels:
    """A folder's annotations, by photo.

    Attributes:
        annotations: Those that match each photo most closely, in order of preference.
        ambiguous: Photos whose labels fit another photo equally well, with the label file.
        problems: Label files that are of no use to any photo.
    """

    annotations: dict[Path, list[Annotation]] = field(default_factory=dict)
    ambiguous: dict[Path, Path] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def find_labels(
    files: Sequence[Path], root: Path, index: PhotoIndex, settings: Mapping[Path, yolo.Settings]
) -> Labels:
    """Match every label file among `files` with the photos that it speaks of."""
    labels = Labels()
    classes = {path.parent: content for path, content in settings.items()}
    legends = masks.read_legends(files)
    matches: dict[Path, list[tuple[int, Annotation, int]]] = defaultdict(list)
    for path in files:
        if path in settings:
            continue
        try:
            annotations = _read(path, root, index, classes, legends)
        except DatasetError as error:
            labels.problems.append(Problem(path, str(error)))
            continue
        for annotation in annotations:
            whole_set = annotation.format == "COCO"
            looseness, photos = index.find(annotation.photo, annotation.split, anywhere=whole_set)
            for photo in photos:
                matches[photo].append((looseness, annotation, len(photos)))
            if not photos:
                message = (
                    f"{path} labels a photo that is missing: {annotation.photo.name}. "
                    "Add the photo, or correct the name."
                )
                labels.problems.append(Problem(path, message))
    for photo, found in matches.items():
        closest = min(looseness for looseness, _, _ in found)
        kept = [(annotation, fits) for looseness, annotation, fits in found if looseness == closest]
        labels.ambiguous.update((photo, a.source) for a, fits in kept if fits > 1)
        # A mask names no kinds, so any other format goes first.
        labels.annotations[photo] = sorted((a for a, _ in kept), key=lambda a: is_image(a.source))
    return labels


def _read(
    path: Path,
    root: Path,
    index: PhotoIndex,
    classes: Mapping[Path, yolo.Settings],
    legends: Mapping[Path, masks.Legend],
) -> list[Annotation]:
    photo = path.with_suffix("")
    match path.suffix.lower():
        case ".png" if _OBJECT_MASK.fullmatch(path.stem) and not index.find(photo)[1]:
            pass
        case _ if is_image(path) and is_mask(path, root):
            if path.stem.lower().endswith(MASK_ENDING):
                photo = path.parent / path.stem[: -len(MASK_ENDING)]
            marks = partial(masks.read_marks, path, _nearest(legends, path, root))
            return [Annotation("masks", path, photo, marks)]
        case ".xml":
            if not index.find(photo)[1]:
                _refuse_cvat(path)
            return [Annotation("Pascal VOC", path, photo, partial(voc.read_marks, path))]
        case ".txt" if index.find(photo)[1] or "labels" in map(str.lower, path.parts[-3:-1]):
            marks = partial(yolo.read_marks, path, _nearest(classes, path, root))
            return [Annotation("YOLO", path, photo, marks)]
        case ".json" if index.find(photo)[1]:
            return [Annotation("LabelMe", path, photo, partial(labelme.read_marks, path))]
        case ".json" if path.name != "notes.json":  # Label Studio adds that to YOLO exports
            with reading(path):
                return _read_collection(path)
    return []


def _nearest(by_folder: Mapping[Path, _Content], path: Path, root: Path) -> _Content | None:
    folders = (*path.parents, root.absolute().parent) if by_folder else ()
    return next((by_folder[folder] for folder in folders if folder in by_folder), None)


def _refuse_cvat(path: Path) -> None:
    with reading(path):
        if voc.is_from_cvat(path):
            raise DatasetError(f"{path} is in CVAT's own format. Export the labels as COCO.")


def _read_collection(path: Path) -> list[Annotation]:
    match json.loads(path.read_bytes()):
        case {"images": _} as content:
            return coco.read_annotations(path, content)
        case {"format": name} if name == EVALUATION_FORMAT:
            return []
        case {"shapes": _}:
            raise DatasetError(f"{path} has no photo of its name. Add it, or correct the name.")
    raise DatasetError(f"{path} is neither COCO nor LabelMe. Export labels in one of these forms.")
