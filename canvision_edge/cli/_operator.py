"""Whoever runs ``calibrate``: a person at a terminal, a script, or the simulated rig."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

import click

from canvision_edge.commissioning.calibrate import SCENES
from canvision_edge.core import CanvisionError
from canvision_edge.station.rig import Hardware


@dataclass(frozen=True, slots=True)
class Terminal:
    """Announces each scene, then waits for Enter, or for ``pause_s`` if that is set."""

    hardware: Hardware
    pause_s: float | None

    def arrange(self, scene: str) -> None:
        """Return when the scene should be before the cameras."""
        click.echo(SCENES[scene])
        if self.hardware.arrange(scene) or scene == "running":  # cans announce themselves
            return
        if self.pause_s is not None:
            time.sleep(self.pause_s)
            return
        click.echo("Press Enter when that is done.")
        if not _read_line():
            raise CanvisionError("Nobody is there to answer. Give --no-prompts.")

    def focus(self, camera: str, figure: Callable[[], float]) -> None:
        """Show the sharpness until Enter is pressed."""
        if self.pause_s is not None or self.hardware.config.is_simulated:
            return
        click.echo(f"Focus the {camera} for the highest figure, lock the ring, and press Enter.")
        enter, best = threading.Thread(target=_read_line, daemon=True), 0.0
        enter.start()
        while True:
            best = max(best, now := figure())
            click.echo(f"\rSharpness {now:5.1f}, best {best:5.1f} ", nl=False)
            if not enter.is_alive():
                break
        click.echo()


def _read_line() -> bool:
    """Past Python's buffer, whose lock a waiting thread would still hold at exit."""
    while (key := os.read(0, 1)) not in {b"", b"\n"}:
        pass
    return bool(key)
