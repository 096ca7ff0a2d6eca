"""``canvision-edge inspect``."""

from pathlib import Path

import click


@click.command()
@click.argument("images", nargs=-1, required=True, metavar="IMAGE...")
@click.option("--model", required=True, type=click.Path(path_type=Path), help="The view's model.")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each image.")
@click.option(
    "--save",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Save each photo with its boxes and heat map drawn on.",
)
@click.option("--false-reject-rate", metavar="RATE", help="In place of the one used in training.")
@click.option(
    "--ignore", type=(int,) * 4, multiple=True, metavar="X Y W H", help="A region to ignore."
)
@click.option(
    "--zone",
    type=(int, int, int, int, float),
    multiple=True,
    metavar="X Y W H LIMIT",
    help="A region with its own limit, where 1 is the view's.",
)
@click.option(
    "--min-defect-px", type=float, default=0, help="Tolerate blemishes below this length."
)
def command(
    images: tuple[str, ...],
    *,
    model: Path,
    as_json: bool,
    save: Path | None,
    false_reject_rate: str | None,
    ignore: tuple[tuple[int, ...], ...],
    zone: tuple[tuple[float, ...], ...],
    min_defect_px: float,
) -> None:
    """Judge photos, one at a time. A folder stands for every photo under it.

    The exit status is 0 if every image could be read, whatever the verdicts.
    """
    from canvision_edge.cli._checked import checked, checked_rate
    from canvision_edge.cli._inspect import inspect_photos
    from canvision_edge.core.rules import ViewRules
    from canvision_edge.vision.inspector import Inspector
    from canvision_edge.vision.model import load_model
    from canvision_edge.vision.threads import use_one_thread

    settings = {
        "false_reject_rate": checked_rate(false_reject_rate),
        "ignore": ignore,
        "zones": [{"box": values[:4], "limit": values[4]} for values in zone],
        "min_defect_px": min_defect_px,
    }
    rules = checked("--ignore, --zone or --min-defect-px", settings, ViewRules)
    use_one_thread()
    inspect_photos(Inspector(load_model(model), rules), images, as_json=as_json, save=save)
