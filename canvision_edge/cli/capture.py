"""``canvision-edge capture``."""

import re
from pathlib import Path

import click

from canvision_edge.cli._options import station_file
from canvision_edge.core import ConfigError


def _check_label(_context: click.Context, _option: click.Parameter, label: str) -> str:
    if not re.fullmatch(r"\w[\w -]{0,63}", label):
        raise click.BadParameter(f"{label!r} should be a folder's name, like good or dent.")
    return label


@click.command(context_settings={"show_default": True})
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@station_file()
@click.option(
    "--label",
    default="unsorted",
    callback=_check_label,
    help="What these cans are: good, or a kind of defect. Training leaves out unsorted ones.",
)
@click.option("--count", type=click.IntRange(min=1), default=100, help="How many cans.")
def command(folder: Path, *, path: Path, label: str, count: int) -> None:
    """Save triggered cans under FOLDER/VIEW/LABEL, exactly as the daemon sees them."""
    from canvision_edge.cli._rig import Assembly
    from canvision_edge.commissioning.capture import KEEP_S, capture_cans, record_conditions
    from canvision_edge.service.settings import load_settings
    from canvision_edge.station.config import RigConfig
    from canvision_edge.vision.threads import use_one_thread

    use_one_thread()
    config = load_settings(path, RigConfig)
    if config.trigger.type == "plc":
        raise ConfigError(
            "A PLC's triggers reach only the daemon. To capture, wire its trigger to a pin as a "
            '"photo_eye" with delay_ms = 0, or use the "picture" trigger.'
        )
    assembly = Assembly(path, config, keep_s=KEEP_S)
    saved = 0
    with assembly.rig.open() as trigger:
        assembly.rig.wait_ready()
        record_conditions(folder, assembly.calibration)
        click.echo(f"Waiting for {count} cans. Ctrl-C stops sooner, and keeps what is saved.")
        for miss in capture_cans(trigger, assembly.cameras, folder, label, config.deadline_ms):
            saved += miss is None
            click.echo(f"Missed a can: {miss}" if miss else f"Saved can {saved} of {count}")
            if saved == count:
                break
    for name in config.views:
        click.echo(f"The photos for {name} are in {click.format_filename(folder / name)}")
