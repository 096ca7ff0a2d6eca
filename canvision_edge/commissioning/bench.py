"""One camera under ``calibrate``'s control, which measures only frames that show its settings."""

import time
from collections.abc import Mapping

import numpy as np

from canvision_edge.devices.config import LiveConfig
from canvision_edge.devices.live import Development
from canvision_edge.devices.sensor import CameraError, Controls, Frame, Sensor
from canvision_edge.devices.stream import READ_S, SILENT_READS, ignored
from canvision_edge.vision.arrays import Image

_SETTLING_FRAMES = 12  # a small step is within rounding of the old value, so metadata cannot tell
_MOST_UNCONFIRMED = 60
_AVERAGED_FRAMES = 8
_USB_BUFFERS = 5


class Bench:
    """An open camera and the views that see through it.

    Attributes:
        camera: The first of those views, for what they have in common.
        controls: The settings last asked for.
        flats: The flat field of each view, once it is known.
    """

    def __init__(self, sensor: Sensor, views: Mapping[str, LiveConfig]) -> None:
        self.views = views
        self.camera = next(iter(views.values()))
        self.limits = sensor.limits
        self.controls: Controls | None = None
        self.flats: dict[str, Image] = {}
        self._sensor = sensor
        self._unsettled = 0
        self._develop = {name: Development(view.box) for name, view in views.items()}

    def set(self, controls: Controls) -> None:
        """Ask for these settings."""
        self._sensor.apply(controls)
        self.controls, self._unsettled = controls, _SETTLING_FRAMES

    def set_flat(self, view: str, flat: Image) -> None:
        """Correct this view's pictures from now on."""
        self.flats[view] = flat
        self._develop[view] = Development(self.views[view].box, flat)

    def frames(self, count: int = 1) -> list[Frame]:
        """New frames whose metadata confirms the settings.

        Raises:
            CameraError: The camera is silent, or ignores them.
        """
        since_ns, unconfirmed = time.monotonic_ns(), 0
        frames: list[Frame] = []
        while len(frames) < count:
            if (frame := self._read()).at_ns < since_ns:
                continue
            if self._unsettled:
                self._unsettled -= 1
            elif not self.controls or self.controls.confirmed_by(frame.controls):
                frames.append(frame)
            elif (unconfirmed := unconfirmed + 1) > _MOST_UNCONFIRMED:
                raise CameraError(ignored(self.camera.device, self.controls, frame))
        return frames

    def pictures(self, frame: Image) -> dict[str, Image]:
        """Each view's corrected area of a frame."""
        return {name: develop(frame) for name, develop in self._develop.items()}

    def average(self) -> Image:
        """A frame with little noise or flicker."""
        if not self.limits:  # a USB camera's buffers hold old frames, with no timestamp to tell
            self.frames(_USB_BUFFERS)
        images = [frame.image for frame in self.frames(_AVERAGED_FRAMES)]
        total = sum(images, np.full(images[0].shape, len(images) // 2, np.uint16))
        return np.asarray(total // len(images), np.uint8)

    def _read(self) -> Frame:
        for _ in range(SILENT_READS):
            if frame := self._sensor.read(READ_S):
                return frame
        remedy = "Make its trigger pulse steadily" if self.camera.pulse_us else "Check its cable"
        raise CameraError(f"The {self.camera.device} is silent. {remedy}, then try again.")
