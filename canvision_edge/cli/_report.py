"""What ``train``, ``teach`` and ``study`` print."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click


def print_warning(message: str) -> None:
    """Of a file that is doubted or left out."""
    click.echo(f"Warning: {click.format_filename(message)}", err=True)


def print_report(report: Mapping[str, Sequence[str]], model_id: str, out: Path) -> None:
    """Each heading with its lines, and where the model is."""
    for heading, lines in report.items():
        click.echo("\n  ".join([heading, *map(click.format_filename, lines)]))
    click.echo(f"Saved model {model_id} as {click.format_filename(out)}")
