"""Finds the photos under a folder, and tells them from masks and litter."""

import os
from collections.abc import Sequence
from pathlib import Path

from canvision_edge.core import DatasetError

EVALUATION_FORMAT = "canvision-edge evaluation"
"""Tells a report, which may be saved among the photos, from a label file."""

MASK_ENDING = "_mask"
MASK_FOLDERS = frozenset({"ground_truth", "masks", "segmentationclass", "segmentationobject"})
CONVERT_PHOTOS = "HEIC, AVIF, GIF and raw photos are not read. Export them as JPEG or PNG."

_FOREIGN_SUFFIXES = frozenset({".heic", ".heif", ".avif", ".gif", ".dng", ".cr2", ".nef", ".arw"})
_IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp"})
_LITTER = frozenset(
    {"__macosx", "@eadir", "$recycle.bin", "system volume information", "lost+found"}
)


def find_photos(folder: Path) -> list[Path]:
    """Every photo under a folder, sorted by path. Files are judged by name and not opened.

    Raises:
        DatasetError: The folder is missing or holds no photo.
    """
    return photos_among(find_files(folder), folder)


def photos_among(files: Sequence[Path], folder: Path) -> list[Path]:
    """Those of a folder's files that are photos. There must be at least one."""
    photos = [path for path in files if is_image(path) and not is_mask(path, folder)]
    if not photos and any(map(is_foreign_photo, files)):
        raise DatasetError(f"No photo under {folder} can be used. {CONVERT_PHOTOS}")
    if not photos:
        raise DatasetError(
            f"There are no photos under {folder}. "
            "Name a folder that holds JPEG, PNG, BMP, TIFF or WebP files."
        )
    return photos


def find_files(folder: Path) -> list[Path]:
    """Every file under a folder but hidden ones and litter, sorted. Links are followed."""
    files: list[Path] = []
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # a link back up would never end
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(filter(_is_wanted, folders))
        files += (Path(parent, name) for name in filter(_is_wanted, names))
    return sorted(files)


def is_image(path: Path) -> bool:
    """Whether the name is that of a photo or a mask."""
    return path.suffix.lower() in _IMAGE_SUFFIXES


def is_foreign_photo(path: Path) -> bool:
    """Whether the name is that of a photo in a format that is not read, such as an iPhone's."""
    return path.suffix.lower() in _FOREIGN_SUFFIXES


def is_mask(path: Path, folder: Path) -> bool:
    """Whether an image is named as a mask, or lies in a folder of masks below `folder`."""
    between = path.parts[len(folder.parts) : -1]
    return path.stem.lower().endswith(MASK_ENDING) or any(
        name.lower() in MASK_FOLDERS for name in between
    )


def _is_wanted(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _LITTER


def _refuse(error: OSError) -> None:
    raise DatasetError(
        f"Cannot read the folder {error.filename}: {error.strerror}. "
        "Name a folder of photos that you may read."
    ) from error
