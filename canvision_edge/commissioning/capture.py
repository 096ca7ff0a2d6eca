"""Saves triggered cans as ``VIEW/LABEL/CAN-VIEW.png``, pixel for pixel as the daemon sees them."""

import time
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path

import cv2

from canvision_edge.core import CanvisionError, DatasetError, ImageError
from canvision_edge.core.files import write_atomically
from canvision_edge.devices import Camera, Trigger
from canvision_edge.devices.calibration import CONDITIONS_FILE, Conditions, ViewCalibration, load
from canvision_edge.devices.sensor import CameraError

KEEP_S = 10.0
"""How far saving may fall behind the cans, memory allowing."""

_FRAME_WAIT_NS = 2_000_000_000
_MOST_MISSES = 20


def record_conditions(folder: Path, calibration: Mapping[str, ViewCalibration]) -> None:
    """Leave each view's conditions beside its photos, for ``train`` to put in the model.

    Raises:
        DatasetError: The folder holds photos from a calibration that differs too much.
    """
    for name, view in calibration.items():
        path, conditions = folder / name / CONDITIONS_FILE, view.conditions(name)
        if not path.exists():
            conditions.save(path)
        elif changes := conditions.changes_from(load(path, Conditions)):
            raise DatasetError(
                f"{path.parent} holds photos from another calibration: {'; '.join(changes)}. "
                "Capture into a new folder."
            )


def capture_cans(
    trigger: Trigger, cameras: Mapping[str, Camera], folder: Path, label: str, deadline_ms: float
) -> Iterator[str | None]:
    """Save every view of each can from now on. Yields None for a can saved, or why it was not.

    Raises:
        CanvisionError: Photos cannot be written, or many cans in a row have no picture.
    """
    batch = f"{time.strftime('%Y%m%d_%H%M%S')}_{uuid.uuid4().hex[:4]}"  # a Pi's clock may repeat
    since_ns, misses = time.monotonic_ns(), 0
    while True:
        if not (arrival := trigger.wait(0.5)) or arrival.at_ns < since_ns:
            continue
        give_up_ns = time.monotonic_ns() + round(deadline_ms * 1e6) + _FRAME_WAIT_NS
        try:
            pictures = {name: c.capture(arrival, give_up_ns) for name, c in cameras.items()}
        except (CameraError, ImageError) as error:
            if (misses := misses + 1) >= _MOST_MISSES:
                raise CanvisionError(f"{misses} cans in a row had no picture. {error}") from error
            yield str(error)
            continue
        misses = 0
        for name, picture in pictures.items():
            file = f"{batch}_{arrival.index:06}-{name.replace('-', '_')}.png"
            write_atomically(
                folder / name / label / file, cv2.imencode(".png", picture)[1].tobytes()
            )
        yield None
