"""``canvision-edge run``."""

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
    from canvision_edge.station.config import StationConfig
    from canvision_edge.station.reload import reload

    config = load_settings(path, StationConfig)
    assembly = Assembly(path, config)
    views = assembly.load_views(config)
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
        reload_on_hangup(lambda: reload(station, path, config, assembly.load_views)),
    ):
        station.run()
