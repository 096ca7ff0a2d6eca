"""``canvision-edge backup``."""

from pathlib import Path

import click

from canvision_edge.cli._options import station_file


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--verdicts", is_flag=True, help="Add every stored verdict and photo.")
@station_file()
def command(file: Path, *, verdicts: bool, path: Path) -> None:
    """Write one FILE from which `restore` sets up a spare. The station may be running.

    It holds the configuration, models, calibration, keys, recipes, users, labelled cans and audit
    log. Keep it as safe as a password.
    """
    from canvision_edge.cli._place import refuse_root
    from canvision_edge.commissioning.backup import write_backup
    from canvision_edge.service.settings import load_settings
    from canvision_edge.station.config import StationConfig

    config = load_settings(path, StationConfig)
    if config.data:
        refuse_root(config.data)
    files = write_backup(file, path, config, verdicts=verdicts)
    click.echo(f"Saved {files} files in {file}.")
