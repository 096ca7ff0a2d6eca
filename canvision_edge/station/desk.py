"""All that a station with a data folder does beside judging cans, and what its page may ask."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from canvision_edge.devices.live import LiveCamera
from canvision_edge.history import Entry, History, Status, Writer
from canvision_edge.station.alarms import Vitals
from canvision_edge.station.can import CanInFlight
from canvision_edge.station.challenge import Challenge
from canvision_edge.station.config import DeskConfig
from canvision_edge.station.folder import HISTORY, claim
from canvision_edge.station.keeper import Keeper
from canvision_edge.station.loader import Loader
from canvision_edge.station.loop import Station
from canvision_edge.station.recipes import Recipes
from canvision_edge.station.recorder import Recorder
from canvision_edge.station.rig import Rig
from canvision_edge.station.tally import Figures
from canvision_edge.station.watches import Watches
from canvision_edge.vision.arrays import Image
from canvision_edge.wire import Alarm, CanVerdict, Counts, Heartbeat
from canvision_edge.wire.messages import clock_ms

_TEND_S = 0.5
_LOOP_SILENCE_MS = 2000


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A station at one moment.

    Attributes:
        heartbeat: The last, or None if the loop that publishes verdicts is not turning.
        switching: Whether a recipe is being loaded.
        counts: Of this run.
        figures: Of the latest cans.
        history: The writer's status.
        unrecorded: Cans that never reached the writer.
        challenge: The check under way.
        temperature_c: None if there is no sensor.
        drift_learning: Whether the drift watches are still learning what is normal.
    """

    heartbeat: Heartbeat | None
    switching: bool
    counts: Counts
    figures: Figures
    history: Status
    unrecorded: int
    challenge: Challenge | None
    temperature_c: float | None
    drift_learning: bool


class Desk:
    """Made by ``open_desk``. None of its work is done on the verdicts' threads.

    Attributes:
        keeper: Changes the recipe and the lot, and runs challenge checks.
        writer: The history's.
    """

    def __init__(
        self, station: Station, keeper: Keeper, writer: Writer, data: Path, config: DeskConfig
    ) -> None:
        self._station, self.keeper, self.writer = station, keeper, writer
        self._watches = Watches(data)
        self._vitals = Vitals(config.alarms)
        self._recorder = Recorder(writer, self._watches, station.log)
        self._closed = threading.Event()
        station.on_verdict = self._on_verdict
        station.reporter.responder.obey = keeper.obey
        self._recorder.start()
        threading.Thread(target=self._tend, name="alarms", daemon=True).start()

    def close(self) -> None:
        """Hand the last cans to the history."""
        self._closed.set()
        self._recorder.close()

    def snapshot(self) -> Snapshot:
        """The station now."""
        reporter = self._station.reporter
        is_turning = clock_ms() - clock_ms(reporter.next_heartbeat_ns) < _LOOP_SILENCE_MS
        return Snapshot(
            reporter.heartbeat if is_turning else None,
            self._station.orders.switching,
            reporter.counts(),
            self._recorder.tally.figures(),
            self.writer.status,
            self._recorder.lost,
            self.keeper.challenge,
            self._vitals.temperature_c,
            self._watches.is_learning,
        )

    def snapshot_in_lull(self) -> Snapshot:
        """The same, timed so that what the page then does is done between two cans."""
        self._recorder.wait_for_lull()
        return self.snapshot()

    def latest(self, after: int, *, rejected: bool) -> Entry | None:
        """The last can or the last reject, with its pictures, if its ``seq`` is above ``after``."""
        entry = self._recorder.latest_reject if rejected else self._recorder.latest
        return entry if entry and entry.seq > after else None

    def peek(self, view: str) -> Image | None:
        """What a live camera sees now. Of any other, the last can's picture."""
        known = self._station.orders.setup.views.get(view)
        if known and isinstance(known.camera, LiveCamera):
            return known.camera.peek()
        views = latest.views if (latest := self._recorder.latest) else ()
        return next((each.image for each in views if each.name == view), None)

    def accept_drift(self, by: str) -> None:
        """Take the pictures of the next cans for normal."""
        orders = self._station.orders
        warnings = [alarm.kind for alarm in orders.alarms if alarm.kind.startswith("drift")]
        self.keeper.audit(by, "accept drift", recipe=orders.setup.recipe, warnings=warnings)
        self._watches.reset()

    def _on_verdict(self, can: CanInFlight, verdict: CanVerdict) -> None:
        self.keeper.judged(verdict)
        self._recorder.add(can, verdict)

    def _tend(self) -> None:
        orders, log = self._station.orders, self._station.log
        while not self._closed.is_set():
            alarms = [*self._vitals.alarms(self._recorder.tally.figures().in_a_row)]
            if troubles := [*filter(None, (self.keeper.disk_trouble, self.writer.status.alarm))]:
                alarms.append(Alarm(kind="disk", detail=" ".join(troubles)))
            with suppress(RuntimeError):  # the keeper has just been closed
                self.keeper.retry()
            alarms += self._watches.tend(orders.setup)
            before, now = ({(a.kind, a.view): a for a in each} for each in (orders.alarms, alarms))
            for key in now.keys() - before.keys():
                log.warning("alarm", **now[key].model_dump())
            for kind, view in before.keys() - now.keys():
                log.info("alarm over", kind=kind, view=view)
            orders.alarms = tuple(alarms)
            self._closed.wait(_TEND_S)


@contextmanager
def open_desk(station: Station, data: Path, config: DeskConfig, rig: Rig | None) -> Iterator[Desk]:
    """Attach history, recipes and alarms to a station that has not begun to run.

    Raises:
        InUseError: Another station has the folder. No trouble with the disk raises.
    """
    with ExitStack() as stack:
        stack.enter_context(claim(data))
        writer = stack.enter_context(Writer(data / HISTORY, config.history, station.log))
        cameras = {name: view.camera for name, view in station.orders.setup.views.items()}
        loader = Loader(Recipes(data), cameras, rig)
        history = History(data / HISTORY, config.history)
        keeper = Keeper(data, station.orders, loader, history, station.log)
        stack.enter_context(closing(keeper))
        yield stack.enter_context(closing(Desk(station, keeper, writer, data, config)))
