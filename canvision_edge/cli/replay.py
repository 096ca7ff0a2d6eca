"""``canvision-edge replay``."""

from pathlib import Path

import click


def _by_view(_: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for pair in pairs:
        view, _equals, path = pair.partition("=")
        if not view or not path:
            raise click.BadParameter(f"{pair!r} should be {option.metavar}, like side=PATH.")
        if view in paths:
            raise click.BadParameter(f"view {view!r} is given twice. Give each view once.")
        paths[view] = Path(path)
    return paths


@click.command()
@click.option(
    "--model",
    "models",
    multiple=True,
    required=True,
    callback=_by_view,
    metavar="VIEW=MODEL",
    help="A view's model. Repeat for each view.",
)
@click.option(
    "--images",
    "folders",
    multiple=True,
    required=True,
    callback=_by_view,
    metavar="VIEW=FOLDER",
    help="A view's photos. Repeat for each view.",
)
@click.option("--rate", type=float, required=True, help="Cans a minute.")
@click.option("--count", type=click.IntRange(min=1), required=True, help="How many cans.")
@click.option("--publish", metavar="ENDPOINT", help="Where to publish, if not loopback port 5556.")
@click.option("--wait-for-subscriber", is_flag=True, help="Hold the first can for a subscriber.")
@click.option("--deadline-ms", type=float, help="Time from trigger to verdict, if not 250 ms.")
def command(
    *,
    models: dict[str, Path],
    folders: dict[str, Path],
    rate: float,
    count: int,
    publish: str | None,
    wait_for_subscriber: bool,
    deadline_ms: float | None,
) -> None:
    """Run the daemon on saved photos, with a timer for the photo-eye.

    The k-th can takes the k-th photo under each folder, sorted by path and wrapping round.
    """
    from canvision_edge.cli._checked import checked
    from canvision_edge.cli._daemon import load_view, open_station
    from canvision_edge.datasets.files import find_photos
    from canvision_edge.devices.photos import PhotoCamera
    from canvision_edge.devices.timer import CansPerMinute, TimerTrigger
    from canvision_edge.station.config import DeadlineMs, LoopConfig, ViewName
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
    views = [
        load_view(name, PhotoCamera(find_photos(folders[name])), model)
        for name, model in models.items()
    ]
    with open_station(trigger, views, config=config, endpoint=endpoint, count=count) as (
        station,
        _,
    ):
        station.run(wait_for_subscriber=wait_for_subscriber)
