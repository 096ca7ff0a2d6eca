"""Cans as CSV, one row each."""

import csv
import io
import re
from collections.abc import Iterable

from canvision_edge.history.periods import Calendar
from canvision_edge.history.stored import Can

_SEPARATOR = re.compile(r"([;\t\r\n]+)")

HEADER = (
    *("time", "clock_synced", "station", "run_id", "seq", "can_id", "lot", "recipe", "revision"),
    *("challenge", "verdict", "reason", "score", "latency_ms", "kinds"),
    *("view_scores", "models", "defects", "labels", "notes"),
)


def lines(rows: Iterable[Iterable[object]]) -> str:
    """Rows as text. All but numbers are quoted, so that no separator splits a cell."""
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def as_text(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet might read as a formula or a number.

    Quotes do not prevent that. Where a spreadsheet splits on semicolons instead of commas, they do
    not hold a cell together either, so the same goes for what follows a semicolon or a line break.
    """
    parts = _SEPARATOR.split(cell.replace("\0", ""))
    for index in range(0, len(parts), 2):
        start = parts[index].lstrip()[:1]
        if start and not start.isalpha():
            parts[index] = f"'{parts[index]}"
    return "".join(parts)


def row(can: Can, calendar: Calendar) -> tuple[object, ...]:
    """A can's cells, in the order of ``HEADER``."""
    views = can.views
    defects = [(view.name, defect) for view in views for defect in view.finding.defects]
    labels = [(view.name, view.label) for view in views if view.label]
    lists = (
        sorted({defect.kind for _, defect in defects}),
        [f"{v.name} {v.finding.score}" for v in views if v.finding.score is not None],
        [f"{view.name} {view.model}" for view in views],
        [f"{name} {d.kind} {d.score} {list(d.box)}" for name, d in defects],
        [f"{name} {'good' if said.good else 'defective'} by {said.by}" for name, said in labels],
        [said.note for _, said in labels if said.note],
    )
    return (
        calendar.local(can.at_s).isoformat(timespec="milliseconds"),
        int(can.clock_synced),
        *map(as_text, (can.station, can.run_id)),
        can.seq,
        *map(as_text, (can.can_id, can.lot, can.recipe, can.revision)),
        int(can.challenge),
        can.verdict,
        can.reason,
        can.score,
        can.latency_ms,
        *(as_text(" | ".join(items)) for items in lists),
    )
