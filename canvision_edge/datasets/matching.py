"""Finds the photo that a label file, or a line in one, speaks of."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable
from pathlib import Path

from canvision_edge.datasets.files import is_image
from canvision_edge.datasets.layout import Place
from canvision_edge.datasets.samples import Split


class PhotoIndex:
    """Looks photos up by name, whatever their case, extension or form of accents."""

    def __init__(self, photos: Iterable[Path], root: Path) -> None:
        self._root = root
        self._places: dict[Path, Place] = {}
        self._folders: set[Path] = set()
        self._photos: dict[Hashable, list[Path]] = defaultdict(list)
        for photo in photos:
            self._folders.add(photo.parent)
            for key in self._keys(photo, self.split_of(photo)):
                self._photos[key].append(photo)

    def split_of(self, path: Path) -> Split | None:
        """The split that a file's folders declare."""
        return self._place(path.parent).split

    def find(
        self, path: Path, split: Split | None = None, *, anywhere: bool = False
    ) -> tuple[int, list[Path]]:
        """How loose the closest match is, from 0, and the photos that match so.

        Args:
            path: Where the photo would lie if it were beside its labels. The extension is optional.
            split: The split that the labels declare, apart from their folders.
            anywhere: Search on even if the labels lie among photos. A file of one photo's labels
                speaks only of those beside it.
        """
        split = self.split_of(path) or split
        keys = self._keys(path, split)
        if path.parent in self._folders and not anywhere:
            keys = keys[:2]
        for looseness, key in enumerate(keys):
            photos = self._photos.get(key, ())
            if found := [p for p in photos if not split or self.split_of(p) in {None, split}]:
                return max(looseness - 1, 0), found
        return 0, []

    def _keys(self, path: Path, split: Split | None) -> list[Hashable]:
        stem = _fold(path.stem if is_image(path) else path.name)
        names = tuple(map(_fold, self._place(path.parent).names))
        return [
            path,
            ("beside", path.parent, stem),
            ("mirrored", split, names, stem),
            ("class", names, stem),
            ("split", split, stem),
            ("anywhere", stem),
        ]

    def _place(self, folder: Path) -> Place:
        if folder not in self._places:
            self._places[folder] = Place.of(folder, self._root)
        return self._places[folder]


def mentioned(source: Path, name: str) -> Path:
    """The path meant by a name written in `source`, on any operating system."""
    return source.parent / name.strip().replace("\\", "/").lstrip("./")


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
