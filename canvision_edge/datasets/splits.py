"""The splits that a data set declares: by folder, in lists of photos, or in ``data.yaml``."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import get_args

from canvision_edge.datasets.formats.annotation import Annotation, read_lines, reading
from canvision_edge.datasets.formats.yolo import Settings
from canvision_edge.datasets.layout import split_named
from canvision_edge.datasets.matching import PhotoIndex, mentioned
from canvision_edge.datasets.samples import Split


def read_splits(
    files: Iterable[Path], settings: Mapping[Path, Settings], index: PhotoIndex
) -> dict[Path, Split]:
    """The split of each photo or folder that is listed. Of several, train comes before test.

    Raises:
        DatasetError: A list cannot be read, so test photos could not be kept from training.
    """
    lists = [
        (path, split_named(path.stem))
        for path in files
        if path.suffix.lower() == ".txt"
        and split_named(path.stem)
        and not index.find(path.with_suffix(""))[1]  # not the labels of a photo called "test"
    ]
    found: dict[Path, Split] = {}
    for split in get_args(Split):
        sources = [path for path, named in lists if named == split]
        for source, content in settings.items():
            entries = getattr(content, split)
            names = [entries] if isinstance(entries, str) else entries
            sources += (mentioned(source, name) for name in names if name)
        for source in sources:
            for path in _listed(source, split, index) if source.is_file() else [source]:
                found.setdefault(path, split)
    return found


def split_of(
    photo: Path, annotations: Iterable[Annotation], listed: Mapping[Path, Split], index: PhotoIndex
) -> Split | None:
    """The split that a photo is declared to be in. One in a test folder always stays a test."""
    by_folder = index.split_of(photo)
    claims = (
        by_folder if by_folder == "test" else listed.get(photo),
        by_folder,
        *map(listed.get, photo.parents),
        *(a.split or index.split_of(a.source) for a in annotations),
    )
    return next(filter(None, claims), None)


def _listed(source: Path, split: Split, index: PhotoIndex) -> list[Path]:
    with reading(source):
        names = filter(None, read_lines(source))
        return [
            photo
            for name in names
            for photo in index.find(mentioned(source, name), split, anywhere=True)[1]
        ]
