"""Run one line through its faults, and judge it by the cans on the belt."""

import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.campaign.faults import faults_of, wait_until
from benchmarks.campaign.line import Line
from canvision_edge.simulation.conveyor import PITCH_STEPS

DEFECTIVE_SHARE = 0.25
START = "start"
SPARE_CANS = 200_000  # so that the faults can all be finished, however long they take


@dataclass(frozen=True)
class Plan:
    """One line's share of the campaign. The seed fixes the cans, and the faults' order and length.

    Attributes:
        cans: At least so many. The line runs on until every fault has had its turns.
        only: The faults to inject, if not all.
        without: A safeguard to take out of the ejector.
    """

    gate: str
    cans: int
    seed: int = 0
    rate: float = 6000
    rounds: int = 1
    longest_fault_s: float = 2.5
    only: tuple[str, ...] = ()
    without: str = ""


@dataclass
class Recovery:
    """One fault's cost.

    Attributes:
        seconds: From its end until a good can that came after it had passed the gate.
        lost: Good cans ejected from its start until then.
    """

    fault: str
    seconds: float | None = None
    lost: int = 0
    ended_ns: int | None = None


@dataclass
class Result:
    """What became of the cans."""

    fed: int = 0
    fates: Counter[str] = field(default_factory=Counter)
    recoveries: list[Recovery] = field(default_factory=list)
    violations: list[str] = field(default_factory=list)


class _Audit:
    def __init__(self, line: Line, plan: Plan) -> None:
        self._line, self._plan = line, plan
        self._rng = random.Random(f"{plan.seed} {plan.gate}")  # noqa: S311
        for can in range(len(line.ledger.defective)):
            line.ledger.defective[can] = self._rng.random() < DEFECTIVE_SHARE
        self.result = Result(recoveries=[Recovery(START, ended_ns=time.monotonic_ns())])

    def inject(self) -> None:
        """Each fault in turn, evenly among the cans, and only once the line has recovered."""
        belt, plan, faults = self._line.belt, self._plan, faults_of(self._line)
        names = [name for name in faults if name in (plan.only or faults)] * plan.rounds
        if unknown := set(plan.only) - set(faults):
            raise ValueError(f"No such fault here: {unknown}. Use one of: {', '.join(faults)}")
        self._rng.shuffle(names)
        self._recover()
        for turn, name in enumerate(names, 1):
            self._run_until(plan.cans * turn // (len(names) + 1))
            self.result.recoveries.append(recovery := Recovery(name))
            with faults[name]():
                time.sleep(self._rng.uniform(0.1, plan.longest_fault_s))
            recovery.ended_ns = time.monotonic_ns()
            self._recover()
        self._run_until(plan.cans)
        belt.is_feeding = False
        time.sleep(0.1)
        wait_until(lambda: self.result.fates.total() == belt.fed, "cans are unaccounted for")

    def count(self, can: int, front: int, *, is_ejected: bool) -> None:
        """A can is through the gate."""
        ledger, recovery = self._line.ledger, self.result.recoveries[-1]
        if self._line.plc and (record := self._line.plc.records.pop(front, None)):
            is_used = record.is_pictured and record.is_single and record.reason in {0, 1}
            is_own = ledger.pictured[record.can_id] == can + 1
            is_true = record.reason == ledger.defective[can]
            ledger.misplaced[can] = is_used and not (is_own and is_true)
        if not is_ejected:
            fate = "passed"
            if ledger.defective[can] or not ledger.passed[can]:
                self.result.violations.append(
                    f"can {can} passed without its own pass, after: {recovery.fault}"
                )
            is_new = recovery.ended_ns and ledger.in_view_ns[can] > recovery.ended_ns
            if is_new and recovery.seconds is None:
                recovery.seconds = (time.monotonic_ns() - recovery.ended_ns) / 1e9
        elif ledger.defective[can]:
            fate = "defective, ejected"
        elif recovery.seconds is None:
            fate = "good, lost to a fault"
            recovery.lost += 1
        else:
            fate = "good, lost between faults"
        self.result.fates[fate] += 1

    def _run_until(self, cans: int) -> None:
        belt = self._line.belt
        while (fed := belt.fed) < cans:
            wait_until(lambda: belt.fed > fed, "the belt does not run")

    def _recover(self) -> None:
        last = self.result.recoveries[-1]
        wait_until(lambda: last.seconds is not None, f"no good can passed after: {last.fault}")


def run_line(plan: Plan) -> Result:
    """Run it to the end. Each line needs a process of its own."""
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        step_s = 60 / plan.rate / PITCH_STEPS
        line = Line(stack, Path(name), plan.gate, plan.cans + SPARE_CANS, step_s, plan.without)
        audit = _Audit(line, plan)
        injecting = stack.enter_context(ThreadPoolExecutor(1)).submit(audit.inject)
        for can, front, is_ejected in line.belt.run(injecting.done):
            audit.count(can, front, is_ejected=is_ejected)
        result = audit.result
        result.fed = line.belt.fed
        result.violations += [
            f"can {can} got another can's verdict"
            for can in range(result.fed)
            if line.ledger.misplaced[can]
        ]
        if error := injecting.exception():
            logs = (f"{log.name}: {log.read_text()[-1500:]}" for log in Path(name).glob("*.log"))
            result.violations.append("\n".join([repr(error), *logs]))
        return result
