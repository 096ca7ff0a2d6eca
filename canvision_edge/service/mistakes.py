"""Word pydantic's validation errors for someone who is editing a TOML file."""

import difflib
import json
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

_Schema = dict[str, Any]


def explain(error: ValidationError, schema: _Schema) -> list[str]:
    """One line for each mistake: the key, what is wrong, and the remedy.

    Args:
        error: From validating the whole file.
        schema: The JSON Schema of the model that raised it, which knows the keys of each table.
    """
    return list(dict.fromkeys(_describe(mistake, schema) for mistake in error.errors()))


def _follow(location: Iterable[int | str], schema: _Schema) -> tuple[str, _Schema, _Schema]:
    """The key as the file spells it, the schema of its table, and its own schema."""
    key, parent, node = "", schema, schema
    for step in location:
        if step == "[key]":
            continue
        if "discriminator" in node:  # this step is the table's type, not a key
            node = {"$ref": node["discriminator"]["mapping"][step]}
        elif isinstance(step, int):
            key, parent, node = f"{key}[{step}]", node, node.get("items", {})
        else:
            key, parent = f"{key}.{step}", node
            node = node.get("properties", {}).get(step) or node.get("additionalProperties") or {}
        if "anyOf" in node:  # an optional key
            node = node["anyOf"][0] | {name: node[name] for name in node if name != "anyOf"}
        if "$ref" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]] | node
            del node["$ref"]
    return key.removeprefix("."), parent, node


def _describe(mistake: ErrorDetails, schema: _Schema) -> str:
    key, parent, node = _follow(mistake["loc"], schema)
    last = mistake["loc"][-1]
    types = node.get("discriminator", {}).get("mapping", ())
    match mistake["type"]:
        case "extra_forbidden" if last in schema["properties"]:
            problem = "unknown key here. Move it above the first [table]."
        case "extra_forbidden":
            problem = f"unknown key. {_suggest(last, parent['properties'])}"
        case "union_tag_invalid":
            key, given = f"{key}.type", mistake["ctx"]["tag"]
            problem = f'unknown type "{given}". {_suggest(given, types)}'
        case "union_tag_not_found":
            key, problem = f"{key}.type", f"missing. Set it to one of: {', '.join(types)}."
        case "missing" if isinstance(last, int):
            key, problem = key.rpartition("[")[0], f"should have {parent['minItems']} numbers."
        case "missing":
            problem = f"missing. Add {node.get('description', 'it')}."
        case "value_error":
            problem = f"{mistake['ctx']['error']}."
        case _:
            rule = mistake["msg"].removeprefix("Input ").replace("an object", "a table")
            given = json.dumps(mistake["input"], ensure_ascii=False)
            problem = f"{rule[0].lower()}{rule[1:]}, but is {given}."
    return f"{key}: {problem}"


def _suggest(given: object, known: Iterable[str]) -> str:
    if nearest := difflib.get_close_matches(str(given).lower(), list(known), n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Use one of: {', '.join(known)}."
