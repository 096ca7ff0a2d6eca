"""Measure what the daemon costs: rate, latency, memory, start-up and idling. Linux only.

    python benchmarks/daemon.py --view side MODEL FOLDER --view top MODEL FOLDER

Every figure but the bare rate comes from a real ``replay`` process, read over ZeroMQ. It is given
only as many photos as it keeps in memory, so that decoding is not measured.
"""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np

from canvision_edge.core import Reason
from canvision_edge.datasets.files import find_photos
from canvision_edge.devices.photos import MEMORY_BYTES
from canvision_edge.vision.arrays import Image
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.inspector import Inspector
from canvision_edge.vision.model import load_model
from canvision_edge.vision.threads import use_one_thread
from canvision_edge.wire import ANY_LOOPBACK_PORT, CanVerdict, Listener

LINE_RATE = 1200
WARM_UP_CANS = 100
UNSCORED = {Reason.LATE, Reason.OVERRUN, Reason.CAMERA_FAULT, Reason.INTERNAL_ERROR}


@dataclass(frozen=True)
class Replay:
    """A running daemon, and a subscriber to it."""

    pid: int
    listener: Listener
    start_s: float

    def verdicts(self, count: int) -> Iterator[CanVerdict]:
        """The next ``count`` verdicts."""
        while count:
            message = self.listener.receive(10)
            if message is None:
                raise click.ClickException("The daemon has gone silent.")
            if isinstance(message, CanVerdict):
                count -= 1
                yield message

    def resident_mb(self) -> float:
        """Its memory now."""
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6

    def cpu_s(self) -> float:
        """The processor time that all its threads have used."""
        threads = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


@contextmanager
def replay(options: Sequence[str], rate: float, warm_up_cans: int) -> Iterator[Replay]:
    """Start the daemon with its log going to a file, and skip its first cans."""
    command = [sys.executable, "-m", "canvision_edge", "replay", *options, f"--rate={rate}"]
    command += [f"--count={10**9}", f"--publish={ANY_LOOPBACK_PORT}", "--wait-for-subscriber"]
    began_s = time.monotonic()
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, stderr=log) as process:
        try:
            while "\n" not in (text := Path(log.name).read_text()) and process.poll() is None:
                time.sleep(0.01)
            start_s = time.monotonic() - began_s
            if not text.startswith("{"):
                raise click.ClickException(f"The daemon did not start. {text}")
            with closing(Listener(json.loads(text.splitlines()[0])["endpoint"])) as listener:
                daemon = Replay(process.pid, listener, start_s)
                list(daemon.verdicts(warm_up_cans))
                yield daemon
        finally:
            process.terminate()


def link_photos_that_fit(source: Path, target: Path) -> list[Image]:
    """Link as many photos into ``target`` as the daemon keeps in memory, and decode them."""
    target.mkdir()
    photos = find_photos(source)
    frames: list[Image] = []
    for index in np.random.default_rng(0).permutation(len(photos))[:WARM_UP_CANS]:
        frame = read_image(photos[index])
        if sum(kept.nbytes for kept in (*frames, frame)) > MEMORY_BYTES:
            break
        (target / f"{len(frames):04}{photos[index].suffix}").symlink_to(photos[index].resolve())
        frames.append(frame)
    if not frames:
        raise click.ClickException(f"The photos under {source} are too large to keep in memory.")
    return frames


def bare_ms(inspector: Inspector, frames: Sequence[Image], seconds: float) -> float:
    """The mean time to score a view, on one thread, with nothing else to do."""
    for frame in frames:
        inspector.inspect(frame)
    scored, began_s = 0, time.perf_counter()
    while (elapsed_s := time.perf_counter() - began_s) < seconds:
        for frame in frames:
            inspector.inspect(frame)
        scored += len(frames)
    return 1000 * elapsed_s / scored


