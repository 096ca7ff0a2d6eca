"""``canvision-edge demo``."""

import sys
from pathlib import Path

import click

_USUAL_CANS = 40


@click.command(context_settings={"show_default": True})
@click.option(
    "--count",
    type=click.IntRange(min=1),
    help="How many cans. Without it, 40, or on a terminal, until Ctrl-C.",
)
@click.option("--rate", type=float, default=300, help="Cans a minute.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Chooses the cans.")
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="PICTURE",
    help="Save both views of the worst can, with its defects drawn on, as PNG or JPEG.",
)
@click.option("--web", metavar="HOST:PORT", default="127.0.0.1:0", help="The page. 0 is any port.")
@click.option("--gate", is_flag=True, help="Show an ejector at work on a simulated belt.")
@click.option(
    "--fault",
    type=click.Choice(["camera", "photo-eye", "touching"]),
    help="Show the gate, and make this go wrong for a few cans.",
)
def command(
    *,
    count: int | None,
    rate: float,
    seed: int,
    save: Path | None,
    web: str,
    gate: bool,
    fault: str | None,
) -> None:
    """Run the daemon on simulated cans, and compare its verdicts with the truth."""
    from canvision_edge.cli._checked import checked
    from canvision_edge.cli._demo import run_demo, run_gate_demo
    from canvision_edge.devices.timer import CansPerMinute
    from canvision_edge.station.config import WebAddress

    if save and (save.suffix.lower() not in {".png", ".jpg", ".jpeg"} or not save.parent.is_dir()):
        raise click.BadParameter(
            f"{save} should end in .png or .jpg, in a folder that exists.", param_hint="--save"
        )
    rate = checked("--rate", rate, CansPerMinute)
    is_endless = count is None and not save and sys.stdin.isatty() and sys.stdout.isatty()
    count = count or _USUAL_CANS
    if not (gate or fault):
        web = checked("--web", web, WebAddress)
        run_demo(count=None if is_endless else count, rate=rate, seed=seed, picture=save, web=web)
    elif save or not 30 <= rate <= 6000 or count > 100_000:
        raise click.UsageError(
            "With --gate or --fault, give a --rate from 30 to 6000, a --count up to 100000, "
            "and no --save."
        )
    else:
        run_gate_demo(count=count, rate=rate, seed=seed, fault=fault)
