"""Check an option by the rule that the configuration file applies to the same setting."""

from typing import Any, TypeVar

import click
from pydantic import TypeAdapter, ValidationError

_Value = TypeVar("_Value")


def checked(option: str, value: _Value, rule: Any) -> _Value:  # noqa: ANN401
    """The value, if it satisfies the pydantic type ``rule``."""
    try:
        TypeAdapter(rule).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]["msg"].removeprefix("Value error, ").removeprefix("Input ")
        raise click.BadParameter(f"{value!r}: {problem}.", param_hint=option) from error
    return value