def report_rate(options: Sequence[str], bare_rate: float, seconds: float) -> None:
    """Offer cans at the goal, at the bare rate and far above it, and count those scored."""
    for share in (0.8, 1, 2):
        count = max(round(share * bare_rate * seconds / 60), 1)
        with replay(options, share * bare_rate, WARM_UP_CANS) as daemon:
            began_s = time.monotonic()
            scored = sum(can.reason not in UNSCORED for can in daemon.verdicts(count))
            rate = 60 * scored / (time.monotonic() - began_s)
        print(
            f"Offered {share:.0%} of that: {scored} of {count} scored, "
            f"{rate:.0f} a minute, {rate / bare_rate:.0%} of bare (goal 80%)"
        )


def report_latency(options: Sequence[str], can_ms: float, seconds: float) -> None:
    """Trigger to verdict at line speed."""
    with replay(options, LINE_RATE, WARM_UP_CANS) as daemon:
        cans = list(daemon.verdicts(round(LINE_RATE * seconds / 60)))
    p50, p99, longest = np.percentile([can.latency_ms for can in cans], [50, 99, 100])
    print(
        f"Latency over {len(cans)} cans at {LINE_RATE} a minute: median {p50:.1f} ms, "
        f"p99 {p99:.1f} ms, longest {longest:.1f} ms; "
        f"p99 is {p99 / can_ms:.1f}× scoring (goal 3×); "
        f"{sum(can.reason in UNSCORED for can in cans)} unscored"
    )


def report_idle(options: Sequence[str], seconds: float) -> None:
    """Start-up, and the cost of waiting for a can that does not come."""
    with replay(options, 0.001, warm_up_cans=0) as daemon:
        time.sleep(1)
        before_s = daemon.cpu_s()
        time.sleep(seconds)
        print(f"Start to ready: {daemon.start_s:.2f} s (goal 3 s)")
        print(f"Idle: {(daemon.cpu_s() - before_s) / seconds:.2%} of a core (goal 2%)")


def report_memory(options: Sequence[str], rate: float, cans: int) -> None:
    """Resident memory after each tenth of a long run."""
    with replay(options, rate, WARM_UP_CANS) as daemon:
        sizes_mb, unscored = [daemon.resident_mb()], 0
        for _ in range(10):
            unscored += sum(can.reason in UNSCORED for can in daemon.verdicts(cans // 10))
            sizes_mb.append(daemon.resident_mb())
    sizes = " ".join(f"{size:.1f}" for size in sizes_mb)
    print(f"Resident MB over {cans} cans, {unscored} unscored: {sizes} (goal 200, flat)")


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option(
    "--view",
    "views",
    type=(str, click.Path(exists=True, path_type=Path), click.Path(exists=True, path_type=Path)),
    multiple=True,
    required=True,
    metavar="NAME MODEL FOLDER",
)
@click.option("--seconds", type=click.FloatRange(min=1), default=30, help="For each measurement.")
@click.option("--cans", type=click.IntRange(min=10), default=100_000, help="For the memory run.")
def main(views: Sequence[tuple[str, Path, Path]], seconds: float, cans: int) -> None:
    """Print each figure beside its goal."""
    use_one_thread()
    print(f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores")
    with tempfile.TemporaryDirectory() as scratch:
        options, can_ms = [], 0.0
        for name, model, folder in views:
            frames = link_photos_that_fit(folder, Path(scratch, name))
            view_ms = bare_ms(Inspector(load_model(model)), frames, seconds / len(views))
            print(f"{name}: {len(frames)} photos, {view_ms:.2f} ms each")
            options += [f"--model={name}={model}", f"--images={name}={Path(scratch, name)}"]
            can_ms += view_ms
        bare_rate = 60_000 / can_ms
        print(f"Bare, views in turn on one thread: {can_ms:.2f} ms a can, {bare_rate:.0f} a minute")
        report_rate(options, bare_rate, seconds)
        report_latency(options, can_ms, seconds)
        report_idle(options, seconds)
        report_memory(options, 0.8 * bare_rate, cans)


if __name__ == "__main__":
    main()
