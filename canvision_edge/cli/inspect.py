"""``canvision-edge inspect``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from canvision_edge.cli._rules import rule_options

if TYPE_CHECKING:
    from canvision_edge.core.rules import ViewRules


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
@rule_options
def command(
    images: tuple[str, ...], *, model: Path, as_json: bool, save: Path | None, rules: "ViewRules"
) -> None:
    """Judge photos, one at a time. A folder stands for every photo under it.

    The exit status is 0 if every image could be read, whatever the verdicts.
    """
    from canvision_edge.cli._inspect import inspect_photos
    from canvision_edge.vision.inspector import Inspector
    from canvision_edge.vision.model import load_model
    from canvision_edge.vision.threads import use_one_thread

    use_one_thread()
    inspect_photos(Inspector(load_model(model), rules), images, as_json=as_json, save=save)
