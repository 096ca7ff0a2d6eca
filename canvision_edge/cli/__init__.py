"""The ``canvision-edge`` command.

Each public module here holds one click command, named ``command``. It imports what does the work
inside that function, so that ``--help`` is quick and no command loads what only another needs.
"""

import importlib
import pkgutil

import click

from canvision_edge.core import CanvisionError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:  # noqa: ARG002
        names = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name for name in names if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except CanvisionError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(error.exit_code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="canvision-edge")
def main() -> None:
    """Inspect steel food cans. A can is rejected unless proved good in time."""
