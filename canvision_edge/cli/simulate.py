"""``canvision-edge simulate``."""

import re
from pathlib import Path

import click

from canvision_edge.core import ConfigError, DatasetError

_COUNT = click.IntRange(min=0)


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})[xX×](\d{1,9})", text)
    if match is None:
        raise click.BadParameter(f"{text!r} is not WIDTHxHEIGHT in pixels, such as 1456x1088.")
    return int(match[1]), int(match[2])


@click.command(context_settings={"show_default": True})
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--view", metavar="side|top", default="side", help="The camera.")
@click.option("--good", type=_COUNT, default=60, help="Photos of good cans.")
@click.option("--defective", type=_COUNT, default=40, help="Photos of cans with one defect.")
@click.option("--printed", is_flag=True, help="Print artwork on the cans' sides.")
@click.option("--seed", type=_COUNT, default=0, help="The same seed gives the same photos.")
@click.option(
    "--size",
    type=_parse_size,
    metavar="WxH",
    help="In pixels.  [default: 384x512 for the side, 448x448 for the top]",
)
def command(
    folder: Path,
    *,
    view: str,
    good: int,
    defective: int,
    printed: bool,
    seed: int,
    size: tuple[int, int] | None,
) -> None:
    """Write labelled photos of simulated cans into a new FOLDER."""
    from canvision_edge.simulation.photos import write_photos

    if good + defective == 0:
        raise ConfigError("There is nothing to write. Set --good or --defective above 0.")
    if folder.is_dir() and any(folder.iterdir()):
        raise DatasetError(
            f"{folder} is not empty, and simulated photos must not mix with others. "
            "Name a new or empty folder."
        )
    write_photos(
        folder, view, good=good, defective=defective, seed=seed, printed=printed, size=size
    )
    click.echo(f"Wrote {good} good and {defective} defective simulated {view} photos to {folder}")
