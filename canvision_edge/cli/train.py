"""``canvision-edge train``."""

from pathlib import Path
from typing import Literal

import click

from canvision_edge.core.files import check_writable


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
    preset: Literal["default", "paper"],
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
    from canvision_edge import api
    from canvision_edge.cli._checked import checked_rate
    from canvision_edge.cli._progress import show_progress
    from canvision_edge.cli._report import print_report, print_warning
    from canvision_edge.core.rules import DEFAULT_FALSE_REJECT_RATE

    rate = checked_rate(false_reject_rate) or DEFAULT_FALSE_REJECT_RATE
    check_writable(out)
    with show_progress() as progress:
        model = api.train(
            data,
            good_only=good_only,
            false_reject_rate=rate,
            seed=seed,
            weights=weights,
            smallest_defect_px=smallest_defect_px,
            whole_frame=whole_frame,
            preset=preset,
            progress=progress,
            warn=print_warning,
        )
    model.save(out)
    print_report(model.training_report, model.id, out)
