"""``canvision-edge user``."""

import sys
from pathlib import Path

import click

from canvision_edge.cli._options import data_options


@click.group()
def command() -> None:
    """Say who may log in to the operator page. There is no default user."""


@command.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(["operator", "quality"]),
    required=True,
    help="Only quality may loosen inspection.",
)
@data_options
def add(name: str, *, role: str, path: Path | None, data: Path | None) -> None:
    """Add a user, or give one a new password and role.

    It asks for the password, or reads one line of standard input if that is no terminal.
    """
    from canvision_edge.cli._checked import checked
    from canvision_edge.cli._place import Place, who
    from canvision_edge.web.users import Role, UserName, Users

    place, name = Place(path, data), checked("NAME", name, UserName)
    if sys.stdin.isatty():
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    Users(place.data).add(name, Role(role), password)
    place.history.audit(who(), "add user", {"user": name, "role": role})
    click.echo(f"{name} may now log in, as {role}.")


@command.command()
@click.argument("name")
@data_options
def remove(name: str, *, path: Path | None, data: Path | None) -> None:
    """Remove a user, who is logged out at once."""
    from canvision_edge.cli._place import Place, who
    from canvision_edge.web.users import Users

    place = Place(path, data)
    Users(place.data).remove(name)
    place.history.audit(who(), "remove user", {"user": name})


@command.command("list")
@data_options
def list_users(*, path: Path | None, data: Path | None) -> None:
    """Print each user's role and name."""
    from canvision_edge.cli._place import Place
    from canvision_edge.web.users import Users

    for user in Users(Place(path, data).data).all().values():
        click.echo(f"{user.role:<9}{user.name}")
