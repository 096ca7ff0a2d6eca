"""Carries out changes of recipe and lot, and challenge checks, and remembers them.

Its methods return at once. Whatever needs the disk is done on its own thread, in order.
"""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from canvision_edge.core import CanvisionError
from canvision_edge.core.rules import ViewRules
from canvision_edge.history import History
from canvision_edge.service.log import Log
from canvision_edge.station.challenge import Challenge
from canvision_edge.station.folder import MEMORY, Memory
from canvision_edge.station.loader import Loader
from canvision_edge.station.orders import CHALLENGE_HOLD, RECIPE_HOLD, Orders
from canvision_edge.station.recipes import RecipeError, Recipes, number_in
from canvision_edge.station.setup import DEFAULT_NUMBER, DEFAULT_RECIPE, Setup, View
from canvision_edge.wire import CanVerdict
from canvision_edge.wire.messages import Order, RecipeRequest, Refusal

Sources = Mapping[str, tuple[Path, ViewRules]]
"""Each view's model and rules, as the configuration gives them."""

CONFIGURATION = "configuration"
_MOST_WAITING = 16
_CALIBRATING = "The cameras are being set for another recipe."


@dataclass(frozen=True, slots=True)
class _Unstored:
    """The configuration's views, which the disk refused. They stand in for revision ``over``."""

    setup: Setup
    over: int
    why: str


