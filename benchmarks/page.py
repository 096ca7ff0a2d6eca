"""Measure what the history and five open pages add to a verdict's latency. Linux only.

    python benchmarks/page.py

A real ``replay`` inspects simulated cans from two sides at 1,200 a minute: bare, then with its
history and page, and so on in turn, so that a change in the machine's load falls on both. The
pages are played by threads that ask what the live screen asks, as often, since on a line the
browsers are on other machines.
"""

import json
import os
import platform
import socket
import tempfile
import threading
import time
import urllib.request
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np
from daemon import LINE_RATE, UNSCORED, replay

from canvision_edge.cli._demo import demo_model
from canvision_edge.history import History
from canvision_edge.simulation.cans import VIEWS
from canvision_edge.simulation.line import Belt
from canvision_edge.station.config import SimulationConfig
from canvision_edge.vision.drawing import save_picture

PAGES = 5
DIFFERENT_CANS = 20
WARM_UP_CANS = 40
POLL_S, SHIFT_POLLS = 0.5, 10


def watch(url: str, closed: threading.Event, late_s: float) -> Counter[str]:
    """Do as the live screen does, and count the requests."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    asked: Counter[str] = Counter()
    shown = {}

    def get(path: str, kind: str) -> bytes:
        asked[kind] += 1
        with opener.open(f"{url}/{path}", timeout=30) as response:
            return response.read()

    time.sleep(late_s)
    while not closed.wait(POLL_S):
        live = json.loads(get("api/live?cans", "polls"))
        for place in ("can", "reject"):
            if (can := live[place]) and shown.get(place) != can["seq"]:
                shown[place] = can["seq"]
                for view in (view for view in can["views"] if view["size"]):
                    get(f"api/live/{can['seq']}/{view['name']}.jpg", "pictures")
        if asked["polls"] % SHIFT_POLLS == 1:
            get("api/shift", "totals")
    return asked


@contextmanager
def open_pages(address: str, pages: int, asked: Counter[str]) -> Iterator[None]:
    """Keep pages open, out of step with each other. One that fails ends the benchmark."""
    closed = threading.Event()
    with ThreadPoolExecutor(PAGES) as pool:
        starts = (POLL_S * page / PAGES for page in range(pages))
        watching = [pool.submit(watch, f"http://{address}", closed, late_s) for late_s in starts]
        try:
            yield
        finally:
            closed.set()
    for page in watching:
        asked.update(page.result())


def write_cans(folder: Path, defective_share: float) -> list[str]:
    """Render the cans, and return the options that replay them."""
    belt = Belt(SimulationConfig(cans=DIFFERENT_CANS, defective_share=defective_share))
    options = []
    for view in VIEWS:
        for index, frame in enumerate(belt.camera(view).frames):
            save_picture(folder / view / f"{index:02}.png", frame)
        options += [f"--model={view}={demo_model(view)}", f"--images={view}={folder / view}"]
    return options


@click.command(context_settings={"show_default": True})
@click.option("--seconds", type=click.IntRange(min=1), default=24, help="Of each run.")
@click.option("--rounds", type=click.IntRange(min=1), default=3, help="Runs of each kind.")
@click.option("--defective-share", type=click.FloatRange(0, 1), default=0.05)
def main(seconds: int, rounds: int, defective_share: float) -> None:
    """Print the latencies with and without, and their ratio at the 99th percentile."""
    latencies: dict[str, list[list[float]]] = {"bare": [], "history and pages": []}
    asked: Counter[str] = Counter()
    unscored = 0
    with tempfile.TemporaryDirectory() as scratch:
        options, data = write_cans(Path(scratch), defective_share), Path(scratch, "data")
        for _ in range(rounds):
            for name, runs in latencies.items():
                with socket.create_server(("127.0.0.1", 0)) as free:
                    address = f"127.0.0.1:{free.getsockname()[1]}"
                pages = 0 if name == "bare" else PAGES
                more = [f"--web={address}", f"--data={data}"] if pages else []
                with (
                    replay([*options, *more], LINE_RATE, WARM_UP_CANS) as daemon,
                    open_pages(address, pages, asked),
                ):
                    cans = list(daemon.verdicts(seconds * LINE_RATE // 60))
                runs.append([can.latency_ms for can in cans])
                unscored += sum(can.reason in UNSCORED for can in cans)
        stored = History(data / "history").totals().cans
    print(f"{platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    for name, runs in latencies.items():
        median, p99, longest = np.percentile(runs, [50, 99, 100])
        each = ", ".join(f"{ms:.1f}" for ms in np.percentile(runs, 99, axis=1))
        print(
            f"{name}: {np.size(runs)} cans, median {median:.1f} ms, p99 {p99:.1f} ms "
            f"(by run: {each}), longest {longest:.1f} ms"
        )
    bare, served = (np.percentile(runs, 99) for runs in latencies.values())
    print(f"p99 with history and pages: {served / bare - 1:+.0%}")
    print(f"Stored {stored} verdicts. Pages asked for {dict(asked)}. Unscored cans: {unscored}.")


if __name__ == "__main__":
    main()
