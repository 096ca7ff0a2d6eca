"""``doctor``'s checks of the computer. They work even where the vision libraries crash it."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from canvision_edge.commissioning.rows import Row, judged
from canvision_edge.service import board

PACKAGES = ("numpy", "cv2", "onnxruntime", "zmq")

_REINSTALL = "Run systemd/install.sh again, or on another computer: pip install --upgrade ."
_IMPORT = "import {0}; print(getattr({0}, '__version__', 'installed'))"
_CAMERA_DEVICES = ("dev/video*", "dev/media*", "dev/v4l-subdev*", "dev/dma_heap/*")
_LEAST_FREE_MB = 500


def check_package(name: str) -> Row:
    """Import a package in a child process, where a crash can be explained."""
    child = _run(sys.executable, "-c", _IMPORT.format(name))
    if child.returncode == 0:
        return Row(name, child.stdout.strip())
    if child.returncode < 0:
        return Row(
            name,
            f"importing it kills Python: {signal.strsignal(-child.returncode)}",
            "This build does not suit the processor, as onnxruntime 1.21.0 does not suit a Pi 4. "
            f"{_REINSTALL}",
        )
    cause = child.stderr.strip().rpartition("\n")[2]
    if cause.startswith("ValueError"):
        return Row(name, cause, f"It was built for another NumPy than this one. {_REINSTALL}")
    return Row(name, cause, _REINSTALL)


def check_camera_access() -> Row:
    """Whether this user may open what libcamera opens."""
    devices = (path for pattern in _CAMERA_DEVICES for path in sorted(board.ROOT.glob(pattern)))
    closed = [path for path in devices if not os.access(path, os.R_OK | os.W_OK)]
    return judged(
        "Camera permissions",
        f"cannot open {closed[0]}" if closed else "no device is closed to this user",
        "Run this as the service does, with `sudo -u canvision`, or join the group video.",
        bad=bool(closed),
    )


def check_trigger_mode(*, wanted: bool) -> Iterator[Row]:
    """Whether the Global Shutter camera's driver waits for pulses just when it should."""
    switch = board.ROOT / "sys/module/imx296/parameters/trigger_mode"
    is_on = switch.exists() and switch.read_text().strip() != "0"
    if wanted or is_on:
        yield judged(
            "Hardware trigger",
            "on" if is_on else "off",
            f"Put `options imx296 trigger_mode={wanted:d}` in /etc/modprobe.d/imx296.conf and "
            "restart the Pi, or change trigger_pulse_us to agree with it.",
            bad=is_on != wanted,
        )


def check_folder(folder: Path) -> Row:
    """Whether this user may write a folder, or make it."""
    closed = not os.access(_nearest(folder), os.W_OK)
    value = f"{folder} {'cannot' if closed else 'can'} be written"
    return judged("Data folder", value, "Run this with `sudo -u canvision`.", bad=closed)


def check_board(folder: Path) -> Iterator[Row]:
    """The disk that holds ``folder``, and the temperature and power, where they can be read."""
    free_mb = shutil.disk_usage(_nearest(folder)).free // 2**20
    fix = "Move captured photos off this disk, or fit a larger one."
    yield judged("Disk", f"{free_mb:,} MB free", fix, bad=free_mb < _LEAST_FREE_MB)
    if (celsius := board.temperature_c()) is None:
        yield Row("Temperature", "there is no sensor", skipped=True)
    else:
        yield judged("Temperature", f"{celsius:.0f} °C", board.COOL, bad=celsius > board.WARMEST_C)
    if not board.has_firmware():
        yield Row("Power", "there is no vcgencmd", skipped=True)
    elif (power := board.power()) is None:
        yield Row("Power", "vcgencmd does not answer", "Run this with `sudo -u canvision`.")
    else:
        value = "the voltage has dropped" if power.dropped else "steady"
        yield judged("Power", value, board.SUPPLY, bad=power.dropped)
        if power.slowed and not power.dropped:
            yield Row("Throttling", "the processor has been slowed", board.COOL)


def _nearest(folder: Path) -> Path:
    return next(filter(os.path.exists, (folder, *folder.parents)))


def _run(*command: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)  # noqa: S603
