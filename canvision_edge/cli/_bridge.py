"""The options that both bridges take."""

from pathlib import Path

import click

config_option = click.option(
    "--config",
    "path",
    required=True,
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="The bridge's TOML file.",
)
check_option = click.option("--check", is_flag=True, help="Print the settings, and exit.")
