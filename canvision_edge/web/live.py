"""The station as it is now. However many browsers ask, it answers them together."""

import threading
import time
from collections import deque
from dataclasses import dataclass

from werkzeug.exceptions import NotFound

from canvision_edge.history import Entry
from canvision_edge.station.desk import Snapshot
from canvision_edge.web import pictures
from canvision_edge.web.link import Remote, SilentError
from canvision_edge.wire import Heartbeat

_CANS_S, _PEEK_S = 0.5, 0.2  # how long each is served again
_KEPT_CANS = 16


@dataclass(frozen=True, slots=True)
class Shown:
    """A can for the screen: its facts, and its views' JPEGs."""

    seq: int
    facts: dict[str, object]
    jpegs: dict[str, bytes]


class Live:
    """Any thread may call it."""

    def __init__(self, station: Remote) -> None:
        self._station = station
        self._snapshot: tuple[float, Snapshot] | None = None
        self._asking, self._lock = threading.Lock(), threading.Lock()
        self._latest: dict[bool, Shown] = {}  # by whether it must be a reject
        self._cans_s = 0.0
        self._recent: deque[Shown] = deque(maxlen=_KEPT_CANS)
        self._peeks: dict[str, tuple[float, bytes, float]] = {}

    def snapshot(self) -> Snapshot:
        """The station's, just after a verdict. Requests that wait together share one."""
        asked_s = time.monotonic()
        with self._asking:
            if self._snapshot is None or self._snapshot[0] < asked_s:
                snapshot = self._station("snapshot_in_lull")
                self._snapshot = time.monotonic(), snapshot
            return self._snapshot[1]

    def heartbeat(self) -> Heartbeat:
        """The station's last."""
        now: Snapshot = self._station("snapshot")
        if now.heartbeat is None:
            raise SilentError
        return now.heartbeat

    def latest(self) -> tuple[Shown | None, Shown | None]:
        """The latest can, and the latest reject."""
        with self._lock:
            if time.monotonic() - self._cans_s > _CANS_S:
                for rejected in (True, False):
                    after = shown.seq if (shown := self._latest.get(rejected)) else 0
                    if entry := self._station("latest", after, rejected=rejected):
                        self._latest[rejected] = self._find(entry.seq) or _show(entry)
                        self._recent.append(self._latest[rejected])
                self._cans_s = time.monotonic()
            return self._latest.get(False), self._latest.get(True)

    def picture(self, seq: int, view: str) -> bytes:
        """A view of a can that ``latest`` has given lately."""
        if (shown := self._find(seq)) is None or view not in shown.jpegs:
            raise NotFound("That picture is no longer on show. Look for the can in History.")
        return shown.jpegs[view]

    def peek(self, view: str) -> tuple[bytes, float]:
        """What a camera sees, and how sharp that is."""
        with self._lock:
            if view not in self._peeks or time.monotonic() - self._peeks[view][0] > _PEEK_S:
                if (image := self._station("peek", view)) is None:
                    raise NotFound("This view has no picture yet. Check its camera.")
                seen = pictures.encode(image), pictures.sharpness(image)
                self._peeks[view] = (time.monotonic(), *seen)
            return self._peeks[view][1:]

    def _find(self, seq: int) -> Shown | None:
        kept = (*self._latest.values(), *self._recent)
        return next((shown for shown in kept if shown.seq == seq), None)


def _show(entry: Entry) -> Shown:
    names = ("run_id", "seq", "can_id", "at_s", "reason", "score", "challenge")
    facts = {name: getattr(entry, name) for name in names}
    facts["views"] = [
        {
            "name": view.name,
            "finding": view.finding,
            "size": None if view.image is None else view.image.shape[1::-1],
        }
        for view in entry.views
    ]
    jpegs = {
        view.name: pictures.encode(view.image, view.scores, view.window)
        for view in entry.views
        if view.image is not None
    }
    return Shown(entry.seq, facts, jpegs)
