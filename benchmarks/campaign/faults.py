"""The faults. Each lasts for a ``with`` block, and puts right only what it broke."""

import resource
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import cycle

from benchmarks.campaign.line import Line, Program

Fault = Callable[[], AbstractContextManager[None]]
PATIENCE_S = 60


def wait_until(is_so: Callable[[], bool], otherwise: str) -> None:
    """Raise ``TimeoutError`` unless it becomes so."""
    give_up_s = time.monotonic() + PATIENCE_S
    while not is_so():
        if time.monotonic() > give_up_s:
            raise TimeoutError(otherwise)
        time.sleep(0.01)


@contextmanager
def _ended(program: Program, how: signal.Signals) -> Iterator[None]:
    program.process.send_signal(how)
    program.process.wait(PATIENCE_S)
    yield
    program.start()


@contextmanager
def _frozen(program: Program) -> Iterator[None]:
    program.process.send_signal(signal.SIGSTOP)
    yield
    program.process.send_signal(signal.SIGCONT)


@contextmanager
def _disk_full(program: Program) -> Iterator[None]:
    """With a size limit of 0, every write to a file fails for this process."""
    pid, size = program.process.pid, resource.RLIMIT_FSIZE
    before = resource.prlimit(pid, size, (0, resource.getrlimit(size)[1]))
    yield
    resource.prlimit(pid, size, before)


@contextmanager
def _clock_stepped(line: Line, program: Program) -> Iterator[None]:
    """A day back, and afterwards a day forward."""
    line.ledger.clock_step_s[program.name][0] = -86_400
    if program is line.station:
        seen_s = line.ledger.station_clock_s
        wait_until(lambda: seen_s[0] < time.time() - 80_000, "the clock did not step")
    yield
    line.ledger.clock_step_s[program.name][0] = 0


@contextmanager
def _silent_camera(line: Line) -> Iterator[None]:
    line.ledger.camera_silent[0] = 1
    yield
    line.ledger.camera_silent[0] = 0


@contextmanager
def _changed(part: object, **settings: object) -> Iterator[None]:
    before = {name: getattr(part, name) for name in settings}
    vars(part).update(settings)
    yield
    vars(part).update(before)


@contextmanager
def _crowded(line: Line, gaps: list[int], speed: float = 1) -> Iterator[None]:
    belt, enough = line.belt, min(line.belt.fed + 40, len(line.ledger.passed))
    with _changed(belt, gap=cycle(gaps).__next__, step_s=belt.step_s / speed):
        yield
        wait_until(lambda: belt.fed >= enough, "the belt does not run")


def faults_of(line: Line) -> dict[str, Fault]:
    """Those that apply to this line, by name."""
    faults: dict[str, Fault] = {}
    for program in (line.station, line.bridge):
        faults |= {
            f"{program.name} killed": partial(_ended, program, signal.SIGKILL),
            f"{program.name} restarted": partial(_ended, program, signal.SIGTERM),
            f"{program.name} frozen": partial(_frozen, program),
            f"{program.name} disk full": partial(_disk_full, program),
            f"{program.name} clock stepped": partial(_clock_stepped, line, program),
        }
    if line.plc:
        faults["PLC reads no results"] = partial(_changed, line.plc, reads_results=False)
    return faults | {
        "connection cut": line.relay.cut,
        "reader stalled": line.relay.stalled,
        "camera silent": partial(_silent_camera, line),
        "photo-eye stuck on": partial(_changed, line.belt, stuck_eye=True),
        "photo-eye stuck off": partial(_changed, line.belt, stuck_eye=False),
        "cans touching": partial(_crowded, line, [0, 2, 0, 0, 2, 2]),
        "belt stopped": partial(_changed, line.belt, is_stopped=True),
        # Tracking by delay rests on a belt of one speed, so there the cans only close up.
        "cans too fast": partial(_crowded, line, [1], 1 if line.gate == "delay" else 4),
    }
