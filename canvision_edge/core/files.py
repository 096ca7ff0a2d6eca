"""Writing a file so that a power cut leaves the old one or the new one."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from canvision_edge.core.errors import CanvisionError


def write_atomically(path: Path, content: bytes) -> None:
    """Make the folder if need be, write a hidden draft, flush it, and rename it.

    Raises:
        CanvisionError: It cannot be written. What was at ``path`` is still there.
    """
    with _draft(path) as draft:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    with suppress(OSError):  # not every system lets a folder be flushed
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)  # or a power cut may undo the renaming
        finally:
            os.close(folder)


def check_writable(path: Path) -> None:
    """Fail now as ``write_atomically`` would, and not after minutes of work."""
    with _draft(path) as draft:
        draft.touch()


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, "It is a folder")
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".canvision-") as folder:
            yield Path(folder, "draft")
    except OSError as error:
        in_the_way = isinstance(error, FileExistsError)
        cause = f"{error.filename} is not a folder" if in_the_way else error.strerror
        raise CanvisionError(
            f"Cannot write {path}: {cause}. Name a file in a folder that this user may write, "
            "with free space."
        ) from error
