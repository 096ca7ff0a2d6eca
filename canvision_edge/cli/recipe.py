"""``canvision-edge recipe``."""

from pathlib import Path

import click

from canvision_edge.cli._options import by_view, data_options

_models = click.option(
    "--model",
    "models",
    multiple=True,
    callback=by_view,
    metavar="VIEW=MODEL",
    help="A view's model. Repeat for each view.",
)
_source = click.option(
    "--from",
    "source",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A station file, whose models, rules and calibration are taken.",
)
_override = click.option(
    "--override", default="", metavar="REASON", help="Why known defects may pass. It is audited."
)
_station = click.option(
    "--station", "endpoint", metavar="ENDPOINT", help="Where it publishes, if not as its file says."
)
_keys = click.option(
    "--keys", type=click.Path(path_type=Path), help="A client's keys, if the station has keys."
)


@click.group()
def command() -> None:
    """List, add, change and switch recipes. Each holds one product's models and rules."""


@command.command("list")
@data_options
def list_recipes(*, path: Path | None, data: Path | None) -> None:
    """Print each recipe's number, revision and name. A star marks the one in use."""
    from canvision_edge.cli._recipe import Book

    Book(path, data).show()


@command.command()
@click.argument("name")
@click.option("--number", type=int, required=True, help="What the PLC calls it: 2 to 999.")
@_models
@_source
@data_options
def add(
    name: str,
    *,
    number: int,
    models: dict[str, Path],
    source: Path | None,
    path: Path | None,
    data: Path | None,
) -> None:
    """Add a recipe. It keeps its own copies of the files."""
    from canvision_edge.cli._recipe import Book

    Book(path, data).add(name, number, models, source)


@command.command()
@click.argument("name")
@_station
@_keys
@data_options
def switch(
    name: str, *, endpoint: str | None, keys: Path | None, path: Path | None, data: Path | None
) -> None:
    """Switch to a recipe, by name or number. A stopped station starts with it."""
    from canvision_edge.cli._recipe import Book

    Book(path, data, endpoint, keys).switch(name)


@command.command()
@click.argument("name")
@_models
@_source
@click.option("--dry-run", is_flag=True, help="Show what would change, and stop.")
@_override
@_station
@_keys
@data_options
def update(
    name: str,
    *,
    models: dict[str, Path],
    source: Path | None,
    dry_run: bool,
    override: str,
    endpoint: str | None,
    keys: Path | None,
    path: Path | None,
    data: Path | None,
) -> None:
    """Try new models or rules on the labelled cans, and put them in force."""
    from canvision_edge.cli._recipe import Book

    Book(path, data, endpoint, keys).update(name, models, source, override, dry_run=dry_run)


@command.command()
@click.argument("name")
@_override
@_station
@_keys
@data_options
def rollback(
    name: str,
    *,
    override: str,
    endpoint: str | None,
    keys: Path | None,
    path: Path | None,
    data: Path | None,
) -> None:
    """Undo a recipe's last change."""
    from canvision_edge.cli._recipe import Book

    Book(path, data, endpoint, keys).roll_back(name, override)
