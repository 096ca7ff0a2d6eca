"""``canvision-edge restore``."""

from pathlib import Path

import click

from canvision_edge.cli._options import INSTALLED_CONFIG


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--config",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    default=INSTALLED_CONFIG,
    show_default=True,
    help="Where the station's TOML file goes.",
)
@click.option("--replace", is_flag=True, help="Replace the files that are there.")
def command(file: Path, *, path: Path, replace: bool) -> None:
    """Set up a stopped station from a FILE that `backup` wrote.

    Without --replace, it lists what is in the way and changes nothing.
    """
    from canvision_edge.commissioning.restore import restore_backup

    for note in restore_backup(file, path, replace=replace):
        click.echo(note)
    click.echo(f"Restored. Check the cameras with: canvision-edge doctor --config {path}")
