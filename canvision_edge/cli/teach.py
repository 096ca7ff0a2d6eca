"""``canvision-edge teach``."""

import json
from dataclasses import replace
from pathlib import Path

import click

from canvision_edge.core.files import check_writable


@click.command()
@click.argument("what", type=click.Choice(["product", "correct"]))
@click.argument("photos", type=click.Path(path_type=Path))
@click.option(
    "--from", "base", required=True, type=click.Path(path_type=Path), help="The model to build on."
)
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), help="The model file to write."
)
@click.option("--json", "as_json", is_flag=True, help="Print the report as one line of JSON.")
def command(what: str, photos: Path, *, base: Path, out: Path, as_json: bool) -> None:
    """Teach a new product, or correct a model, without PyTorch.

    `product` makes a model from the good photos in PHOTOS and another model's encoder. `correct`
    refits a model to PHOTOS: good cans that it rejected, and boxed defects that it missed.
    """
    from canvision_edge.cli._progress import show_progress
    from canvision_edge.cli._report import print_report, print_warning
    from canvision_edge.datasets import read_dataset
    from canvision_edge.datasets.files import find_files
    from canvision_edge.devices.calibration import RECORD, captured_under
    from canvision_edge.teaching.correction import correct_model
    from canvision_edge.teaching.product import teach_product
    from canvision_edge.vision.model import load_model, save_model

    model, dataset = load_model(base), read_dataset(photos)
    check_writable(out)
    for problem in (*dataset.warnings, *dataset.problems):
        print_warning(problem.message)
    dataset.check_not_all_for_testing()
    samples = dataset.for_training()
    if what == "correct":
        model, report = correct_model(model, samples)
    else:
        conditions, rate = captured_under(find_files(photos)), model.good_scores.false_reject_rate
        with show_progress(quiet=as_json) as progress:
            model, report = teach_product(model, samples, rate, progress)
        if conditions:
            model = replace(model, training=model.training | {RECORD: conditions.model_dump()})
    if unused := len(dataset.samples) - len(samples):
        report["Not used"] = [f"{unused} photos that are unlabelled or kept for testing."]
    save_model(model, out)
    if as_json:
        click.echo(json.dumps({"model": model.id, "report": report}))
    else:
        print_report(report, model.id, out)
