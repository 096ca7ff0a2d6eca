"""``canvision-edge schema``."""

import click


@click.command()
def command() -> None:
    """Print the JSON Schema of every message."""
    import json

    from canvision_edge.wire.schema import json_schema

    click.echo(json.dumps(json_schema(), indent=2))
