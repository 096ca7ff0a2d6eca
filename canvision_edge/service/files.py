"""Writing a file so that a power cut leaves the old one or the new one."""

import os
import tempfile
from pathlib import Path

from canvision_edge.core import CanvisionError


def write_atomically(path: Path, content: bytes) -> None:
    """Make the folder if need be, write a hidden draft, flush it, and rename it.

    Raises:
        CanvisionError: It cannot be written. What was at ``path`` is still there.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".canvision-") as folder:
            draft = Path(folder, "draft")
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise CanvisionError(
            f"Cannot write {path}: {error.strerror}. Choose a writable folder with free space."
        ) from error
