"""The options that set a view's rules, for ``inspect`` and ``evaluate``."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click


def rule_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass them on as one checked ``rules``."""

    @click.option(
        "--false-reject-rate", metavar="RATE", help="In place of the one used in training."
    )
    @click.option(
        "--ignore", type=(int,) * 4, multiple=True, metavar="X Y W H", help="A region to ignore."
    )
    @click.option(
        "--zone",
        type=(int, int, int, int, float),
        multiple=True,
        metavar="X Y W H LIMIT",
        help="A region with its own limit, where 1 is the view's.",
    )
    @click.option(
        "--min-defect-px", type=float, default=0, help="Tolerate blemishes below this length."
    )
    @wraps(command)
    def with_rules(
        false_reject_rate: str | None,
        ignore: tuple[tuple[int, ...], ...],
        zone: tuple[tuple[float, ...], ...],
        min_defect_px: float,
        **others: Any,  # noqa: ANN401
    ) -> None:
        from canvision_edge.cli._checked import checked, checked_rate
        from canvision_edge.core.rules import ViewRules

        settings = {
            "false_reject_rate": checked_rate(false_reject_rate),
            "ignore": ignore,
            "zones": [{"box": values[:4], "limit": values[4]} for values in zone],
            "min_defect_px": min_defect_px,
        }
        command(rules=checked("--ignore, --zone or --min-defect-px", settings, ViewRules), **others)

    return with_rules
