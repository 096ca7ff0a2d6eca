"""``canvision-edge keys``."""

import re
from pathlib import Path

import click

from canvision_edge.core import CanvisionError


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--client",
    "clients",
    multiple=True,
    required=True,
    metavar="NAME",
    help="A client that may connect. Repeat for each.",
)
def command(*, folder: Path, clients: tuple[str, ...]) -> None:
    """Make the CURVE keys that open a station to listed clients.

    Run it again to add clients. It replaces no key.
    """
    from canvision_edge.wire.curve import make_client_keys, make_station_keys

    for name in clients:
        if not re.fullmatch(r"[\w-]{1,64}", name):
            raise click.BadParameter(
                f"{name!r} should be 1 to 64 letters, digits, _ or -.", param_hint="--client"
            )
    try:
        make_station_keys(folder)
        owns = [make_client_keys(folder, name) for name in clients]
    except OSError as error:
        raise CanvisionError(
            f"Cannot make keys: {error.filename}: {error.strerror}. Give a folder that you can "
            "write to: a new one, or a whole one that this command made."
        ) from error
    click.echo(f'In the station\'s file, set keys = "{folder.absolute()}", then restart it.')
    for name, own in zip(clients, owns, strict=True):
        click.echo(f"Move {own} to the machine of {name}, and give it as its keys.")
    click.echo(f"To shut a client out, delete its file in {folder / 'allowed'} and restart.")
