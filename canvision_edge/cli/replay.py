"""``canvision-edge replay``."""

import time
from contextlib import ExitStack
from pathlib import Path

import click

from canvision_edge.cli._options import by_view

_LAST_SCRAPE_S = 2


@click.command()
@click.option(
    "--model",
    "models",
    multiple=True,
    required=True,
    callback=by_view,
    metavar="VIEW=MODEL",
    help="A view's model. Repeat for each view.",
)
@click.option(
    "--images",
    "folders",
    multiple=True,
    required=True,
    callback=by_view,
    metavar="VIEW=FOLDER",
    help="A view's photos. Repeat for each view.",
)
@click.option("--rate", type=float, required=True, help="Cans a minute.")
@click.option("--count", type=click.IntRange(min=1), required=True, help="How many cans.")
@click.option("--publish", metavar="ENDPOINT", help="Where to publish, if not loopback port 5556.")
@click.option("--wait-for-subscriber", is_flag=True, help="Hold the first can for a subscriber.")
@click.option("--deadline-ms", type=float, help="Time from trigger to verdict, if not 250 ms.")
@click.option("--web", metavar="HOST:PORT", help="Serve the operator page and /metrics here.")
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Keep the history, recipes and users here. With --web alone, they are temporary.",
)
def command(
    *,
    models: dict[str, Path],
    folders: dict[str, Path],
    rate: float,
    count: int,
    publish: str | None,
    wait_for_subscriber: bool,
    deadline_ms: float | None,
    web: str | None,
    data: Path | None,
) -> None:
    """Run the daemon on saved photos, with a timer for the photo-eye.

    The k-th can takes the k-th photo under each folder, sorted by path and wrapping round. With
    --web, the page and the final counts are served for 2 s after the last can.
    """
    from canvision_edge.cli._checked import checked
    from canvision_edge.cli._daemon import load_view, open_station
    from canvision_edge.core.rules import ViewRules
    from canvision_edge.datasets.files import find_photos
    from canvision_edge.devices.photos import PhotoCamera
    from canvision_edge.devices.timer import CansPerMinute, TimerTrigger
    from canvision_edge.station.config import (
        DeadlineMs,
        DeskConfig,
        LoopConfig,
        ViewName,
        WebAddress,
    )
    from canvision_edge.wire import DEFAULT_ENDPOINT, Endpoint

    if unpaired := sorted(models.keys() ^ folders.keys()):
        raise click.UsageError(
            f"Give both --model and --images for each view. One is missing for: "
            f"{', '.join(unpaired)}."
        )
    for name in models:
        checked("--model", name, ViewName)
    trigger = TimerTrigger(checked("--rate", rate, CansPerMinute))
    endpoint = DEFAULT_ENDPOINT if publish is None else checked("--publish", publish, Endpoint)
    config = LoopConfig()
    if deadline_ms is not None:
        config = LoopConfig(deadline_ms=checked("--deadline-ms", deadline_ms, DeadlineMs))
    desk = DeskConfig(data=data, web=checked("--web", web, WebAddress | None))
    views = [
        load_view(name, PhotoCamera(find_photos(folders[name])), model)
        for name, model in models.items()
    ]
    with ExitStack() as stack:
        station, _ = stack.enter_context(
            open_station(trigger, views, config=config, endpoint=endpoint, count=count)
        )
        if web or data:
            from canvision_edge.cli._desk import attach_desk

            sources = {name: (model, ViewRules()) for name, model in models.items()}
            stack.enter_context(attach_desk(station, desk, sources, for_page=True))
        station.run(wait_for_subscriber=wait_for_subscriber)
        if web and (last := station.reporter.heartbeat) and last.seq == count:
            time.sleep(_LAST_SCRAPE_S)
