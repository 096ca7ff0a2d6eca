"""A drift watch for each view of the recipe in use, with its baseline kept on disk."""

from contextlib import suppress
from pathlib import Path

from canvision_edge.core import CanvisionError
from canvision_edge.core.files import write_atomically
from canvision_edge.station.can import CanInFlight
from canvision_edge.station.drift import DriftWatch
from canvision_edge.station.scorers import ModelScorer
from canvision_edge.station.setup import Setup
from canvision_edge.wire import Alarm


class Watches:
    """One thread feeds them, and another, which may wait for the disk, tends them."""

    def __init__(self, data: Path) -> None:
        self._folder = data / "drift"
        self._current: tuple[Setup | None, dict[str, DriftWatch]] = (None, {})
        self._baselines: dict[Path, str] = {}
        self._is_reset = False

    def observe(self, can: CanInFlight) -> None:
        """Take a can of production."""
        setup, watches = self._current
        if can.stamp.setup is setup:
            for name, watch in watches.items():
                if examination := can.examinations.get(name):
                    watch.observe(examination)

    def reset(self) -> None:
        """Learn anew what is normal, from the next cans."""
        self._is_reset = True

    @property
    def is_learning(self) -> bool:
        """Whether any view has yet to see enough good cans."""
        return any(watch.baseline is None for watch in self._current[1].values())

    def tend(self, setup: Setup) -> list[Alarm]:
        """Follow the recipe in use, store new baselines, and return the warnings."""
        if self._is_reset:
            for name in setup.views:
                self._store(self._path(setup, name), "")
        if setup is not self._current[0] or self._is_reset:
            self._is_reset = False
            self._current = (
                setup,
                {
                    name: DriftWatch(scorer.inspector.model, scorer.rules, self._load(setup, name))
                    for name, view in setup.views.items()
                    if isinstance(scorer := view.scorer, ModelScorer)
                },
            )
        alarms = []
        for name, watch in self._current[1].items():
            if baseline := watch.baseline:
                self._store(self._path(setup, name), baseline)
            alarms += [
                Alarm(kind=f"drift_{each.kind}", view=name, detail=f"{each.cause} {each.remedy}")
                for each in watch.warnings
            ]
        return alarms

    def _path(self, setup: Setup, view: str) -> Path:
        return self._folder / f"{setup.number:03}-{view}.json"

    def _load(self, setup: Setup, view: str) -> str | None:
        path = self._path(setup, view)
        if path not in self._baselines:
            with suppress(OSError, ValueError):
                self._baselines[path] = path.read_text(encoding="utf-8")
        return self._baselines.get(path) or None

    def _store(self, path: Path, baseline: str) -> None:
        if self._baselines.get(path) != baseline:
            self._baselines[path] = baseline
            with suppress(CanvisionError):  # the history raises the alarm for the disk
                write_atomically(path, baseline.encode())
