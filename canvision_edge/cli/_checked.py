"""Check an option by the rule that the configuration file applies to the same setting."""

from typing import Any

import click
from pydantic import TypeAdapter, ValidationError

from canvision_edge.core.rules import FalseRejectRate


def checked(option: str, value: object, rule: Any, field: str | None = None) -> Any:  # noqa: ANN401
    """The value as the pydantic type ``rule`` reads it, as a whole or as one ``field``."""
    try:
        return TypeAdapter(rule).validate_python({field: value} if field else value)
    except ValidationError as error:
        problem = error.errors()[0]["msg"].removeprefix("Value error, ").removeprefix("Input ")
        raise click.BadParameter(f"{value!r}: {problem}.", param_hint=option) from error


def checked_rate(text: str | None) -> float | None:
    """A false-reject rate typed as a share or as a percentage."""
    if text is None:
        return None
    try:
        number = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        return TypeAdapter(FalseRejectRate).validate_python(number)
    except ValueError as error:
        raise click.BadParameter(
            f"{text!r} should be a share of at most 0.2, like 0.0025, or a percentage like 0.25%.",
            param_hint="--false-reject-rate",
        ) from error
