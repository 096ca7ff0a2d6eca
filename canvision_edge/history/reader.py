"""Everything that can be asked of a history."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from canvision_edge.history import spreadsheet
from canvision_edge.history.database import HistoryError, check_empty
from canvision_edge.history.labels import Labels
from canvision_edge.history.periods import Calendar
from canvision_edge.history.recent import Recent
from canvision_edge.history.search import EVERY_CAN, Search
from canvision_edge.history.totals import Sums

_CSV_PAGE = 500


class History(Labels, Sums, Recent):
    """Reads a folder, and keeps its labels and audit log.

    Each call opens and closes its own connection, so any thread or process may make it while the
    writer runs. Calls wait for the disk, and raise ``HistoryError`` if it fails.
    """

    def csv(self, search: Search = EVERY_CAN) -> Iterator[str]:
        """The cans that match, newest first, in pieces. A slow download holds no lock."""
        calendar = Calendar(self.config)
        page = self.search(search, limit=_CSV_PAGE)
        yield "\ufeff" + spreadsheet.lines([spreadsheet.HEADER])  # the mark tells Excel it is UTF-8
        while True:
            yield spreadsheet.lines(spreadsheet.row(can, calendar) for can in page.cans)
            if page.next is None:
                return
            page = self.search(search, limit=_CSV_PAGE, before=page.next)

    def snapshot(self, folder: Path, *, verdicts: bool = True) -> tuple[Path, ...]:
        """Copy each file, as it is at one moment, to a new folder, which is then a history too.

        Without ``verdicts``, it holds only the labels, the audit log and the challenges.
        """
        check_empty(folder)
        copies = []
        for database in (self.verdicts, self.records) if verdicts else (self.records,):
            copy = folder / database.path.name
            draft = folder / f".{copy.name}"
            try:
                with database.explained(), closing(database.open(create=False)) as db:
                    folder.mkdir(parents=True, exist_ok=True)
                    with closing(sqlite3.connect(draft)) as target:
                        db.backup(target)
                    copies.append(draft.replace(copy))
            except HistoryError as error:
                for file in (draft, *copies):
                    with suppress(OSError):
                        file.unlink()
                raise HistoryError(f"Cannot copy the history to {folder}. {error}") from error
        return tuple(copies)
