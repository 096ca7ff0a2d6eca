"""Options that several commands share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from canvision_edge.core import ConfigError

INSTALLED_CONFIG = Path("/etc/canvision-edge/station.toml")

check_option = click.option("--check", is_flag=True, help="Print the settings, and exit.")
_config_option = partial(
    click.option,
    "--config",
    "path",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
)


def _or_installed(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path:
    if path is None and not INSTALLED_CONFIG.exists():
        raise ConfigError(
            f"No camera is set up here: {INSTALLED_CONFIG} is missing. On a Raspberry Pi, run "
            "systemd/install.sh. Otherwise give --config FILE; config/rig.toml, in the checkout, "
            "has simulated cameras."
        )
    return path or INSTALLED_CONFIG


def config_file(whose: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A required ``--config``, as ``path``."""
    return _config_option(required=True, help=f"The {whose}'s TOML file.")


def station_file(*, must_exist: bool = True) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """``--config``, as ``path``. Without ``must_exist`` it is None unless given."""
    return _config_option(
        callback=_or_installed if must_exist else None,
        help=f"The station's TOML file, if not {INSTALLED_CONFIG}.",
    )


def by_view(_: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Path]:
    """Read a repeated VIEW=PATH."""
    paths: dict[str, Path] = {}
    for pair in pairs:
        view, _equals, path = pair.partition("=")
        if not view or not path:
            raise click.BadParameter(f"{pair!r} should be {option.metavar}, like side=PATH.")
        if view in paths:
            raise click.BadParameter(f"view {view!r} is given twice. Give each view once.")
        paths[view] = Path(path)
    return paths


def data_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """``--config`` as ``path``, and ``--data``. Give both to ``Place``."""
    return station_file(must_exist=False)(
        click.option(
            "--data",
            type=click.Path(file_okay=False, path_type=Path),
            metavar="FOLDER",
            help="The station's data folder, if not the one that its file names.",
        )(command)
    )
