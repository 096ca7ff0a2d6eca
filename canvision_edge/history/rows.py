"""Turns verdicts into rows, and appends them."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from canvision_edge.history.database import plain
from canvision_edge.history.entries import Entry, Kept
from canvision_edge.history.photos import encode_image, encode_scores
from canvision_edge.history.schema import SLOT_S
from canvision_edge.history.stored import FINDINGS, WINDOWS

_ROW_BYTES = 150  # beside the findings, with the indexes

_SETUP = "lot, run_id, station, recipe, revision, models"
_TALLY = "setup, slot, challenge, clock_synced, reason, kinds, kept, batch"
_COUNT = f"""
    INSERT INTO tallies ({_TALLY}, cans, first_s, last_s) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET cans = cans + excluded.cans,
        first_s = min(first_s, excluded.first_s), last_s = max(last_s, excluded.last_s)
    RETURNING id
"""  # noqa: S608


@dataclass(frozen=True, slots=True)
class Row:
    """One can's values for each table, and about how many bytes they take."""

    at_s: float
    setup: tuple[str, ...]
    tally: tuple[object, ...]
    can: tuple[object, ...]
    photos: list[tuple[str, int, bytes | None, bytes]]
    size: int


def to_row(entry: Entry, kept: Kept | None, batch: str, *, quality: int, synced: bool) -> Row:
    """Encode a verdict, with the photos that it still carries."""
    views = entry.views
    photos = []
    for view in views:
        if view.image is not None:
            jpeg, scores = encode_image(view.image, quality), encode_scores(view.scores)
            photos.append((view.name, len(jpeg) + len(scores or b""), scores, jpeg))
    models = json.dumps({view.name: view.model for view in views})
    setup = entry.lot, entry.run_id, entry.station, entry.recipe, entry.revision, models
    kinds = sorted({defect.kind for view in views for defect in view.finding.defects})
    findings = FINDINGS.dump_json({v.name: v.finding for v in views}, exclude_defaults=True)
    windows = {v.name: v.window for v in views if v.window and (kinds or photos)}
    return Row(
        entry.at_s,
        tuple(map(plain, setup)),
        (
            int(entry.at_s // SLOT_S),
            entry.challenge,
            synced if entry.clock_synced is None else entry.clock_synced,
            entry.reason or "",
            json.dumps(kinds),
            kept or "",
            plain(batch),
        ),
        (
            entry.seq,
            plain(entry.can_id),
            entry.score,
            entry.latency_ms,
            findings.decode(),
            WINDOWS.dump_json(windows).decode() if windows else None,
        ),
        photos,
        _ROW_BYTES + len(findings) + sum(photo[1] for photo in photos),
    )


def append(db: sqlite3.Connection, rows: Sequence[Row], last_taken_id: int) -> None:
    """Insert rows and count them, within the caller's transaction."""
    times = defaultdict(list)
    for row in rows:
        times[row.setup, row.tally].append(row.at_s)
    tallies = {
        (setup, tally): db.execute(
            _COUNT, (_setup_id(db, setup), *tally, len(at_s), min(at_s), max(at_s))
        ).fetchall()[0][0]
        for (setup, tally), at_s in times.items()
    }
    (last,) = db.execute("SELECT max(id) FROM cans").fetchone()
    numbered = list(enumerate(rows, max(last or 0, last_taken_id) + 1))
    db.executemany(
        "INSERT INTO cans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(can, tallies[row.setup, row.tally], row.at_s, *row.can) for can, row in numbered],
    )
    db.executemany(
        "INSERT INTO photos VALUES (?, ?, ?, ?, ?)",
        [(can, *photo) for can, row in numbered for photo in row.photos],
    )


def _setup_id(db: sqlite3.Connection, setup: tuple[str, ...]) -> int:
    db.execute(f"INSERT OR IGNORE INTO setups ({_SETUP}) VALUES (?, ?, ?, ?, ?, ?)", setup)  # noqa: S608
    query = f"SELECT id FROM setups WHERE ({_SETUP}) = (?, ?, ?, ?, ?, ?)"  # noqa: S608
    return int(db.execute(query, setup).fetchone()[0])
