"""The demo's display: each verdict beside the truth, with running counts."""

import statistics
from collections import Counter, deque

from rich.console import Console
from rich.text import Text

from canvision_edge.core import Reason, Verdict
from canvision_edge.simulation.line import Belt
from canvision_edge.wire import CanVerdict

_ROW = "{:>4}  {:<7} {:>6} {:>9}  {:<14} {:<14} {:>9}"
_TIMED_CANS = 100_000
_WRONG = {(True, Verdict.PASS): "escape", (False, Verdict.REJECT): "false reject"}


class Scoreboard:
    """Prints verdicts as they come.

    Attributes:
        worst: The can with the highest score so far.
    """

    def __init__(self, console: Console, belt: Belt) -> None:
        self._console = console
        self._belt = belt
        self._outcomes: Counter[tuple[bool, Verdict]] = Counter()  # (truly defective, verdict)
        self._unjudged: Counter[Reason] = Counter()
        self._latencies_ms: deque[float] = deque(maxlen=_TIMED_CANS)
        self.worst: CanVerdict | None = None

    def show_heading(self) -> None:
        """Name the columns."""
        names = ("can", "verdict", "score", "latency", "found", "truth", "rejected")
        self._console.print(_ROW.format(*names), style="bold")

    def show(self, can: CanVerdict) -> None:
        """Count one verdict and print its row."""
        flaws = self._belt.can(can.seq - 1).defects
        outcome = (bool(flaws), can.verdict)
        self._outcomes[outcome] += 1
        self._latencies_ms.append(can.latency_ms)
        if can.reason is not None and can.reason is not Reason.DEFECT:
            self._unjudged[can.reason] += 1
        if can.score is not None and (self.worst is None or can.score > (self.worst.score or 0)):
            self.worst = can
        found = (f"{view.name}: {view.defects[0].kind}" for view in can.views if view.defects)
        row = _ROW.format(
            can.seq,
            can.verdict,
            "-" if can.score is None else f"{can.score:.2f}",
            f"{can.latency_ms:.1f} ms",
            ", ".join(found) or can.reason or "-",
            ", ".join(f"{flaw.view}: {flaw.kind}" for flaw in flaws) or "good",
            f"{self._count(Verdict.REJECT)}/{self._outcomes.total()}",
        )
        line = Text(row, style="green" if can.verdict is Verdict.PASS else "red")
        if outcome in _WRONG:
            line.append(f" {_WRONG[outcome]}", style="bold yellow")
        self._console.print(line)

    def show_totals(self) -> None:
        """Print the counts, how they compare with the truth, and the latency."""
        say, outcomes = self._console.print, self._outcomes
        passed, rejected = self._count(Verdict.PASS), self._count(Verdict.REJECT)
        say(f"\n{outcomes.total()} cans: {passed} passed, {rejected} rejected.", style="bold")
        if not outcomes:
            return
        caught, cleared = outcomes[True, Verdict.REJECT], outcomes[False, Verdict.PASS]
        say(f"Defective cans rejected: {caught} of {caught + passed - cleared}.")
        say(f"Good cans passed: {cleared} of {cleared + rejected - caught}.")
        for reason, cans in self._unjudged.items():
            say(f"Rejected unjudged, as {reason}: {cans}.")
        median_ms, longest_ms = statistics.median(self._latencies_ms), max(self._latencies_ms)
        say(f"Trigger to verdict: median {median_ms:.1f} ms, longest {longest_ms:.1f} ms.")

    def _count(self, verdict: Verdict) -> int:
        return self._outcomes[True, verdict] + self._outcomes[False, verdict]
