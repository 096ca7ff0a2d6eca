"""The protocol as a JSON Schema, for bridges in other languages."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from canvision_edge.wire.messages import MESSAGES, REQUESTS


def json_schema() -> dict[str, Any]:
    """Accepts any message's second frame. ``topics`` says which definition goes with a topic."""
    kinds = (*MESSAGES, *REQUESTS)
    references, schema = models_json_schema(
        [(kind, "validation") for kind in kinds], title="canvision-edge messages"
    )
    topics = {kind.topic.decode(): references[kind, "validation"] for kind in kinds}
    head = {"$schema": GenerateJsonSchema.schema_dialect, "anyOf": list(topics.values())}
    return head | {"topics": topics} | schema
