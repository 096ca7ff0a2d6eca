"""Opens a ZIP archive that may be damaged, or may be some other file."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from canvision_edge.core.errors import CanvisionError

_UNPACKING = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)
_PARSING = (AttributeError, KeyError, TypeError, ValueError)


@contextmanager
def open_archive(path: Path, damaged: CanvisionError) -> Iterator[zipfile.ZipFile]:
    """Raise ``damaged`` if a member cannot be unpacked or parsed. The system's errors pass."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except _UNPACKING + _PARSING as error:
        if isinstance(error, OSError) and error.strerror:  # bzip2's has none
            raise
        raise damaged from error