class Keeper:
    """The only one that changes a station's orders.

    Attributes:
        challenge: The one under way.
    """

    def __init__(
        self, data: Path, orders: Orders, loader: Loader, history: History, log: Log
    ) -> None:
        self._data, self._orders, self._loader = data, orders, loader
        self._recipes, self._history, self._log = Recipes(data), history, log
        self._thread = ThreadPoolExecutor(1, "keeper")
        self._lock = threading.Lock()
        self._waiting = self._switches = 0
        self._unstored: _Unstored | None = None
        self._calibration: Path | None = None  # the configuration's, as it was at the start
        self.challenge: Challenge | None = None
        self._trouble: str | None = None
        self._unrecorded = 0
        memory = Memory.load(data)
        self._remembered = memory if os.path.exists(data / MEMORY) else None  # noqa: PTH110
        self._wanted = memory.recipe
        orders.set_lot(memory.lot)
        orders.hold(CHALLENGE_HOLD, memory.challenge_hold)
        orders.next_known = lambda: check.next_known() if (check := self.challenge) else None

    @property
    def disk_trouble(self) -> str | None:
        """What could not be stored, and why."""
        return self._trouble or (unstored.why if (unstored := self._unstored) else None)

    def retry(self) -> None:
        """If the disk has refused a change, try again."""
        if self._trouble and not self._waiting:
            self._submit(self._catch_up)

    def close(self) -> None:
        """Finish storing what has been asked."""
        self.end_challenge()
        self._thread.shutdown()

    def start(self, sources: Sources, calibration: Path | None) -> None:
        """Adopt the views that the station was made with. Call it before the station runs."""
        self._calibration = calibration
        self.adopt(sources, list(self._orders.setup.views.values()))

    def adopt(self, sources: Sources, views: Sequence[View]) -> None:
        """Make the configuration the default recipe, and load the recipe in use. It waits."""
        self._submit(self._adopt, sources, views).result()

    def obey(self, order: Order) -> Refusal | None:
        """Take an order from the request channel."""
        if self._waiting >= _MOST_WAITING:
            return Refusal.BUSY
        if not isinstance(order, RecipeRequest):
            self.set_lot(order.lot, order.by)
            return None
        recipe = str(number_in(order.recipe) or order.recipe)
        if not (self._switches and recipe == self._wanted):
            self.switch(recipe, order.by)
        return None

    def switch(self, recipe: str, by: str) -> None:
        """Load a recipe's latest revision. Until then, cans are judged by the one in use."""
        with self._lock:
            self._wanted = recipe
            self._switches += 1
            self._orders.set_switching(switching=True)
        self._submit(self._switch, recipe, by)

    def refresh(self, name: str, number: int, by: str) -> None:
        """Load a recipe's latest revision, if it is the recipe that was last asked for."""
        if self._wanted in {name, str(number)}:
            self.switch(self._wanted, by)

    def set_lot(self, lot: str, by: str) -> None:
        """Name the lot from the next can on."""
        if lot != (before := self._orders.lot):
            self._orders.set_lot(lot)
            self._submit(self._record, by, "set lot", {"lot": lot, "before": before})

    def start_challenge(self, bad: int, good: int, by: str) -> None:
        """Take the next cans for known bad ones, and those after them for known good ones."""
        if self._orders.holds:
            raise CanvisionError("The station is not ready. Put that right before a check.")
        if self.challenge:
            raise CanvisionError("A challenge check is under way. Finish it or cancel it.")
        self.challenge = Challenge(bad, good, by)

    def judged(self, can: CanVerdict) -> None:
        """Count a verdict, on the loop's thread, so that no can passes after a known bad one."""
        if not can.challenge:
            return
        if can.challenge == "bad" and can.reason is None:
            self._orders.hold(
                CHALLENGE_HOLD,
                f"The known bad can {can.can_id} passed a challenge check. Take it off the line, "
                "find the cause, and acknowledge this.",
            )
            self._submit(self._remember)
        if check := self.challenge:
            check.add(can.challenge, can)
            if check.is_complete:
                self.end_challenge()

    def end_challenge(self) -> None:
        """Record the check under way. One that is not complete has not passed."""
        with self._lock:
            check, self.challenge = self.challenge, None
        if check:
            self._submit(self._store_challenge, check, self._orders.setup.recipe, self._orders.lot)

    def acknowledge(self, by: str) -> None:
        """End the hold of a failed challenge check."""
        if not (why := self._orders.holds.get(CHALLENGE_HOLD)):
            raise CanvisionError("There is nothing to acknowledge.")
        self.end_challenge()
        self._orders.hold(CHALLENGE_HOLD, None)
        self._submit(self._store_acknowledgement, by, why)

    def audit(self, by: str, action: str, **detail: Any) -> None:  # noqa: ANN401
        """Add a line to the audit log."""
        self._submit(self._record, by, action, detail)

    def _submit(self, work: Callable[..., None], *arguments: object) -> Future[None]:
        def run() -> None:
            try:
                work(*arguments)
            except Exception:  # noqa: BLE001 - it is logged, and the thread goes on
                self._log.exception("a change failed")
            finally:
                with self._lock:
                    self._waiting -= 1

        with self._lock:
            self._waiting += 1
        return self._thread.submit(run)

    def _adopt(self, sources: Sources, views: Sequence[View]) -> None:
        self._unstored = None
        try:
            self._remember()
            self._store_default(sources)
        except CanvisionError as error:
            # A damaged default recipe may have been stricter than the file, which cannot stand in.
            with suppress(RecipeError):
                why = f"The station's file is in use, but is not stored as a recipe. {error}"
                self._unstored = _Unstored(Setup.of(views), self._default_revision(), why)
        finally:
            self._load(self._wanted)

    def _default_revision(self) -> int:
        recipes = self._recipes
        return recipes.find(str(DEFAULT_NUMBER)).revision if recipes.has(DEFAULT_NUMBER) else 0

    def _store_default(self, sources: Sources) -> None:
        """For each view, whichever changed it last holds: the configuration, or the page."""
        plan = self._recipes.plan(sources, self._calibration)
        self._calibration = self._recipes.file(plan.calibration) if plan.calibration else None
        if not self._recipes.has(DEFAULT_NUMBER):
            self._recipes.add(
                DEFAULT_RECIPE, DEFAULT_NUMBER, plan, by=CONFIGURATION, configured=plan
            )
            return
        recipe = self._recipes.find(str(DEFAULT_NUMBER))
        if recipe.configured != plan:
            old, new = recipe.plan, recipe.following(plan)
            changes = [f"view {n}" for n, view in new.views.items() if view != old.views.get(n)]
            changes += ["calibration"] * (new.calibration != old.calibration)
            note = f"From the station's file: {', '.join(changes) or 'no difference'}"
            recipe = self._recipes.revise(recipe, new, by=CONFIGURATION, note=note, configured=plan)
            detail = {"recipe": recipe.name, "revision": recipe.revision, "changes": changes}
            self._store(partial(self._history.audit, CONFIGURATION, "change recipe", detail))

    def _switch(self, recipe: str, by: str) -> None:
        orders = self._orders
        before, held = orders.setup, orders.holds.get(RECIPE_HOLD)
        try:
            self._remember()  # first, so that a kill meanwhile does not bring the old recipe back
            failure = self._load(recipe)
            if failure and failure != held:  # a PLC asks again every second
                self._record(by, "switch failed", {"recipe": recipe, "cause": failure})
            elif not failure and (held or orders.setup.number != before.number):
                detail = {"recipe": orders.setup.recipe, "before": before.recipe}
                self._record(by, "switch recipe", detail)
        finally:
            with self._lock:
                self._switches -= 1
                orders.set_switching(switching=self._switches > 0)

    def _load(self, name: str) -> str | None:
        """Put a recipe to use, or hold the station and say why."""
        orders, failure = self._orders, None
        try:
            if self._unstored and self._unstored.over != self._default_revision():
                self._unstored = None
            if self._unstored and name in {DEFAULT_RECIPE, str(DEFAULT_NUMBER)}:
                orders.hold(RECIPE_HOLD, _CALIBRATING)
                self._loader.calibrate(self._calibration)
                orders.use(self._unstored.setup)
            else:
                recipe = self._recipes.find(name)
                if self._loader.disturbs(recipe):
                    orders.hold(RECIPE_HOLD, _CALIBRATING)
                orders.use(self._loader.load(recipe))
        except Exception as error:  # noqa: BLE001 - whatever fails, no can may pass
            cause = str(error) if isinstance(error, CanvisionError) else repr(error)
            failure = f'Cannot switch to recipe "{name}". {cause}'
        orders.hold(RECIPE_HOLD, failure)
        return failure

    def _store_challenge(self, check: Challenge, recipe: str, lot: str) -> None:
        cans = [result.facts() for result in check.results]
        detail = {"bad": check.bad, "good": check.good, "cans": cans}
        self._log.info("challenge check", by=check.by, passed=check.passed)
        add = partial(self._history.add_challenge, by=check.by, passed=check.passed)
        self._store(partial(add, recipe=recipe, lot=lot, detail=detail))

    def _store_acknowledgement(self, by: str, why: str) -> None:
        with suppress(CanvisionError):
            for last in self._history.challenges(limit=1):
                if not (last.passed or last.acknowledged_by):
                    self._history.acknowledge_challenge(last.id, by=by)
        self._record(by, "release station", {"hold": why})

    def _record(self, by: str, action: str, detail: dict[str, Any]) -> None:
        """A disk that refuses does not stop a change. The log has it too."""
        self._log.info(action, by=by, **detail)
        self._remember()
        self._store(partial(self._history.audit, by, action, detail))

    def _remember(self) -> None:
        hold = self._orders.holds.get(CHALLENGE_HOLD)
        memory = Memory(recipe=self._wanted, lot=self._orders.lot, challenge_hold=hold)
        if memory != self._remembered:
            self._remembered = None
            try:
                memory.save(self._data)
                self._remembered = memory
            except CanvisionError as error:
                self._trouble = f"A restart would forget the recipe, the lot or a hold. {error}"

    def _catch_up(self) -> None:
        self._remember()
        with suppress(CanvisionError):
            if self._unrecorded:
                self._history.audit("station", "audit lines lost", {"lines": self._unrecorded})
                self._unrecorded = 0
            if self._remembered:
                self._trouble = None

    def _store(self, write: Callable[[], object]) -> None:
        try:
            write()
        except CanvisionError as error:
            self._unrecorded += 1
            if self._remembered:  # or there is worse to tell
                self._trouble = f"A change is missing from the audit log. {error}"
