"""``canvision-edge train``."""

import importlib.util
from dataclasses import replace
from pathlib import Path

import click

from canvision_edge.core import CanvisionError
from canvision_edge.core.files import check_writable

_TRAINING_PACKAGES = ("torch", "onnx", "safetensors", "huggingface_hub")


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), help="The model file to write."
)
@click.option(
    "--preset",
    type=click.Choice(["default", "paper"]),
    default="default",
    help="paper is the published method, for comparison. It needs marked defects.",
)
@click.option("--good-only", is_flag=True, help="Learn from the good photos alone.")
@click.option(
    "--false-reject-rate",
    metavar="RATE",
    help="The share of good photos that may be rejected, like 0.0025 or 0.25% (the default).",
)
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="For repeatable training."
)
@click.option(
    "--weights",
    metavar="NAME|FILE|none",
    help="Pretrained weights: a name on the Hugging Face hub, a .safetensors file, or none.",
)
@click.option(
    "--smallest-defect-px",
    type=click.IntRange(min=1),
    help="The length that must stay visible. By default, that of the smallest marked defect.",
)
@click.option(
    "--whole-frame", is_flag=True, help="Score all of each photo, without locating a can."
)
def command(
    data: Path,
    *,
    out: Path,
    preset: str,
    good_only: bool,
    false_reject_rate: str | None,
    seed: int,
    weights: str | None,
    smallest_defect_px: int | None,
    whole_frame: bool,
) -> None:
    """Train a model for one view from a folder of photos.

    It learns from what DATA holds: marked defects, photos labelled as a whole, or only good ones.
    """
    if missing := [name for name in _TRAINING_PACKAGES if not importlib.util.find_spec(name)]:
        raise CanvisionError(
            f"Training needs {', '.join(missing)}, which the plain install leaves out. "
            'In the checkout, run: pip install ".[train]"'
        )
    from canvision_edge.cli._checked import checked_rate
    from canvision_edge.cli._progress import show_progress
    from canvision_edge.cli._report import print_report
    from canvision_edge.core.rules import DEFAULT_FALSE_REJECT_RATE
    from canvision_edge.datasets import read_dataset
    from canvision_edge.datasets.files import find_files
    from canvision_edge.devices.calibration import RECORD, captured_under

    rate = checked_rate(false_reject_rate) or DEFAULT_FALSE_REJECT_RATE
    dataset = read_dataset(data)
    conditions = captured_under(find_files(data))
    check_writable(out)
    for problem in (*dataset.warnings, *dataset.problems):
        click.echo(f"Warning: {click.format_filename(problem.message)}", err=True)

    from canvision_edge.learning.training import Options, train
    from canvision_edge.vision.model import save_model

    samples = dataset.for_training()
    options = Options(good_only, rate, seed, weights, smallest_defect_px, not whole_frame)
    with show_progress() as progress:
        if preset == "paper":
            from canvision_edge.study.preset import train_preset

            model, report = train_preset(samples, options, progress)
        else:
            model, report = train(samples, options, progress)
    if conditions:
        model = replace(model, training=model.training | {RECORD: conditions.model_dump()})
    save_model(model, out)
    if unused := len(dataset.samples) - len(samples):
        report["Read"].append(f"Not used: {unused} photos that are unlabelled or kept for testing.")
    print_report(report, model.id, out)
