"""``canvision-edge run``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from canvision_edge.core import CanvisionError, ConfigError

if TYPE_CHECKING:
    from canvision_edge.devices import Camera
    from canvision_edge.station.config import FolderConfig, SimulatedConfig, SimulationConfig


@click.command()
@click.option(
    "--config",
    "path",
    required=True,
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="The station's TOML file.",
)
@click.option("--check", is_flag=True, help="Load everything, print the settings, and exit.")
def command(*, path: Path, check: bool) -> None:
    """Inspect cans and publish a verdict for each, until stopped."""
    from canvision_edge.cli._daemon import load_view, open_station
    from canvision_edge.devices.timer import TimerTrigger
    from canvision_edge.service.settings import load_settings
    from canvision_edge.station.config import StationConfig
    from canvision_edge.station.plc import PlcTrigger

    config = load_settings(path, StationConfig)
    views = []
    for name, view in config.views.items():
        key = "camera"
        try:
            camera = _open_camera(view.camera, config.simulation)
            key = "model"
            views.append(load_view(name, camera, view.model, view))
        except CanvisionError as error:
            raise ConfigError(f"{path}: views.{name}.{key}: {error}") from error
    if check:
        click.echo(config.model_dump_json(indent=2))
        return
    trigger = (
        PlcTrigger()
        if config.trigger.type == "plc"
        else TimerTrigger(config.trigger.cans_per_minute)
    )
    with open_station(
        trigger,
        views,
        config=config,
        endpoint=config.publish,
        keys=config.keys,
        request_port=config.request_port,
        log_level=config.log_level,
    ) as (station, _):
        station.run()


def _open_camera(
    camera: "FolderConfig | SimulatedConfig", simulation: "SimulationConfig"
) -> "Camera":
    if camera.type == "folder":
        from canvision_edge.datasets.files import find_photos
        from canvision_edge.devices.photos import PhotoCamera

        return PhotoCamera(find_photos(camera.path))
    from canvision_edge.simulation.line import Belt

    return Belt(simulation).camera(camera.shows)
