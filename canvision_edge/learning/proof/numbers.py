"""Numbers as a report prints them. A dash stands for one that was not measured."""

_MISSING = "–"


def percent(share: float | None) -> str:
    """With two digits that matter, and never rounded up to 100%."""
    if share is None:
        return _MISSING
    if 0.995 <= share < 1:
        return f"{min(share, 0.999):.1%}"
    return f"{amount(100 * share)}%"


def amount(number: float) -> str:
    """A whole number, or two digits of a small one."""
    return f"{number:,.0f}" if number >= 10 else f"{round(float(f'{number:.2g}'), 4):g}"


def decimal(number: float | None, places: int = 3) -> str:
    """A score or an area."""
    return _MISSING if number is None else f"{number:.{places}f}"
