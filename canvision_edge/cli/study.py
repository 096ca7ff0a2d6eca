"""``canvision-edge study``."""

import importlib.util
from pathlib import Path

import click

from canvision_edge.core import CanvisionError

_STAGES = ("photos", "paper", "svm", "vgg", "default")
_PACKAGES = ("sklearn", "matplotlib", "torch", "onnx", "safetensors", "huggingface_hub")


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), help="The folder for the results."
)
@click.option(
    "--only",
    multiple=True,
    type=click.Choice(_STAGES),
    help="Run this stage, and keep the folder's other results. May be repeated.",
)
@click.option(
    "--splits",
    type=click.IntRange(1, 10_000),
    default=100,
    help="How many random splits of the whole photos, if not 100.",
)
@click.option(
    "--representation",
    "mixtures",
    multiple=True,
    metavar="NAME[+NAME]",
    help="For whole photos: intensity, gradient, binary, hog, haar or gabor. May be repeated.",
)
@click.option(
    "--model",
    type=click.Path(path_type=Path),
    help="A default model trained on DATA's training side, to save training one.",
)
@click.option(
    "--vgg-weights",
    metavar="NAME|FILE",
    help="A name on the Hugging Face hub or a .safetensors file, if not timm/vgg16.tv_in1k.",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="For another draw.")
def command(
    data: Path,
    *,
    out: Path,
    only: tuple[str, ...],
    splits: int,
    mixtures: tuple[str, ...],
    model: Path | None,
    vgg_weights: str | None,
    seed: int,
) -> None:
    """Run the paper's experiments on a folder of photos.

    It compares the method of Essid, Laga and Samir (2018) with their baselines and with the default
    model, and writes tables and ROC curves.
    """
    if missing := [name for name in _PACKAGES if not importlib.util.find_spec(name)]:
        raise CanvisionError(
            f"The study needs {', '.join(missing)}, which the plain install leaves out. "
            'In the checkout, run: pip install ".[study]"'
        )
    if out.resolve().is_relative_to(data.resolve()):
        raise click.BadParameter(
            f"{out} is inside {data}, so the plots would be read as photos from then on. "
            "Name a folder outside it.",
            param_hint="--out",
        )
    from canvision_edge.cli._progress import show_progress
    from canvision_edge.cli._report import print_warning
    from canvision_edge.datasets import read_dataset, verify_photos
    from canvision_edge.vision.model import load_model

    default = load_model(model) if model else None
    dataset = verify_photos(read_dataset(data))
    for problem in (*dataset.warnings, *dataset.problems):
        print_warning(problem.message)

    from canvision_edge.study.run import Plan, run_study
    from canvision_edge.study.tables import write_tables

    plan = Plan(only or _STAGES, splits, seed, mixtures, default, vgg_weights)
    with show_progress() as progress:
        results = run_study(dataset.samples, data, out, plan, progress)
    click.echo(write_tables(results))
    click.echo(f"Saved the tables, plots and scores in {click.format_filename(out)}")
    if not (results.photos or results.patches):
        raise CanvisionError("No stage could be run. The reasons and remedies are above.")
