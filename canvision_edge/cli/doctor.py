"""``canvision-edge doctor``."""

from pathlib import Path

import click

from canvision_edge.cli._options import INSTALLED_CONFIG, station_file


@click.command()
@station_file(must_exist=False)
def command(*, path: Path | None) -> None:
    """Check the computer, the devices and the models, and say how many cans they can hold.

    Stop the service first, since it holds the cameras. The exit status is 1 if a check fails.
    """
    from canvision_edge.cli._doctor import examine

    path, failures = path or INSTALLED_CONFIG, 0
    for row in examine(path, installed=path == INSTALLED_CONFIG):
        click.echo(click.format_filename(str(row)))
        failures += bool(row.fix)
    if failures:
        raise click.ClickException(f"{failures} of these checks failed.")
