"""Judges photos for ``inspect``, and prints each result as it comes."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import click

from canvision_edge.core import CanvisionError, DatasetError, Finding, ImageError, Reason
from canvision_edge.vision.arrays import Image
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.drawing import annotate, heat_map, save_picture
from canvision_edge.vision.inspector import Examination, Inspector

_ROW = "{:<8}{:<15}{:>7}{:>7}  {}"


def inspect_photos(
    inspector: Inspector, given: Sequence[str], *, as_json: bool, save: Path | None
) -> None:
    """Print a line for every image.

    Raises:
        CanvisionError: After the last line, if any could not be read or saved.
    """
    names = list(_photos(given))
    unread = rejected = 0
    unsaved = None
    if not as_json:
        click.echo(_ROW.format("Verdict", "Reason", "Score", "ms", "Image"))
    for name in names:
        try:
            image = read_image(Path(name))
        except ImageError as error:
            finding, elapsed_ms = Finding(Reason.BAD_IMAGE, detail=str(error)), 0.0
            unread += 1
        else:
            start = time.perf_counter()
            examination = inspector.examine(image)
            finding, elapsed_ms = examination.finding, (time.perf_counter() - start) * 1000
            if save:
                try:
                    _save(save, Path(name), image, examination)
                except CanvisionError as error:
                    unsaved, save = error, None
        rejected += finding.reason is not None
        click.echo((_as_json if as_json else _as_row)(name, finding, elapsed_ms))
    if not as_json:
        click.echo(f"{len(names) - rejected} passed and {rejected} rejected. The limit is 1.")
    if unsaved:
        raise unsaved
    if unread:
        raise ImageError(f"{unread} of {len(names)} images could not be read. Their lines say why.")


def _photos(given: Sequence[str]) -> Iterator[str]:
    for name in given:
        if not os.path.isdir(name):  # noqa: PTH112 - Path.is_dir raises on a bad name
            yield name
            continue
        from canvision_edge.datasets.files import find_photos

        try:
            yield from map(str, find_photos(Path(name)))
        except DatasetError:
            yield name  # so that it gets its line, as an image that cannot be read


def _as_json(name: str, finding: Finding, elapsed_ms: float) -> str:
    line = {"image": name, "verdict": finding.verdict, **asdict(finding)}
    return json.dumps({**line, "elapsed_ms": round(elapsed_ms, 3)})


def _as_row(name: str, finding: Finding, elapsed_ms: float) -> str:
    score = "-" if finding.score is None else f"{finding.score:.2f}"
    row = _ROW.format(finding.verdict, finding.reason or "-", score, f"{elapsed_ms:.1f}", name)
    notes = [finding.detail] if finding.detail else []
    notes += [
        "{} {:.2f} at x {}, y {}, {}x{}".format(defect.kind, defect.score, *defect.box)
        for defect in finding.defects
    ]
    return click.format_filename(("\n" + _ROW.format(*[""] * 4, "  ")).join([row, *notes]))


def _save(folder: Path, photo: Path, image: Image, examination: Examination) -> None:
    """Save under a name that is free, so that no photo or earlier picture is overwritten."""
    if examination.scores is not None:
        image = heat_map(image, examination.scores, examination.window)
    stem = f"{photo.absolute().parent.name}-{photo.stem}"[-100:]
    path, copies = folder / f"{stem}.jpg", 1
    while os.path.lexists(path):
        path = folder / f"{stem}-{(copies := copies + 1)}.jpg"
    save_picture(path, annotate(image, examination.finding))
