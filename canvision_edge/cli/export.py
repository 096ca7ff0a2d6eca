"""``canvision-edge export``."""

from pathlib import Path

import click

from canvision_edge.cli._options import data_options


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--recipe", help="Whose cans, by name or number, if not the recipe in use.")
@data_options
def command(folder: Path, *, recipe: str | None, path: Path | None, data: Path | None) -> None:
    """Write the labelled cans to FOLDER/VIEW, in the layout that `train` and `teach` read."""
    from canvision_edge.cli._place import Place
    from canvision_edge.core import CanvisionError
    from canvision_edge.station.folder import Memory
    from canvision_edge.station.recipes import Recipes

    place = Place(path, data)
    name = Recipes(place.data).find(recipe or Memory.load(place.data).recipe).name
    if not (counts := place.history.export_labels(folder, recipe=name)):
        raise CanvisionError(f'No can of "{name}" is labelled. Label some on the operator page.')
    for view, photos in counts.items():
        click.echo(f"{folder / view}: {photos} labelled")
