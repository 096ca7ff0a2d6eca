"""Keeps one camera open and its recent frames at hand, and reopens it when it fails."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing

from canvision_edge.core import CanvisionError
from canvision_edge.devices.protocols import HUNG_S
from canvision_edge.devices.sensor import CameraError, Controls, Frame, Sensor

# Silence is counted in reads and not by the clock, so that a stalled process blames no camera.
READ_S = 0.1
SILENT_READS = 20
_REOPEN_S = 1.0
_CLOSE_S = 3.0
_KEPT_BYTES = 160 * 2**20
_MOST_UNCONFIRMED = 120
_MOST_MISSED_PULSES = 12  # more than libcamera discards after a start, or reopening would never end


class Stream(threading.Thread):
    """One camera, shared by the views that see through it.

    Args:
        name: The camera's, for messages.
        open_sensor: Opens it with ``controls`` set.
        keep_s: How long a frame may still be asked for.
        controls: Frames whose metadata does not confirm these are discarded.
        mode: So are frames of any other sensor mode.
        pulsed: It has a hardware trigger, so it is silent while no can comes.

    Attributes:
        fault: Why it has no pictures now, or None.
        failed: It has had a fault other than that of still starting.
    """

    def __init__(
        self,
        name: str,
        open_sensor: Callable[[], Sensor],
        *,
        keep_s: float,
        controls: Controls | None = None,
        mode: str | None = None,
        pulsed: bool = False,
    ) -> None:
        super().__init__(name=name, daemon=True)  # a hung camera must not keep the process alive
        self._open_sensor = open_sensor
        self._keep_ns = round(keep_s * 1e9)
        self._controls, self._mode, self._pulsed = controls, mode, pulsed
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._frames: deque[Frame] = deque()
        self._missed_pulses = 0
        self._is_retuned = False
        self._active_s = time.monotonic()
        self.fault: str | None = f"The {name} is starting."
        self.failed = False

    def run(self) -> None:
        """Read frames until closed. However that ends, the camera is closed."""
        while not self._closed.is_set():
            self._is_retuned = False
            try:
                with closing(self._open_sensor()) as sensor:
                    try:
                        self._read(sensor)
                    except Exception as error:  # noqa: BLE001 - told before a close that may hang
                        self._blame(error)
            except Exception as error:  # noqa: BLE001 - whatever fails, it is opened again
                self._blame(error)
            self._active_s = time.monotonic()
            self._closed.wait(_REOPEN_S)

    def close(self) -> None:
        """Close the camera, waiting a few seconds at most."""
        self._closed.set()
        self.join(_CLOSE_S)

    def retune(
        self, open_sensor: Callable[[], Sensor], controls: Controls | None, mode: str | None
    ) -> None:
        """Reopen the camera if these settings are new. Until then it has no pictures."""
        with self._changed:
            if (controls, mode) != (self._controls, self._mode):
                self._open_sensor, self._controls, self._mode = open_sensor, controls, mode
                self._is_retuned = True
                self._frames.clear()
                self._set_fault(f"The {self.name} is starting.")

    def newest(self) -> Frame | None:
        """The last frame, whatever it shows."""
        with self._changed:
            return self._frames[-1] if self._frames else None

    def is_hung(self) -> bool:
        """Whether a call to the camera has not returned, so that only a new process can help."""
        return time.monotonic() - self._active_s > HUNG_S

    def wait_ready(self) -> None:
        """Wait for the start.

        Raises:
            CameraError: It failed.
        """
        with self._changed:
            self._changed.wait_for(lambda: self.failed or not self.fault, 2 * HUNG_S)
            if self.fault:
                raise CameraError(self.fault)

    def first_frame(self, from_ns: int, give_up_ns: int) -> Frame | None:
        """The oldest frame at hand that began at or after ``from_ns``, waiting for one."""

        def find() -> Frame | None:
            return next((frame for frame in self._frames if frame.at_ns >= from_ns), None)

        with self._changed:
            return self._changed.wait_for(find, (give_up_ns - time.monotonic_ns()) / 1e9)

    def frame_of(self, at_ns: int, deadline_ns: int) -> Frame:
        """The frame of the can that was in place at ``at_ns``: not older, and not much newer.

        Raises:
            CameraError: There is none.
        """
        hopeless = self.fault and not self._pulsed
        frame = self.first_frame(at_ns, 0 if hopeless else deadline_ns)
        if frame and frame.at_ns - at_ns <= frame.reach_ns:
            return frame
        if self._pulsed:
            self._missed_pulses += 1
            self.fault = self.fault or (
                f"The {self.name} took no picture for a trigger. Check its pulse and its cable."
            )
        raise CameraError(
            self.fault or f"The {self.name} has no frame from the moment of the trigger."
        )

    def _read(self, sensor: Sensor) -> None:
        silent = unconfirmed = self._missed_pulses = 0
        if self._pulsed:
            self._set_fault(None)
        while not (self._closed.is_set() or self._is_retuned):
            self._active_s = time.monotonic()
            frame = sensor.read(READ_S)
            silent = 0 if frame else silent + 1
            if self._missed_pulses >= _MOST_MISSED_PULSES or (
                silent >= SILENT_READS and not self._pulsed
            ):
                raise CameraError(
                    f"The {self.name} is silent, and is being reopened. Check its cable."
                )
            if frame is None:
                continue
            if (doubt := self._doubt(frame)) is None:
                unconfirmed = 0
                self._keep(frame)
            elif (unconfirmed := unconfirmed + 1) >= _MOST_UNCONFIRMED:
                raise CameraError(doubt)
            else:
                self.fault = doubt

    def _doubt(self, frame: Frame) -> str | None:
        if self._mode not in {None, frame.mode}:
            return (
                f"The {self.name} is {frame.mode}, but was calibrated as {self._mode}. "
                "Run `canvision-edge calibrate`."
            )
        if self._controls and not self._controls.confirmed_by(frame.controls):
            return ignored(self.name, self._controls, frame)
        return None

    def _keep(self, frame: Frame) -> None:
        with self._changed:
            if self._is_retuned:
                return
            frames = self._frames
            frames.append(frame)
            while len(frames) > 2 and (
                frame.at_ns - frames[0].at_ns > self._keep_ns
                or len(frames) * frame.image.nbytes > _KEPT_BYTES
            ):
                frames.popleft()
            self._missed_pulses = 0
            self._set_fault(None)

    def _blame(self, error: Exception) -> None:
        expected = isinstance(error, CanvisionError)
        with self._changed:
            self.failed = True
            self._set_fault(str(error) if expected else f"The {self.name} failed: {error!r}.")

    def _set_fault(self, fault: str | None) -> None:
        with self._changed:
            self.fault = fault
            self._changed.notify_all()


def ignored(camera: str, controls: Controls, frame: Frame) -> str:
    """The message for a camera whose frame does not confirm its settings."""
    return (
        f"The {camera} was set to {controls}, but reports {frame.controls or 'nothing'}. "
        "Upgrade python3-picamera2, and run `canvision-edge calibrate`."
    )
