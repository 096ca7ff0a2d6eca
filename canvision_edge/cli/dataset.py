"""``canvision-edge dataset``: says what a folder of photos holds."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from canvision_edge.core import DatasetError

if TYPE_CHECKING:
    from canvision_edge.datasets import Dataset


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each photo.")
@click.option(
    "--sheet",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save a contact sheet with the marks drawn on, as .jpg or .png.",
)
def command(data: Path, *, as_json: bool, sheet: Path | None) -> None:
    """Check a folder of photos and labels, and say what it holds.

    DATA may have class folders, masks, Pascal VOC, YOLO, COCO or LabelMe labels. Every file
    that cannot be used is named on standard error.
    """
    from rich.console import Console
    from rich.progress import Progress

    from canvision_edge.datasets import read_dataset, verify_photos
    from canvision_edge.datasets.summary import summarise

    dataset, errors = read_dataset(data), Console(stderr=True)
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as progress:
        task = progress.add_task("Reading photos", total=len(dataset.samples))
        dataset = verify_photos(dataset, lambda: progress.advance(task))
    if as_json:
        _print_json(dataset)
    elif dataset.samples:
        with (console := Console(soft_wrap=True)).capture() as summary:
            console.print(summarise(dataset))
        click.echo(summary.get(), nl=False)  # unlike Rich, copes with an ASCII locale
    for title, problems in (("Warning", dataset.warnings), ("Problem", dataset.problems)):
        for problem in problems:
            click.echo(f"{title}: {click.format_filename(problem.message)}", err=True)
    if not dataset.samples:
        raise DatasetError(f"No photo under {data} can be used. Correct the problems above.")
    if sheet:
        _save_sheet(dataset, sheet)


def _print_json(dataset: "Dataset") -> None:
    from canvision_edge.datasets import Label, Sample

    faults = {problem.path: problem.message for problem in dataset.problems}
    left_out = [Sample(path, Label.UNLABELLED, str(path)) for path in dataset.left_out]
    for sample in sorted([*dataset.samples, *left_out], key=lambda sample: sample.path):
        line = {
            "image": str(sample.path),
            "label": sample.label,
            "marks": [{"kind": mark.kind, "box": mark.box} for mark in sample.marks],
            "kind": sample.kind,
            "split": sample.split,
            "part": sample.part,
            "presumed_good": sample.presumed_good,
            "problem": faults.get(sample.path),
        }
        click.echo(json.dumps(line))


def _save_sheet(dataset: "Dataset", path: Path) -> None:
    from canvision_edge.datasets.sheet import draw_sheet

    sheet = draw_sheet(dataset.samples)
    try:
        sheet.save(path)
    except (OSError, ValueError, KeyError) as error:
        raise DatasetError(
            f"Cannot save {path}: {error}. Name a .jpg or .png file in a folder that you may write."
        ) from error
    click.echo(f"Saved the contact sheet as {click.format_filename(path)}", err=True)
