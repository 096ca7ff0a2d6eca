"""Teaches from the history's photos, by running ``canvision-edge teach`` at the lowest priority."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from canvision_edge.core import CanvisionError
from canvision_edge.core.files import write_atomically
from canvision_edge.devices.calibration import CONDITIONS_FILE, Calibration, load
from canvision_edge.history import History, Search
from canvision_edge.station.recipes import Plan, Recipe, Recipes, ViewPlan

MOST_CANS = 500
_LOWEST_PRIORITY = 19
_TICK_S = 0.2


@dataclass(frozen=True, slots=True)
class Taught:
    """A plan with new models, and what teaching reported, as lines of text."""

    plan: Plan
    report: list[str]


class Lessons:
    """Makes candidate plans. It changes no recipe.

    Args:
        recipes: Keeps the new models.
        history: Has the photos.
        tick: Is told what is being done, several times a second. It raises to cancel.
    """

    def __init__(self, recipes: Recipes, history: History, tick: Callable[[str], None]) -> None:
        self._recipes, self._history, self._tick = recipes, history, tick

    def correct(self, recipe: Recipe) -> Taught:
        """Refit each view that has labelled cans."""
        views, report = dict(recipe.plan.views), []
        with self._scratch() as scratch:
            counts = self._history.export_labels(Path(scratch), recipe=recipe.name)
            if not counts.keys() & views.keys():
                raise CanvisionError("No can of this recipe is labelled. Label one in History.")
            for view in sorted(counts.keys() & views.keys()):
                model, lines = self._teach("correct", Path(scratch, view), views[view])
                if self._recipes.model(model).id != self._recipes.model(views[view].model).id:
                    views[view] = ViewPlan(model=model, rules=views[view].rules)
                report += lines
        if views == recipe.plan.views:
            raise CanvisionError(f"Teaching changed no model. {' '.join(report)}")
        return Taught(Plan(views=views, calibration=recipe.plan.calibration), report)

    def product(self, base: Recipe, batch: str) -> Taught:
        """New models from the cans kept as ``batch``, with the encoders of ``base``."""
        cans = self._history.search(Search(batch=batch, with_photos=True), limit=MOST_CANS).cans
        if not cans:
            raise CanvisionError("The cans' photos were not stored. Free some space on the disk.")
        kept = base.plan.calibration
        calibration = load(self._recipes.file(kept), Calibration).views if kept else {}
        views, report = {}, []
        with self._scratch() as scratch:
            for view, plan in base.plan.views.items():
                photos = Path(scratch, view)
                for can in cans:
                    jpeg = self._history.photo(can.id, view).jpeg
                    write_atomically(photos / "good" / f"can{can.id:08}.jpg", jpeg)
                if view in calibration:
                    calibration[view].conditions(view).save(photos / CONDITIONS_FILE)
                model, lines = self._teach("product", photos, plan)
                views[view] = ViewPlan(model=model)
                report += lines
        return Taught(Plan(views=views, calibration=kept), report)

    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="canvision-teach-")

    def _teach(self, what: str, photos: Path, base: ViewPlan) -> tuple[str, list[str]]:
        out = photos.with_name(f"{photos.name}.cvmodel")
        command = [sys.executable, "-m", "canvision_edge", "teach", what, str(photos), "--json"]
        command += ["--from", str(self._recipes.file(base.model)), "--out", str(out)]
        said = errors = ""
        with subprocess.Popen(  # noqa: S603
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, errors="replace"
        ) as child:
            try:
                with suppress(OSError, AttributeError):  # it has ended, or this is Windows
                    os.setpriority(os.PRIO_PROCESS, child.pid, _LOWEST_PRIORITY)
                while child.returncode is None:
                    self._tick(f"Teaching {photos.name}")
                    with suppress(subprocess.TimeoutExpired):
                        said, errors = child.communicate(timeout=_TICK_S)
            finally:
                child.kill()
        if child.returncode:
            cause = errors.rpartition("Error: ")[2].strip() or "It was stopped, perhaps for memory."
            raise CanvisionError(f"Cannot teach {photos.name}. {cause}".replace(f"{photos}/", ""))
        lines = [
            f"{photos.name}, {title.lower()}: {line}".replace(f"{photos}/", "")
            for title, section in json.loads(said)["report"].items()
            for line in section
        ]
        return self._recipes.keep(out), lines
