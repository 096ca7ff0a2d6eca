"""``canvision-edge watch``."""

from pathlib import Path

import click


@click.command()
@click.argument("endpoints", nargs=-1, metavar="[ENDPOINT]...")
@click.option("--keys", type=click.Path(path_type=Path), help="This client's folder of keys.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line, for pipes.")
@click.option("--count", type=click.IntRange(min=1), help="Exit after this many cans.")
@click.option(
    "--max-age-ms",
    type=click.IntRange(1, 60_000),
    default=2000,
    show_default=True,
    help="Show an older pass as stale.",
)
def command(
    *,
    endpoints: tuple[str, ...],
    keys: Path | None,
    as_json: bool,
    count: int | None,
    max_age_ms: int,
) -> None:
    """Show each can's outcome, and each station's state, as they happen.

    With no ENDPOINT it watches the station on this machine.
    """
    from canvision_edge.cli._checked import checked
    from canvision_edge.cli._watch import JsonView, TerminalView, watch
    from canvision_edge.wire import Endpoint, Subscriber

    for endpoint in endpoints:
        checked("ENDPOINT", endpoint, Endpoint)
    with Subscriber(*endpoints, keys=keys, max_age_ms=max_age_ms) as subscriber:
        watch(subscriber, JsonView() if as_json else TerminalView(), count)
