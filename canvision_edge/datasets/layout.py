"""What the names of folders say about the files in them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from canvision_edge.datasets.files import MASK_FOLDERS
from canvision_edge.datasets.samples import Label, Split

_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_SPLIT_NAME = re.compile(r"(?:obj_|autosplit_)?([a-z]+?)_?(?:\d{4}|data|set|images)?")
_GOOD = re.compile(r"good|ok(ay)?|normal|pass(ed)?|no_?defects?|non_?defective|defect_?free")
_DEFECTIVE = re.compile(
    r"bad|ng|nok|not_?(ok|good)|defect(s|ive)?|anomal(y|ies|ous)|abnormal|reject(s|ed)?|fail(ed)?"
)
_UNLABELLED = re.compile(r"un(labell?ed|sorted|known)")
_HOLDS_PHOTOS = re.compile(r"(jpeg)?images?|imgs?|photos|data|default")
_HOLDS_FILES = re.compile(
    "|".join([_HOLDS_PHOTOS.pattern, "labels?|annotations?|anns?|xmls?|jsons?", *MASK_FOLDERS])
)


def split_named(name: str) -> Split | None:
    """The split meant by a name such as ``valid``, ``train2017`` or ``obj_Test_data``."""
    match = _SPLIT_NAME.fullmatch(_plain(name))
    return _SPLITS.get(match[1]) if match else None


def means_good(name: str) -> bool:
    """Whether a class name is one of the usual words for good."""
    return bool(_GOOD.fullmatch(_plain(name)))


@dataclass(frozen=True)
class Place:
    """A folder's split, and its path without the split and mere containers such as ``images``."""

    split: Split | None
    names: tuple[str, ...]

    @classmethod
    def of(cls, folder: Path, root: Path) -> "Place":
        """The place of a folder below the root."""
        splits = map(split_named, reversed(folder.parts[len(root.parts) :]))
        return cls(next(filter(None, splits), None), _names(folder, root, _HOLDS_FILES))


def classify_folders(
    folders: Iterable[Path], root: Path, *, has_label_files: bool
) -> dict[Path, tuple[Label, str | None]]:
    """The label and the kind that each folder of photos gives them.

    A folder is a class of defect if its name says so, or if it lies beside a folder of good
    photos. Any other, such as ``monday``, says nothing. The root's own name counts only where
    nothing else gives labels, since a whole data set may well be called ``defects``.
    """
    paths = {folder: _names(folder, root, _HOLDS_PHOTOS) for folder in folders}
    holds_good = {
        names[:depth]
        for names in paths.values()
        for depth, name in enumerate(names)
        if means_good(name)
    }
    above = () if holds_good or has_label_files else (root.absolute().name,)
    return {folder: _classify(above + names, holds_good) for folder, names in paths.items()}


def _names(folder: Path, root: Path, containers: re.Pattern[str]) -> tuple[str, ...]:
    names = folder.parts[len(root.parts) :]
    return tuple(n for n in names if not split_named(n) and not containers.fullmatch(_plain(n)))


def _classify(names: tuple[str, ...], holds_good: set[tuple[str, ...]]) -> tuple[Label, str | None]:
    if any(map(means_good, names)):
        return Label.GOOD, None
    if not any(_UNLABELLED.fullmatch(_plain(name)) for name in names):
        for depth, name in reversed(list(enumerate(names))):
            if _means_defective(name) and depth + 1 < len(names):
                return Label.DEFECTIVE, names[depth + 1]
            if _means_defective(name) or names[:depth] in holds_good:
                return Label.DEFECTIVE, name
    return Label.UNLABELLED, None


def _means_defective(name: str) -> bool:
    return bool(_DEFECTIVE.fullmatch(_plain(name)))


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().casefold())
