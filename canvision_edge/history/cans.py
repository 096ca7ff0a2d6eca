"""Reads single cans and their photos."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import replace

from canvision_edge.core import Reason, Verdict
from canvision_edge.history.database import Folder, NotStoredError, check_limit
from canvision_edge.history.entries import Kept
from canvision_edge.history.photos import Photo, decode_scores
from canvision_edge.history.search import EVERY_CAN, Search, newest_ids
from canvision_edge.history.stored import CAN, FINDINGS, LABEL, WINDOWS, Can, CanView, Page

_AS_STORED = (
    *("id", "at_s", "station", "run_id", "seq", "can_id", "lot", "recipe", "revision"),
    *("score", "latency_ms", "batch"),
)
_CANS = """
    SELECT cans.*, challenge, clock_synced, reason, kept, batch,
        lot, run_id, station, recipe, revision, models,
        (SELECT json_group_array(view) FROM photos WHERE can = cans.id) AS photos
    FROM json_each(?) AS wanted CROSS JOIN cans ON cans.id = wanted.value
    JOIN tallies ON tallies.id = tally JOIN setups ON setups.id = setup ORDER BY wanted.key
"""


class Cans(Folder):
    """Finds cans."""

    def search(
        self, search: Search = EVERY_CAN, *, limit: int = 50, before: int | None = None
    ) -> Page:
        """A page of the cans that match, newest first. ``before`` is the last page's ``next``."""
        with self.verdicts.reading() as db:
            ids = newest_ids(db, search, check_limit(limit) + 1, before)
            cans = _read(db, ids[:limit])
        return Page(self._with_labels(cans), ids[limit - 1] if len(ids) > limit else None)

    def can(self, number: int, /) -> Can:
        """The can with this ``id``. A labelled one is found after the cap has removed it."""
        with self.verdicts.reading() as db:
            cans = _read(db, [number])
        if not cans:
            with self.records.reading() as db:
                rows = db.execute("SELECT verdict FROM labels WHERE can = ? LIMIT 1", (number,))
                cans = [CAN.validate_json(row[0]) for row in rows]
        if not cans:
            raise NotStoredError(f"Can {number} is not stored, or no longer. Search again.")
        return self._with_labels(cans)[0]

    def find(self, run_id: str, seq: int, can_id: str) -> Can:
        """The can that a published verdict names, once the writer has flushed."""
        with self.verdicts.reading() as db:
            found = db.execute(
                """SELECT cans.id FROM cans CROSS JOIN tallies ON tallies.id = tally
                   CROSS JOIN setups ON setups.id = setup
                   WHERE (can_id, seq, run_id) = (?, ?, ?) ORDER BY tally DESC LIMIT 1""",
                (can_id, seq, run_id),
            ).fetchone()
        if found is None:
            raise NotStoredError(f"Can {can_id} is not stored yet, or no longer. Try again.")
        return self.can(found[0])

    def photo(self, number: int, view: str, /) -> Photo:
        """One view's photo of the can with this ``id``."""
        windows = {each.name: each.window for each in self.can(number).views}
        for database, table in (self.records, "labels"), (self.verdicts, "photos"):
            with database.reading() as db:
                query = f"SELECT jpeg, scores FROM {table} WHERE can = ? AND view = ?"  # noqa: S608
                if found := db.execute(query, (number, view)).fetchone():
                    return Photo(found["jpeg"], decode_scores(found["scores"]), windows[view])
        raise NotStoredError(
            f"No photo of can {number} is stored for the view {view!r}. Choose a can with a photo."
        )

    def _with_labels(self, cans: Iterable[Can]) -> tuple[Can, ...]:
        by_id = {can.id: can for can in cans}
        with self.records.reading() as db:
            for number, name, text in db.execute(
                "SELECT can, view, label FROM labels WHERE can IN (SELECT value FROM json_each(?))",
                (json.dumps(list(by_id)),),
            ):
                label = LABEL.validate_json(text)
                views = tuple(
                    replace(view, has_photo=True, label=label) if view.name == name else view
                    for view in by_id[number].views
                )
                by_id[number] = replace(by_id[number], views=views)
        return tuple(by_id.values())


def _read(db: sqlite3.Connection, ids: Sequence[int]) -> list[Can]:
    return [_can(row) for row in db.execute(_CANS, (json.dumps(ids),)).fetchall()]


def _can(row: sqlite3.Row) -> Can:
    models, photos = json.loads(row["models"]), json.loads(row["photos"])
    windows = WINDOWS.validate_json(row["windows"] or "{}")
    return Can(
        **{name: row[name] for name in _AS_STORED},
        clock_synced=bool(row["clock_synced"]),
        challenge=bool(row["challenge"]),
        verdict=Verdict.REJECT if row["reason"] else Verdict.PASS,
        reason=Reason(row["reason"]) if row["reason"] else None,
        kept=Kept(row["kept"]) if row["kept"] else None,
        views=tuple(
            CanView(name, models[name], finding, windows.get(name), name in photos)
            for name, finding in FINDINGS.validate_json(row["findings"]).items()
        ),
    )
