"""The demo: a station on the simulated line, and a subscriber that reads it over ZeroMQ."""

import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import cv2
import numpy as np
from rich.console import Console

import canvision_edge
from canvision_edge.cli._daemon import load_view, open_station
from canvision_edge.cli._demo_gate import GateDemo
from canvision_edge.cli._desk import attach_desk
from canvision_edge.cli._scoreboard import Scoreboard
from canvision_edge.core import Finding, ModelError
from canvision_edge.core.rules import ViewRules
from canvision_edge.devices.timer import TimerTrigger
from canvision_edge.history import HistoryConfig
from canvision_edge.simulation.cans import VIEWS
from canvision_edge.simulation.line import Belt, SimulatedCamera
from canvision_edge.station import Station, View
from canvision_edge.station.config import DeskConfig, LoopConfig, SimulationConfig
from canvision_edge.vision.drawing import annotate, save_picture
from canvision_edge.web.users import Role, Users
from canvision_edge.wire import ANY_LOOPBACK_PORT, CanVerdict, Heartbeat, Listener, State

_MOST_DIFFERENT_CANS = 60  # all are held in memory; a longer demo sends them round again
_SILENCE_S = 2.0
_REMIND_CANS = 25
_HISTORY = HistoryConfig(flush_s=1, pass_every=10, photos_per_minute=300)


def demo_model(view: str) -> Path:
    """A wheel has the models inside the package, and a checkout has them beside it."""
    package = Path(canvision_edge.__file__).parent
    name = f"demo-{view}.cvmodel"
    for path in (package / "models" / name, package.parent / "models" / name):
        if path.exists():
            return path
    raise ModelError(f"The demo's model {name} is missing. Install canvision-edge again.")


def run_gate_demo(*, count: int, rate: float, seed: int, fault: str | None) -> None:
    """Show what an ejector does with each can."""
    console, belt, _, views = _prepare(count, seed)
    GateDemo(console, belt, count=count, rate=rate, fault=fault).run(views)


def run_demo(*, count: int | None, rate: float, seed: int, picture: Path | None, web: str) -> None:
    """Show each verdict as it arrives, and then the totals."""
    console, belt, cameras, views = _prepare(count or _MOST_DIFFERENT_CANS, seed)
    board = Scoreboard(console, belt)
    opening = open_station(
        TimerTrigger(rate),
        views,
        config=LoopConfig(station="demo"),
        endpoint=ANY_LOOPBACK_PORT,
        count=count,
        log_level="error",
    )
    with opening as (station, endpoint), ExitStack() as stack:
        invitation = _open_page(stack, station, web)
        console.print(f"Inspecting {rate:g} cans a minute. Verdicts come from {endpoint}.")
        console.print(f"{invitation}\n", style="bold")
        board.show_heading()

        def show(can: CanVerdict) -> None:
            board.show(can)
            if count is None and can.seq % _REMIND_CANS == 0:
                console.print(f"{invitation} Ctrl-C stops.", style="bold")

        _follow(station, endpoint, show)
    board.show_totals()
    if picture and board.worst:
        _save(picture, board.worst, cameras)
        console.print(f"Saved can {board.worst.seq} as {picture}.")
    elif picture:
        console.print("No can was scored, so there is no picture to save.")


def _open_page(stack: ExitStack, station: Station, web: str) -> str:
    """Serve the page for as long as the stack is open, and say how to get in."""
    sources = {name: (demo_model(name), ViewRules()) for name in VIEWS}
    config = DeskConfig(web=web, history=_HISTORY)
    page = stack.enter_context(attach_desk(station, config, sources, for_page=True))
    Users(page.data).add("demo", Role.QUALITY, password := secrets.token_hex(5))
    return f"Operator page: {page.url} (log in as demo, password {password})."


def _prepare(count: int, seed: int) -> tuple[Console, Belt, dict[str, SimulatedCamera], list[View]]:
    console = Console(highlight=False, markup=False, soft_wrap=True)
    console.print("These cans are simulated, and the demo's models are not for real cans.")
    different = min(count, _MOST_DIFFERENT_CANS)
    with console.status(f"Rendering {different} cans"):
        belt = Belt(SimulationConfig(cans=different, seed=seed))
        cameras = {name: belt.camera(name) for name in VIEWS}
        views = [load_view(name, camera, demo_model(name)) for name, camera in cameras.items()]
    return console, belt, cameras, views


def _follow(station: Station, endpoint: str, show: Callable[[CanVerdict], None]) -> None:
    with closing(Listener(endpoint)) as listener, ThreadPoolExecutor(1) as background:
        running = background.submit(station.run, wait_for_subscriber=True)
        try:
            while (message := listener.receive(_SILENCE_S)) or not running.done():
                if isinstance(message, CanVerdict):
                    show(message)
                elif isinstance(message, Heartbeat) and message.state is State.STOPPED:
                    break
        finally:
            station.stop()
        running.result()


def _save(path: Path, can: CanVerdict, cameras: dict[str, SimulatedCamera]) -> None:
    panels = [
        annotate(
            cameras[view.name].picture(can.seq - 1),
            Finding(view.reason, view.score, view.defects, view.detail),
        )
        for view in can.views
    ]
    height = max(len(panel) for panel in panels)
    sheet = np.hstack([cv2.resize(p, (p.shape[1] * height // len(p), height)) for p in panels])
    save_picture(path, sheet.astype(np.uint8))
