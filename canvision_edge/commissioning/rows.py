"""A line of a report, from ``calibrate`` or ``doctor``."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Row:
    """What was checked, what was found, and the remedy, which is None if all is well."""

    name: str
    value: str
    fix: str | None = None
    skipped: bool = False

    def __str__(self) -> str:
        mark = "FIX" if self.fix else "--" if self.skipped else "ok"
        line = f"{mark:5}{self.name:23} {self.value}"
        return f"{line}\n{'':5}{self.fix}" if self.fix else line


def judged(name: str, value: str, fix: str, *, bad: bool) -> Row:
    """A row that has its remedy only if it is ``bad``."""
    return Row(name, value, fix if bad else None)
