"""What happens to a can after its verdict has gone out, on a thread of its own."""

import queue
import threading
import time

from canvision_edge.core import Finding
from canvision_edge.history import Entry, ViewEntry, Writer
from canvision_edge.service.log import Log
from canvision_edge.station.can import CanInFlight
from canvision_edge.station.tally import Tally
from canvision_edge.station.watches import Watches
from canvision_edge.wire import CanVerdict, ViewVerdict

_WITH_PHOTOS = 16  # further behind than this, a can waits without its pictures
_MOST_WAITING = 10_000
_CLOSE_S = 3
_BUSY_S = 0.1  # on a line whose cans are closer than this, other work waits for a lull


class Recorder(threading.Thread):
    """Gives each can to the history, the tally and the drift watches.

    Attributes:
        tally: Of production.
        latest: The last can, with its pictures.
        latest_reject: The same for the last reject.
        lost: Cans for which there was no room.
    """

    def __init__(self, writer: Writer, watches: Watches, log: Log) -> None:
        super().__init__(name="recorder", daemon=True)
        self._writer, self._watches, self._log = writer, watches, log
        self._cans: queue.SimpleQueue[tuple[CanInFlight, CanVerdict] | None] = queue.SimpleQueue()
        self._recorded = threading.Condition()
        self._recorded_s = 0.0
        self.tally = Tally()
        self.latest: Entry | None = None
        self.latest_reject: Entry | None = None
        self.lost = 0

    def add(self, can: CanInFlight, verdict: CanVerdict) -> None:
        """Queue a can. It never waits."""
        if (waiting := self._cans.qsize()) >= _MOST_WAITING:
            self.lost += 1
        elif waiting >= _WITH_PHOTOS:
            self._cans.put((CanInFlight(can.arrival, can.deadline_ns, can.stamp), verdict))
        else:
            self._cans.put((can, verdict))

    def wait_for_lull(self) -> None:
        """On a fast line, return just after a can, when the next is furthest off."""
        with self._recorded:
            self._recorded.wait(self._recorded_s + _BUSY_S - time.monotonic())

    def close(self) -> None:
        """Finish the cans that wait."""
        self._cans.put(None)
        self.join(_CLOSE_S)

    def run(self) -> None:
        """Record until closed."""
        while waiting := self._cans.get():
            try:
                self._record(*waiting)
            except Exception:  # noqa: BLE001 - it is logged, and the thread goes on
                self.lost += 1
                self._log.exception("a can was not recorded")
            with self._recorded:
                self._recorded_s = time.monotonic()
                self._recorded.notify_all()

    def _record(self, can: CanInFlight, verdict: CanVerdict) -> None:
        self.latest = entry = Entry(
            station=verdict.station,
            run_id=verdict.run_id,
            seq=verdict.seq,
            can_id=verdict.can_id,
            reason=verdict.reason,
            score=verdict.score,
            latency_ms=verdict.latency_ms,
            views=tuple(_view_entry(can, view) for view in verdict.views),
            lot=verdict.lot,
            recipe=can.stamp.setup.recipe,
            revision=str(verdict.revision),
            challenge=verdict.challenge is not None,
            at_s=time.time() - (time.monotonic_ns() - can.arrival.at_ns) / 1e9,
        )
        self._writer.record(entry)
        if verdict.reason:
            self.latest_reject = entry
        if not verdict.challenge:
            self.tally.add(verdict)
            if not (can.stamp.holds or self._writer.status.to_keep):  # or it may be another product
                self._watches.observe(can)


def _view_entry(can: CanInFlight, view: ViewVerdict) -> ViewEntry:
    examination = can.examinations.get(view.name) if view.score is not None else None
    return ViewEntry(
        name=view.name,
        model=can.stamp.setup.views[view.name].model_id,
        finding=Finding(view.reason, view.score, view.defects, view.detail),
        image=can.frames.get(view.name),
        scores=examination.scores if examination else None,
        window=examination.window if examination else None,
    )
