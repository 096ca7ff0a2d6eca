"""Measure what each bridge adds to a verdict's latency, at 1,200 cans a minute. Linux only.

    python benchmarks/gate.py

A station in this process publishes, and each bridge runs in a process of its own. The time runs
from just before publication, so it includes ZeroMQ. For Modbus it ends when the result is in the
registers, and again when a client that polls with 0.15 ms pauses has read it. For the ejector it
ends when the verdict is queued for the loop that drives the pins, which are simulated. Last, Modbus
is measured again while one client floods it and another floods the station with requests.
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
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import click
import numpy as np
import zmq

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
from canvision_edge.wire.endpoints import request_endpoint

RATE = 1200
WARM_UP_CANS = 40
POLL_S = 0.00015
EARLY_MS = 3  # polling begins this long before a can is due
MODBUS = ("127.0.0.77", 15020)
Times = dict[int, int]  # by seq
TIMED_COMMAND = """
import time
from canvision_edge.cli import main
from canvision_edge.gate.handshake import Handshake
add = Handshake.add
Handshake.add = lambda self, outcome: (add(self, outcome), print(outcome.seq, time.monotonic_ns()))
main()
"""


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
        self.bodies: list[bytes] = []

    def send(self, frames: tuple[bytes, bytes]) -> None:
        """Note the time first."""
        if frames[0] == b"verdict":
            self.sent_ns[len(self.sent_ns) + 1] = time.monotonic_ns()
            self.bodies.append(frames[1])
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


def through_modbus(endpoint: str, folder: Path, cans: int) -> dict[str, Times]:
    """Start the bridge, and be its PLC."""
    (config := folder / "modbus.toml").write_text(
        f'subscribe = "{endpoint}"\nlisten = "{MODBUS[0]}"\nport = {MODBUS[1]}\n'
    )
    command = [sys.executable, "-c", TIMED_COMMAND, "modbus", f"--config={config}"]
    read_ns: Times = {}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as bridge, socket.socket() as plc:
        try:
            bridge.stderr.readline()
            plc.connect(MODBUS)
            control, count, due_s = Control.ENABLE, len(Report._fields), 0.0
            while cans not in read_ns:
                fields = (0, 0, 13, 1, 23, REPORT_ADDRESS, count, 0, 1, 2, control)
                plc.sendall(struct.pack(">HHHBBHHHHBH", *fields))
                report = Report(*struct.unpack(f">9x{count}H", plc.recv(256)))
                control = Control.ENABLE
                if report.flags & Flag.RESULT_VALID:
                    read_ns[join(report.seq_high, report.seq_low)] = time.monotonic_ns()
                    control |= Control.RESULT_ACK
                    due_s = time.monotonic() + (60_000 / RATE - report.age_ms - EARLY_MS) / 1000
                time.sleep(POLL_S if report.results else max(due_s - time.monotonic(), POLL_S))
        finally:
            bridge.terminate()
        held_ns = dict(map(int, line.split()) for line in bridge.stdout)
    return {"in the registers": held_ns, "read by the client": read_ns}


def through_ejector(endpoint: str, folder: Path, cans: int) -> dict[str, Times]:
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
    return {"queued": taken_ns}


def flood(requests: str, seconds: float) -> None:
    """Send the station junk, and the bridge thousands of reads at once, as fast as they take it."""
    os.nice(19)  # a real flood comes from another machine, and takes none of this one's time
    end_s = time.monotonic() + seconds

    def flood_modbus() -> None:
        while time.monotonic() < end_s:
            with suppress(OSError), socket.create_connection(MODBUS, timeout=1) as client:
                client.sendall(bytes.fromhex("0001 0000 0006 01 03 000a 000e") * 2000)
                client.recv(1)

    with (
        zmq.Context() as context,
        context.socket(zmq.DEALER) as dealer,
        ThreadPoolExecutor() as pool,
    ):
        pool.submit(flood_modbus)
        dealer.linger, dealer.sndtimeo = 0, 100
        dealer.connect(requests)
        while time.monotonic() < end_s:
            with suppress(zmq.Again):
                dealer.send_multipart([b"resend", b"junk"])


def measure(
    name: str,
    bridge: Callable[[str, Path, int], dict[str, Times]],
    seconds: int,
    *,
    flooded: bool = False,
) -> None:
    """Print one bridge's figures, and the station's own latency meanwhile."""
    cans = WARM_UP_CANS + seconds * RATE // 60
    with (
        tempfile.TemporaryDirectory() as folder,
        station() as out,
        multiprocessing.get_context("spawn").Pool(1 + flooded) as others,
    ):
        if flooded:
            requests = request_endpoint(out.endpoint, out.request_port)
            others.apply_async(flood, (requests, seconds + 10))
        stages = others.apply(bridge, (out.endpoint, Path(folder), cans))
    station_ms = [json.loads(body)["latency_ms"] for body in out.bodies[WARM_UP_CANS:]]
    for stage, done_ns in stages.items():
        added_ms = [
            (ns - out.sent_ns[seq]) / 1e6
            for seq, ns in done_ns.items()
            if WARM_UP_CANS < seq <= cans
        ]
        median, p99, longest = np.percentile(added_ms, [50, 99, 100])
        print(
            f"{name}, {stage}: {len(added_ms)} cans, median {median:.2f} ms, "
            f"p99 {p99:.2f} ms (goal under 2), longest {longest:.2f} ms; "
            f"trigger to publication, p99 {np.percentile(station_ms, 99):.2f} ms"
        )


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--seconds", type=click.IntRange(min=1), default=28, help="For each bridge.")
def main(seconds: int) -> None:
    """Print each figure beside its goal."""
    print(f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores")
    measure("Modbus", through_modbus, seconds)
    measure("Ejector", through_ejector, seconds)
    measure("Modbus, flooded", through_modbus, max(seconds // 2, 1), flooded=True)


if __name__ == "__main__":
    main()
