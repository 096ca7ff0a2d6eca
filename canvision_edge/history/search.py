"""Which cans are meant, and the SQL that says so."""

import math
import sqlite3
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from canvision_edge.core import Reason, Verdict
from canvision_edge.history.entries import Kept
from canvision_edge.history.schema import SLOT_S

_Time = Annotated[float, Field(ge=0, le=1e11)]
_OF_SETUP = ("lot", "recipe", "revision", "run_id")
_OF_TALLY = ("reason", "challenge", "kept", "batch")


class Search(BaseModel):
    """Cans must meet every filter that is given. Text must match exactly.

    ``since_s`` is included and ``until_s`` is not. ``challenge`` is False for production, True
    for challenge cans, and None for both.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    since_s: _Time | None = None
    until_s: _Time | None = None
    lot: str | None = None
    recipe: str | None = None
    revision: str | None = None
    run_id: str | None = None
    can_id: str | None = None
    verdict: Verdict | None = None
    reason: Reason | None = None
    kind: str | None = None
    challenge: bool | None = False
    with_photos: bool = False
    kept: Kept | None = None
    batch: str | None = None


EVERY_CAN = Search()


def tally_filter(search: Search) -> tuple[str, dict[str, object]]:
    """The condition on ``tallies``, and the values that it names."""
    values = search.model_dump(exclude_none=True)
    terms = [f"tallies.{name} = :{name}" for name in _OF_TALLY if name in values]
    if of_setup := " AND ".join(f"{name} = :{name}" for name in _OF_SETUP if name in values):
        # The plus keeps the planner on the index of slots, which is already in order.
        terms.append(f"+setup IN (SELECT id FROM setups WHERE {of_setup})")  # noqa: S608
    if search.since_s is not None:
        terms.append(f"slot >= {math.floor(search.since_s / SLOT_S)}")
    if search.until_s is not None:
        terms.append(f"slot < {math.ceil(search.until_s / SLOT_S)}")
    if search.verdict is not None:
        terms.append("reason = ''" if search.verdict is Verdict.PASS else "reason != ''")
    if search.kind is not None:
        terms.append("kinds != '[]' AND :kind IN (SELECT value FROM json_each(kinds))")
    return " AND ".join(terms) or "TRUE", values


def newest_ids(
    db: sqlite3.Connection, search: Search, limit: int, before: int | None = None
) -> list[int]:
    """The cans that match: the latest five minutes first, and within those the last inspected."""
    condition, values = tally_filter(search)
    terms, index = [condition], "cans_by_tally"
    if search.since_s is not None:
        terms.append("(first_s >= :since_s OR at_s >= :since_s)")
    if search.until_s is not None:
        terms.append("(last_s < :until_s OR at_s < :until_s)")
    if search.with_photos:
        terms.append(
            """kept != '' AND cans.id >= (SELECT min(can) FROM photos)
               AND EXISTS (SELECT 1 FROM photos WHERE can = cans.id)"""
        )
    if search.can_id is not None:
        index = "cans_by_can_id"
        terms.append(
            """can_id = :can_id AND +tallies.id
               BETWEEN (SELECT min(tally) FROM cans WHERE can_id = :can_id)
               AND (SELECT max(tally) FROM cans WHERE can_id = :can_id)"""
        )
    if before is not None:
        found = db.execute("SELECT at_s FROM cans WHERE id = ?", (before,)).fetchone()
        if found is None:  # the cap has removed it, and with it everything older
            return []
        values |= {"slot": int(found[0] // SLOT_S), "before": before}
        terms.append("slot <= :slot AND (slot < :slot OR cans.id < :before)")
    query = f"""
        SELECT cans.id FROM tallies CROSS JOIN cans INDEXED BY {index} ON tally = tallies.id
        WHERE {" AND ".join(terms)} ORDER BY slot DESC, cans.id DESC LIMIT {limit}
    """  # noqa: S608 - users' text goes in as values
    return [row[0] for row in db.execute(query, values)]
