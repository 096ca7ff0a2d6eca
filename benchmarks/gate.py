"""Measure what each bridge adds to a verdict's latency, at 1,200 cans a minute. Linux only.

    python benchmarks/gate.py

A station in this process publishes, and each bridge runs in a process of its own. The time runs
from just before publication, so it includes ZeroMQ. For Modbus it ends when a client that polls
every 0.4 ms has read the result. For the ejector it ends when the verdict is in the hands of the
loop that drives the pins, which are simulated.
"""

import json
import multiprocessing
import os
import platform
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import click
import numpy as np

from canvision_edge.core import Finding
from canvision_edge.devices.timer import TimerTrigger
from canvision_edge.gate.ejector import Ejector
from canvision_edge.gate.registers import REPORT_ADDRESS, Control, Flag, Report, join
from canvision_edge.service.log import open_log
from canvision_edge.simulation.cable import Cable, Header
from canvision_edge.simulation.line import SimulatedCamera
from canvision_edge.simulation.wiring import ejector_config
from canvision_edge.station import Station, View
from canvision_edge.station.config import LoopConfig
from canvision_edge.wire import ANY_LOOPBACK_PORT, Outcome, Publisher

RATE = 1200
WARM_UP_CANS = 40
POLL_S = 0.0004
Times = dict[int, int]  # by seq


class AlwaysGood:
    """A scorer that takes no time."""

    def inspect(self, _image: object) -> Finding:
        """A pass."""
        return Finding(None, 0.1)


class TimedPublisher(Publisher):
    """Notes when each verdict goes out."""

    def __init__(self) -> None:
        super().__init__(ANY_LOOPBACK_PORT)
        self.sent_ns: Times = {}

    def send(self, frames: tuple[bytes, bytes]) -> None:
        """Note the time first."""
        if frames[0] == b"verdict":
            self.sent_ns[len(self.sent_ns) + 1] = time.monotonic_ns()
        super().send(frames)


@contextmanager
def station() -> Iterator[TimedPublisher]:
    """A real station that starts when a bridge subscribes."""
    view = View("side", SimulatedCamera((np.zeros(1),)), AlwaysGood(), "none", limit_proven=True)
    with open_log("error") as log, closing(TimedPublisher()) as out, ThreadPoolExecutor() as pool:
        running = Station(TimerTrigger(RATE), [view], out, log, config=LoopConfig())
        pool.submit(running.run, wait_for_subscriber=True)
        try:
            yield out
        finally:
            running.stop()


def through_modbus(endpoint: str, folder: Path, cans: int) -> Times:
    """Start the bridge, and be its PLC."""
    (config := folder / "modbus.toml").write_text(f'subscribe = "{endpoint}"\nport = 0\n')
    command = [sys.executable, "-m", "canvision_edge", "modbus", f"--config={config}"]
    read_ns: Times = {}
    with subprocess.Popen(command, stderr=subprocess.PIPE) as bridge, socket.socket() as plc:
        try:
            plc.connect(("127.0.0.1", json.loads(bridge.stderr.readline())["port"]))
            control, count = Control.ENABLE, len(Report._fields)
            while cans not in read_ns:
                fields = (0, 0, 13, 1, 23, REPORT_ADDRESS, count, 0, 1, 2, control)
                plc.sendall(struct.pack(">HHHBBHHHHBH", *fields))
                report = Report(*struct.unpack(f">9x{count}H", plc.recv(256)))
                control = Control.ENABLE
                if report.flags & Flag.RESULT_VALID:
                    read_ns[join(report.seq_high, report.seq_low)] = time.monotonic_ns()
                    control |= Control.RESULT_ACK
                time.sleep(POLL_S)
        finally:
            bridge.terminate()
    return read_ns


def through_ejector(endpoint: str, folder: Path, cans: int) -> Times:
    """Run the ejector with its default step, and note when it takes each verdict."""
    taken_ns: Times = {}

    class TimedEjector(Ejector):
        def take(self, outcome: Outcome) -> None:
            super().take(outcome)
            taken_ns[outcome.seq] = time.monotonic_ns()
            if outcome.seq >= cans:
                self.stop()

    class Pins(Header):
        def set(self, name: str, *, active: bool) -> None:
            super().set(name, active=active)
            cable.changed_outputs()

    config = ejector_config(endpoint, "encoder", 1, folder / "hold", max_age_ms=500)
    with open_log("error") as log, closing(Cable()) as cable, cable.plug() as wire:
        pins = Pins(wire)
        TimedEjector(config, pins, pins, log).run()
    return taken_ns


def measure(name: str, bridge: Callable[[str, Path, int], Times], cans: int) -> None:
    """Print one bridge's figures."""
    with (
        tempfile.TemporaryDirectory() as folder,
        multiprocessing.get_context("spawn").Pool(1) as other,
        station() as out,
    ):
        done_ns = other.apply(bridge, (out.endpoint, Path(folder), WARM_UP_CANS + cans))
    added_ms = [(ns - out.sent_ns[seq]) / 1e6 for seq, ns in done_ns.items() if seq > WARM_UP_CANS]
    median, p99, longest = np.percentile(added_ms, [50, 99, 100])
    print(
        f"{name}: {len(added_ms)} cans, median {median:.2f} ms, p99 {p99:.2f} ms (goal under 2), "
        f"longest {longest:.2f} ms"
    )


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--seconds", type=click.IntRange(min=1), default=35, help="For each bridge.")
def main(seconds: int) -> None:
    """Print each figure beside its goal."""
    print(f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores")
    measure("Modbus", through_modbus, seconds * RATE // 60)
    measure("Ejector", through_ejector, seconds * RATE // 60)


if __name__ == "__main__":
    main()
