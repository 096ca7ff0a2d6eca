"""Progress on standard error: bars on a terminal, and a line for each tenth in a log."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
from rich.console import Console
from rich.progress import Progress as Bars

from canvision_edge.core.progress import Progress


@contextmanager
def show_progress(*, quiet: bool = False) -> Iterator[Progress]:
    """Yields a function that starts a stage, and returns what to call after each of its steps."""
    console = Console(stderr=True, quiet=quiet)
    with Bars(console=console, transient=True, disable=not console.is_terminal) as bars:

        def start(stage: str, steps: int) -> Callable[[], None]:
            task, counter = bars.add_task(stage, total=steps), itertools.count(1)

            def advance() -> None:
                bars.advance(task)
                done = next(counter)
                if (
                    not (quiet or console.is_terminal)
                    and 10 * done // steps > 10 * (done - 1) // steps
                ):
                    click.echo(f"{stage}: {100 * done // steps}%", err=True)

            return advance

        yield start
