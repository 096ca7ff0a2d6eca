"""Where a station keeps its data, for the commands that change it."""

import getpass
import os
from functools import cached_property
from pathlib import Path

from canvision_edge.cli._options import INSTALLED_CONFIG
from canvision_edge.core import CanvisionError, ConfigError
from canvision_edge.history import History, HistoryConfig
from canvision_edge.service.settings import load_settings
from canvision_edge.station.config import RigConfig
from canvision_edge.station.folder import HISTORY


class Place:
    """What ``--config`` and ``--data`` name.

    Attributes:
        config: The station's file, or None if only ``--data`` is given.
        data: The folder.
    """

    def __init__(self, path: Path | None, data: Path | None) -> None:
        if not (path or data or INSTALLED_CONFIG.exists()):
            raise ConfigError("No station is installed here. Give --config FILE or --data FOLDER.")
        self.path = path or (None if data else INSTALLED_CONFIG)
        self.config = load_settings(self.path, RigConfig) if self.path else None
        if (found := data or (self.config.data if self.config else None)) is None:
            raise ConfigError(
                f'{self.path} names no data folder. Add data = "/var/lib/canvision-edge" above '
                "its first table, and restart the station."
            )
        self.data = found
        refuse_root(found)

    @cached_property
    def history(self) -> History:
        """The station's."""
        return History(self.data / HISTORY, self.config.history if self.config else HistoryConfig())


def refuse_root(data: Path) -> None:
    """Root would leave files, SQLite's among them, that the station's user could not write."""
    if hasattr(os, "geteuid") and data.exists() and os.geteuid() == 0 != data.stat().st_uid:
        raise CanvisionError(f"{data} is not root's. Run this as its owner: `sudo -u canvision`.")


def who() -> str:
    """The audit log's name for whoever runs this command."""
    try:
        name = os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):
        name = "unknown"
    return f"{''.join(filter(str.isprintable, name))[:40]} (command line)"
