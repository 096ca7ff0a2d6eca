"""Keep the belt stopped until someone acknowledges, also across a restart."""

import os
from pathlib import Path

from canvision_edge.core import ConfigError
from canvision_edge.service.log import Log


class Hold:
    """A latch whose memory is an empty file, which a full disk usually still has room for.

    The disk is touched only while the belt is held, so it can delay no can.
    """

    def __init__(self, path: Path, log: Log) -> None:
        if not os.access(path.parent, os.W_OK):
            raise ConfigError(
                f"hold_file: cannot write to {path.parent}. Create that folder, or name another."
            )
        self._path = path
        self._log = log
        self.is_on = path.exists()
        if self.is_on:
            log.error("belt held", why="not acknowledged before the restart")

    def engage(self, why: str) -> None:
        """Hold the belt."""
        if not self.is_on:
            self.is_on = True
            self._log.error("belt held", why=why)
            self._remember()

    def release(self) -> None:
        """Let it run."""
        if self.is_on:
            self.is_on = False
            self._log.warning("hold acknowledged")
            self._remember()

    def _remember(self) -> None:
        try:
            if self.is_on:
                with self._path.open("wb") as file:
                    os.fsync(file)
            else:
                self._path.unlink(missing_ok=True)
        except OSError as error:
            self._log.warning("a restart will not remember this", detail=str(error))
