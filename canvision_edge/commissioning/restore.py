"""Unpacks a backup onto a station."""

import filecmp
import os
import shutil
import tempfile
import time
import tomllib
from contextlib import ExitStack
from pathlib import Path

from canvision_edge.commissioning.backup import DATA, KEYS, MANIFEST, STATION, Manifest, named_paths
from canvision_edge.core import CanvisionError
from canvision_edge.core.archives import open_archive
from canvision_edge.history import History
from canvision_edge.station.folder import HISTORY, claim


def restore_backup(file: Path, path: Path, *, replace: bool) -> list[str]:
    """Put the station's file at ``path``, and all else where that file says. Return notes.

    Nothing is written until all of the archive has been read. What is replaced is kept, and is
    put back if the rest fails.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            scratch = tempfile.TemporaryDirectory(dir=path.parent, prefix=".canvision-")
            unpacked = Path(stack.enter_context(scratch))
            places, data = _unpack(file, unpacked, path)
            if data and data.exists():
                stack.enter_context(claim(data))
            moves = {to: at for to, at in places.items() if not _is_same(at, to)}
            in_the_way = [place for place in moves if place.exists()]
            if in_the_way and not replace:
                listed = "".join(f"\n  {place}" for place in in_the_way)
                raise CanvisionError(f"These differ from the backup's. Give --replace:{listed}")
            if data:
                History(unpacked / "data" / HISTORY).audit(
                    "station", "restore", {"from": file.name}
                )
            kept = _put_in_place(moves, path, places[path])
            if data:
                _hand_over(data, [to for to, at in moves.items() if at == unpacked / KEYS])
    except OSError as error:
        raise CanvisionError(
            f"Cannot restore: {error.filename or file}: {error.strerror or error}. Check the path "
            "and the free space, and run this with sudo."
        ) from error
    return [f"Kept the old one as {place}." for place in kept]


def _put_in_place(moves: dict[Path, Path], path: Path, station: Path) -> list[Path]:
    """The station's file goes first and comes last, so no station starts on half a restore."""
    suffix = time.strftime("before-%Y%m%d-%H%M%S")
    others = {place: source for place, source in moves.items() if place != path}
    kept = {}
    with ExitStack() as undo:
        for place in path, *others:
            if place.exists():
                kept[place] = place.rename(f"{place}.{suffix}")
                undo.callback(kept[place].rename, place)
        for place, source in (others | {path: station}).items():
            if source.exists():
                place.parent.mkdir(parents=True, exist_ok=True)
                undo.callback(_remove, place)
                shutil.move(source, place)
        undo.pop_all()
    if path not in moves:
        kept.pop(path).unlink()
    return list(kept.values())


def _remove(place: Path) -> None:
    if place.is_dir():
        shutil.rmtree(place)
    place.unlink(missing_ok=True)


def _unpack(file: Path, folder: Path, path: Path) -> tuple[dict[Path, Path], Path | None]:
    """By where it belongs, each unpacked file or folder. And the data folder."""

    def locate(name: str) -> Path:
        return (path.parent / Path(name).expanduser()).resolve()

    damaged = f"{file} is damaged, or is no backup. Copy it again, or run `canvision-edge backup`."
    with open_archive(file, CanvisionError(damaged)) as archive:
        if Manifest.model_validate_json(archive.read(MANIFEST)).version > Manifest().version:
            raise CanvisionError(f"{file} is from a newer release. Upgrade canvision-edge.")
        if sum(m.file_size for m in archive.infolist()) > shutil.disk_usage(folder).free:
            raise CanvisionError(f"{file} is too large for this disk. Free some space.")
        archive.extractall(folder)
        settings = tomllib.loads(archive.read(STATION).decode("utf-8-sig"))
        places = {locate(to): folder / name for name, to in named_paths(settings).items()}
        data = locate(settings["data"]) if "data" in settings else None
    places |= {path.parent / each.name: each for each in folder.glob("settings/*.toml")}
    places = {to: at for to, at in places.items() if at.exists() and at.is_relative_to(folder)}
    for secret in (*folder.glob("data/users.json"), *folder.rglob("*.key_secret")):
        secret.chmod(0o600)
    if data:  # also what the backup lacks, so that nothing of another station is left
        places |= {data / name: folder / "data" / name for name in (*DATA, HISTORY)}
    return places | {path: folder / STATION}, data


def _is_same(source: Path, place: Path) -> bool:
    return source.is_file() and place.is_file() and filecmp.cmp(source, place, shallow=False)


def _hand_over(data: Path, keys: list[Path]) -> None:
    """Give what root has written there, and the keys, to the owner of the data folder."""
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        owner = data.stat()
        for path in (each for folder in (data, *keys) for each in (folder, *folder.rglob("*"))):
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)
