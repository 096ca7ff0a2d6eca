"""``canvision-edge run``."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import click

from canvision_edge.cli._options import config_file


@click.command()
@config_file("station")
@click.option("--check", is_flag=True, help="Load all but the devices, print the settings, exit.")
def command(*, path: Path, check: bool) -> None:
    """Inspect cans and publish a verdict for each, until stopped.

    SIGHUP reloads the models and rules.
    """
    from canvision_edge.cli._daemon import open_station
    from canvision_edge.cli._rig import Assembly
    from canvision_edge.service.settings import load_settings
    from canvision_edge.service.signals import reload_on_hangup
    from canvision_edge.station import View
    from canvision_edge.station.config import DEFAULT_WEB, StationConfig
    from canvision_edge.station.reload import reload

    config = load_settings(path, StationConfig)
    assembly = Assembly(path, config)

    def load_views(new: StationConfig) -> list[View]:
        views = assembly.load_views(new)
        if new.data:
            from canvision_edge.history import History
            from canvision_edge.station.folder import HISTORY
            from canvision_edge.station.recipes import Recipes
            from canvision_edge.teaching.changes import Changes

            Changes(Recipes(new.data), History(new.data / HISTORY)).check_file(path, new.sources)
        return views

    views = load_views(config)
    if check:
        click.echo(config.model_dump_json(indent=2))
        return
    with (
        assembly.rig.open() as trigger,
        open_station(
            trigger,
            views,
            config=config,
            endpoint=config.publish,
            keys=config.keys,
            request_port=config.request_port,
            log_level=config.log_level,
        ) as (station, _),
        ExitStack() as stack,
    ):
        keeper, calibration = None, config.calibration_in_use
        if config.data or config.web:
            from canvision_edge.cli._desk import attach_desk

            desk = config.model_copy(update={"web": config.web or DEFAULT_WEB})
            attaching = attach_desk(
                station, desk, config.sources, rig=assembly.rig, calibration=calibration
            )
            keeper = stack.enter_context(attaching).keeper

        def adopt(new: StationConfig, views: Sequence[View]) -> None:
            if keeper:
                keeper.adopt(new.sources, views)
            else:
                station.replace_views(views)

        with reload_on_hangup(lambda: reload(station, path, config, load_views, adopt)):
            station.run()
