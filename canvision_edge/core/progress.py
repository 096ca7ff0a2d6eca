"""How long work tells its caller how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, int], Callable[[], None]]
"""Given a stage's name and its number of steps, returns what to call after each step."""


def quietly(_stage: str, _steps: int) -> Callable[[], None]:
    """A ``Progress`` that shows nothing."""
    return lambda: None
