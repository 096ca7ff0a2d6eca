"""A station in one ZIP file.

``settings/`` holds the TOML files, ``named/`` what the station's file names, and ``data/`` its
data folder. Where the last two belong follows from the station's file, and not from the archive.
"""

import os
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from canvision_edge.core import CanvisionError
from canvision_edge.history import History
from canvision_edge.station.config import StationConfig
from canvision_edge.station.folder import HISTORY

MANIFEST, STATION, KEYS = "backup.json", "station.toml", "named/keys"
DATA = ("recipes", "drift", "users.json", "state.json")
"""What is copied from the data folder, beside the history."""


class Manifest(BaseModel):
    """Marks an archive as a backup."""

    format: Literal["canvision-edge backup"] = "canvision-edge backup"
    version: int = 1


def named_paths(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The files and folders that a station's settings name, by their place in the archive."""
    paths = {f"named/models/{name}": view["model"] for name, view in settings["views"].items()}
    paths["named/calibration"] = settings.get("calibration", "station.cvcal")
    return paths | ({KEYS: settings["keys"]} if settings.get("keys") else {})


def write_backup(file: Path, path: Path, config: StationConfig, *, verdicts: bool) -> int:
    """Write it whole or not at all, readable by its owner alone, and count its files."""
    sources = {STATION: path} | named_paths(config.model_dump())
    sources |= {f"settings/{p.name}": p for p in path.parent.glob("*.toml") if p.name != path.name}
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".canvision-") as scratch:
            if data := config.data:
                sources |= {f"data/{name}": data / name for name in DATA}
                sources[f"data/{HISTORY}"] = copy = Path(scratch, HISTORY)
                History(data / HISTORY, config.history).snapshot(copy, verdicts=verdicts)
            members = dict(_files(sources))
            (draft := Path(scratch, "draft")).touch(0o600)
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zip_:
                zip_.writestr(MANIFEST, Manifest().model_dump_json())
                for name, source in members.items():
                    zip_.write(source, name)
            with draft.open("r+b") as written:  # it may be about to replace the only other backup
                os.fsync(written.fileno())
            draft.replace(file)
    except OSError as error:
        raise CanvisionError(
            f"Cannot back up to {file}: {error.strerror} ({error.filename or 'while writing'}). "
            "Run this as the station's user, and name a folder that it may write, with free space."
        ) from error
    return len(members)


def _files(sources: Mapping[str, Path]) -> Iterator[tuple[str, Path]]:
    for name, source in sources.items():
        if source.is_dir():
            inside = (each for each in sorted(source.iterdir()) if not each.name.startswith("."))
            yield from _files({f"{name}/{each.name}": each for each in inside})
        elif source.exists():
            yield name, source
