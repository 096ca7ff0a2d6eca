"""The page's slow work: teaching and trying a change. One job at a time, which all pages see."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from werkzeug.exceptions import Conflict

from canvision_edge.core import CanvisionError
from canvision_edge.history import History
from canvision_edge.service.log import Log
from canvision_edge.station.recipes import Plan, Recipe, Recipes
from canvision_edge.teaching.changes import Changes, Proposal
from canvision_edge.teaching.lessons import Lessons
from canvision_edge.web.link import Remote

_POLL_S = 0.2
_LOAD_S = 30


class _CancelledError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class NewProduct:
    """A recipe that has been taught and is not yet stored."""

    name: str
    number: int
    plan: Plan


@dataclass(slots=True)
class Job:
    """It runs until ``is_running`` falls, and then has an ``error`` or a ``result``."""

    title: str
    by: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    stage: str = "Starting"
    done: int = 0
    total: int = 0
    report: list[str] = field(default_factory=list)
    result: Proposal | NewProduct | None = None
    error: str | None = None
    is_running: bool = True
    is_applied: bool = False
    is_cancelled: bool = False

    def advance(self, stage: str, done: int = 0, total: int = 0) -> None:
        """Say how far it is, and end it if it is cancelled."""
        if self.is_cancelled:
            raise _CancelledError
        self.stage, self.done, self.total = stage, done, total


class Workshop:
    """Nothing that it makes is used until ``apply``.

    Attributes:
        job: The latest, unless that was discarded.
    """

    def __init__(self, station: Remote, recipes: Recipes, history: History, log: Log) -> None:
        self._station, self._recipes, self._history, self._log = station, recipes, history, log
        self._changes = Changes(recipes, history)
        self._lock = threading.Lock()
        self._one_job = threading.Lock()  # a cancelled one may take a moment to end
        self.job: Job | None = None

    def try_plan(self, title: str, recipe: Recipe, plan: Plan, by: str) -> None:
        """Begin to try new rules."""
        self._start(title, by, lambda job: self._changes.propose(recipe, plan, job.advance))

    def correct(self, recipe: Recipe, by: str) -> None:
        """Begin to teach a recipe its labelled cans, and to try the result."""

        def work(job: Job) -> Proposal:
            taught = Lessons(self._recipes, self._history, job.advance).correct(recipe)
            job.report = taught.report
            return self._changes.propose(recipe, taught.plan, job.advance)

        self._start("Correction", by, work)

    def teach_product(self, base: Recipe, name: str, number: int, cans: int, by: str) -> None:
        """Begin to collect the next cans, and to teach a new product from them."""
        self._recipes.check_free(name, number)

        def work(job: Job) -> NewProduct:
            self._station("writer.keep_next", cans, job.id)
            try:
                while left := self._station("snapshot").history.to_keep:
                    job.advance("Run good cans past the cameras", cans - left, cans)
                    time.sleep(_POLL_S)
            finally:
                self._station("writer.keep_next", 0, "")
            self._station("writer.flush")
            taught = Lessons(self._recipes, self._history, job.advance).product(base, job.id)
            job.report = taught.report
            return NewProduct(name, number, taught.plan)

        self._start(f"New product: {name}", by, work)

    def roll_back(self, recipe: Recipe, by: str, *, may_loosen: bool) -> None:
        """Begin to undo the last change. It waits for no one, unless it needs more authority."""

        def work(job: Job) -> Proposal:
            job.result = proposal = self._changes.propose_rollback(recipe, job.advance)
            if not proposal.escapes and (may_loosen or not proposal.loosens):
                job.advance("Rolling back")
                self.apply(job, by, "")
            return proposal

        self._start("Roll back", by, work)

    def apply(self, job: Job, by: str, override: str) -> None:
        """Store a job's result. If that is the recipe in use, wait until the station has it."""
        with self._lock:
            if job.is_applied or (result := job.result) is None:
                raise Conflict("There is nothing to apply. Try the change again.")
            if isinstance(result, NewProduct):
                self._changes.add(result.name, result.number, result.plan, by=by, note="Taught")
            else:
                recipe = self._changes.commit(result, by=by, override=override)
                self._station("keeper.refresh", recipe.name, recipe.number, by)
            job.is_applied = True
        wait_for_switch(self._station)

    def discard(self) -> None:
        """Cancel the job, or forget its result."""
        with self._lock:
            if self.job:
                self.job.is_cancelled = True
            self.job = None

    def _start(self, title: str, by: str, work: Callable[[Job], Proposal | NewProduct]) -> None:
        def run() -> None:
            with self._one_job:
                try:
                    job.result = work(job)
                except (CanvisionError, OSError, _CancelledError) as error:
                    job.error = str(error)
                except Exception as error:  # noqa: BLE001 - it is logged, and the thread goes on
                    self._log.exception("a job failed")
                    job.error = f"It failed: {error!r}. See the station's log."
                job.is_running = False

        with self._lock:
            if self.job and self.job.is_running:
                raise Conflict(f'"{self.job.title}" is under way. Wait for it, or cancel it.')
            self.job = job = Job(title, by)
        threading.Thread(target=run, name="job", daemon=True).start()


def wait_for_switch(station: Remote) -> None:
    """Return when the station's heartbeat tells how a switch went, or after a long time."""
    give_up_s = time.monotonic() + _LOAD_S
    while time.monotonic() < give_up_s:
        time.sleep(_POLL_S / 2)
        now = station("snapshot")
        if not now.switching and now.heartbeat and not now.heartbeat.switching:
            return
