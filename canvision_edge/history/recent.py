"""The latest cans, in bulk: their scores, and where their defects lie."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from canvision_edge.core import Reason
from canvision_edge.history.database import Folder, HistoryError, check_limit
from canvision_edge.history.search import EVERY_CAN, Search, newest_ids

_MOST_CANS = 100_000
_MOST_BINS = 200


@dataclass(frozen=True, slots=True)
class WhatIf:
    """What another limit would have done to one view's scores. The tuples hold cans' ``id``."""

    cans: int
    rejected_now: int
    rejected_then: int
    newly_rejected: tuple[int, ...]
    newly_passed: tuple[int, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Scores:
    """One view's scores, newest first, where 1 was the limit. A view not judged has none."""

    ids: NDArray[np.int64]
    scores: NDArray[np.float64]

    def histogram(self, bins: int = 40, top: float = 2.0) -> tuple[list[int], list[float]]:
        """The counts, and the edges from 0 to ``top``. The end bins take what lies beyond them."""
        span = (0, _positive(top))
        counts, edges = np.histogram(self.scores.clip(*span), check_limit(bins, _MOST_BINS), span)
        return counts.tolist(), edges.tolist()

    def what_if(self, limit: float) -> WhatIf:
        """Compare a limit with the one at 1."""
        now, then = self.scores > 1, self.scores > _positive(limit)
        return WhatIf(
            len(self.scores),
            int(now.sum()),
            int(then.sum()),
            tuple(self.ids[then & ~now].tolist()),
            tuple(self.ids[now & ~then].tolist()),
        )


@dataclass(frozen=True, slots=True)
class Places:
    """How many defects have their middle in each row and column of a grid laid over the can."""

    defects: int
    counts: list[list[int]]


class Recent(Folder):
    """Reads a bounded number of cans, so its cost does not grow with the history."""

    def scores(self, search: Search = EVERY_CAN, *, cans: int = 5000) -> dict[str, Scores]:
        """Each view's scores on the latest cans that match."""
        found = defaultdict(list)
        for number, findings, _ in self._latest(search, cans):
            for view, finding in json.loads(findings).items():
                if (score := finding.get("score")) is not None:
                    found[view].append((number, score))
        return {
            view: Scores(*map(np.array, zip(*pairs, strict=True))) for view, pairs in found.items()
        }

    def places(
        self, search: Search = EVERY_CAN, *, cans: int = 2000, grid: int = 12
    ) -> dict[str, Places]:
        """Where each view's defects lie on the latest defective cans that match."""
        check_limit(grid, _MOST_BINS)
        defective = search.model_copy(update={"reason": search.reason or Reason.DEFECT})
        found = defaultdict(list)
        for _, text, windows in self._latest(defective, cans):
            findings = json.loads(text)
            for view, (left, top, across, down) in json.loads(windows or "{}").items():
                for defect in findings[view].get("defects", ()):
                    if across and down and search.kind in {None, defect["kind"]}:
                        x, y, width, height = defect["box"]
                        middle = (y + height / 2 - top) / down, (x + width / 2 - left) / across
                        found[view].append(middle)
        return {view: _places(middles, grid) for view, middles in found.items()}

    def _latest(self, search: Search, cans: int) -> list[tuple[int, str, str | None]]:
        with self.verdicts.reading() as db:
            return db.execute(
                """SELECT cans.id, findings, windows FROM json_each(?) AS wanted
                   CROSS JOIN cans ON cans.id = wanted.value ORDER BY wanted.key""",
                (json.dumps(newest_ids(db, search, check_limit(cans, _MOST_CANS))),),
            ).fetchall()


def _places(middles: list[tuple[float, float]], grid: int) -> Places:
    counts, _ = np.histogramdd(np.clip(middles, 0, 1), grid, [(0, 1), (0, 1)])
    return Places(len(middles), counts.astype(int).tolist())


def _positive(score: float) -> float:
    if not 0 < score < math.inf:
        raise HistoryError(f"{score} cannot be a limit on scores. Give a number above 0.")
    return score
