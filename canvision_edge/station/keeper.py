"""Carries out changes of recipe and lot, and challenge checks, and remembers them.

Its methods return at once. Whatever needs the disk is done on its own thread, in order.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from canvision_edge.core import CanvisionError
from canvision_edge.core.rules import ViewRules
from canvision_edge.history import History
from canvision_edge.service.log import Log
from canvision_edge.station.challenge import Challenge
from canvision_edge.station.folder import Memory
from canvision_edge.station.loader import Loader
from canvision_edge.station.orders import CHALLENGE_HOLD, RECIPE_HOLD, Orders
from canvision_edge.station.recipes import Recipes
from canvision_edge.station.setup import DEFAULT_NUMBER, DEFAULT_RECIPE, Setup, View
from canvision_edge.wire import CanVerdict
from canvision_edge.wire.messages import Order, RecipeRequest, Refusal

Sources = Mapping[str, tuple[Path, ViewRules]]
"""Each view's model and rules, as the configuration gives them."""

CONFIGURATION = "configuration"
_MOST_WAITING = 16
_CALIBRATING = "The cameras are being set for another recipe."


class Keeper:
    """The only one that changes a station's orders.

    Attributes:
        challenge: The one under way.
        disk_trouble: Why the last change could not be stored.
    """

    def __init__(
        self, data: Path, orders: Orders, loader: Loader, history: History, log: Log
    ) -> None:
        self._data, self._orders, self._loader = data, orders, loader
        self._recipes, self._history, self._log = Recipes(data), history, log
        self._thread = ThreadPoolExecutor(1, "keeper")
        self._lock = threading.Lock()
        self._waiting = self._switches = 0
        self._unstored: Setup | None = None  # the configuration's views, if the disk refused them
        self._calibration: Path | None = None  # the configuration's, as it was at the start
        self.challenge: Challenge | None = None
        self.disk_trouble: str | None = None
        memory = Memory.load(data)
        self._wanted = memory.recipe
        orders.set_lot(memory.lot)
        orders.hold(CHALLENGE_HOLD, memory.challenge_hold)
        orders.next_known = lambda: check.next_known() if (check := self.challenge) else None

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
        elif not (self._switches and order.recipe == self._wanted):
            self.switch(order.recipe, order.by)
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
            self._store_default(sources)
        except CanvisionError as error:
            self._complain(error)
            self._unstored = Setup.of(views)
        self._load(self._wanted)

    def _store_default(self, sources: Sources) -> None:
        """Whichever changed last holds: the configuration, or the page."""
        plan = self._recipes.plan(sources, self._calibration)
        self._calibration = self._recipes.file(plan.calibration) if plan.calibration else None
        if not self._recipes.has(DEFAULT_NUMBER):
            self._recipes.add(DEFAULT_RECIPE, DEFAULT_NUMBER, plan, by=CONFIGURATION)
            return
        recipe = self._recipes.find(str(DEFAULT_NUMBER))
        if [r.plan for r in recipe.revisions if r.by == CONFIGURATION][-1:] != [plan]:
            recipe = self._recipes.revise(recipe, plan, by=CONFIGURATION)
            detail = {"recipe": recipe.name, "revision": recipe.revision}
            self._store(partial(self._history.audit, CONFIGURATION, "change recipe", detail))

    def _switch(self, recipe: str, by: str) -> None:
        orders = self._orders
        before, held = orders.setup, orders.holds.get(RECIPE_HOLD)
        try:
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
            if self._unstored and name in {DEFAULT_RECIPE, str(DEFAULT_NUMBER)}:
                orders.hold(RECIPE_HOLD, _CALIBRATING)
                self._loader.calibrate(self._calibration)
                orders.use(self._unstored)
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
        self.disk_trouble = None
        self._remember()
        self._store(partial(self._history.audit, by, action, detail))

    def _remember(self) -> None:
        hold = self._orders.holds.get(CHALLENGE_HOLD)
        memory = Memory(recipe=self._wanted, lot=self._orders.lot, challenge_hold=hold)
        self._store(partial(memory.save, self._data))

    def _store(self, write: Callable[[], object]) -> None:
        try:
            write()
        except CanvisionError as error:
            self._complain(error)

    def _complain(self, error: CanvisionError) -> None:
        self.disk_trouble = f"A change was not stored, so a restart would lose it. {error}"
