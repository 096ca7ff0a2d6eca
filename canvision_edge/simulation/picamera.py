"""A stand-in for picamera2, with the habits of the real one that catch programs out.

Controls take effect late and rounded, the newest frame waits for whoever asks next, a capture that
times out stays queued, and a camera that has lost its cable raises nothing.
"""

import json
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import cv2
import numpy as np

from canvision_edge.devices.picamera import Library
from canvision_edge.vision.arrays import Image, Size

FULL_RANGE = "sYCC"
Metadata = dict[str, Any]

_ROW_US = 14.815
_GAIN_STEP = 1.0116
_STARTUP_FRAMES = 2
_STRIDE_BYTES = 64
_RANGES: dict[str, tuple[Any, Any, Any]] = {
    "AeEnable": (False, True, True),
    "AnalogueGain": (1.0, 16.0, 1.0),
    "AwbEnable": (False, True, True),
    "ColourGains": (0.0, 32.0, None),
    "ExposureTime": (29, 1_000_000, 20_000),
    "FrameDurationLimits": (4000, 1_000_000, None),
}
_LENS_RANGES = {"AfMode": (0, 2, 0), "LensPosition": (0.0, 32.0, 1.0)}


@dataclass(eq=False)
class Module:
    """One camera on its cable. Tests change the fields while it runs.

    Attributes:
        id: As libcamera would give it.
        expose: The BGR picture of a size, for a frame's metadata and the start of its exposure.
        has_lens_motor: Whether it offers ``LensPosition``.
        obeys: Whether ``ExposureTime`` has any effect.
        silent: Its cable is loose.
        pulses: With a hardware trigger, the times of the pulses that are still to come.
        released: While it is clear, ``close`` sticks.
        in_use: Some program has it open.
        opened: How many times that has happened.
    """

    id: str
    expose: Callable[[Size, Metadata, int], Image]
    has_lens_motor: bool = False
    obeys: bool = True
    silent: bool = False
    pulses: deque[int] | None = None
    released: threading.Event = field(default_factory=threading.Event)
    in_use: bool = False
    opened: int = 0

    def __post_init__(self) -> None:
        self.released.set()

    def pause(self, seconds: float) -> None:
        """Skip ahead through a time with no frame, after which libcamera may have given up."""
        limit_ms = 1000
        if path := os.environ.get("LIBCAMERA_RPI_CONFIG_FILE"):
            lines = (line for line in Path(path).read_text().splitlines() if line[:1] != "#")
            limit_ms = json.loads("".join(lines))["pipeline_handler"]["camera_timeout_value_ms"]
        self.silent |= 1000 * seconds > limit_ms


class CompletedRequest:
    """A frame that holds one of the camera's buffers until it is released."""

    def __init__(
        self, image: Image, pixels: str, metadata: Metadata, free: Callable[[], None]
    ) -> None:
        self._image, self._pixels, self._free = image, pixels, free
        self._metadata: Metadata | None = metadata

    def get_metadata(self) -> Metadata:
        """What the sensor did."""
        assert self._metadata is not None  # noqa: S101 - as picamera2 does
        return self._metadata

    def make_array(self, name: str) -> Image:  # noqa: ARG002
        """A copy. Only YUV420 keeps the padding of its rows, which holds junk."""
        rows, columns = self._image.shape[:2]
        if self._pixels == "YUV420":
            padded = np.full((rows * 3 // 2, columns + -columns % _STRIDE_BYTES), 0xAB, np.uint8)
            padded[:rows, :columns] = cv2.cvtColor(self._image, cv2.COLOR_BGR2GRAY)
            return padded
        if self._pixels == "RGB888":
            return self._image.copy()
        order = cv2.COLOR_BGR2RGB if self._pixels == "BGR888" else cv2.COLOR_BGR2RGBA
        return np.asarray(cv2.cvtColor(self._image, order))

    def release(self) -> None:
        """Give the buffer back."""
        if self._metadata is None:
            raise RuntimeError("CompletedRequest: lock now has negative ref_count")
        self._metadata = None
        self._free()


class Picamera2:
    """The part of the real class that a station could use. Get one from :func:`library`.

    Frames are timed by arithmetic, so a busy computer delivers them late but unchanged.
    """

    modules: ClassVar[list[Module]] = []

    @classmethod
    def global_camera_info(cls) -> list[dict[str, Any]]:
        """The cameras, in the order that the constructor counts them, which is not ``Num``."""
        found = [
            {"Model": "simulated", "Location": 2, "Rotation": 0, "Id": module.id, "Num": number}
            for number, module in enumerate(cls.modules)
        ]
        return sorted(found, key=lambda camera: str(camera["Id"]), reverse=True)

    def __init__(self, camera_num: int = 0) -> None:
        cameras = self.global_camera_info()
        if camera_num >= len(cameras):
            raise RuntimeError(f"No camera number {camera_num} found")
        self._module = module = self.modules[cameras[camera_num]["Num"]]
        if module.in_use:
            cause = RuntimeError("Failed to acquire camera: Device or resource busy")
            raise RuntimeError("Camera __init__ sequence did not complete.") from cause
        module.in_use, module.opened = True, module.opened + 1
        self.camera_controls = _RANGES | (_LENS_RANGES if module.has_lens_motor else {})
        self.post_callback: Callable[[CompletedRequest], None] | None = None
        self._config: dict[str, Any] = {}
        self._controls: Metadata = {}
        self._asked: deque[tuple[int, Metadata]] = deque()
        self._jobs: deque[tuple[Future[CompletedRequest], int]] = deque()
        self._newest: CompletedRequest | None = None
        self._changed = threading.Condition()
        self._frames = self._held = 0
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None

    def create_video_configuration(
        self,
        main: dict[str, Any] | None = None,
        *,
        colour_space: object = None,
        buffer_count: int = 6,
        controls: Metadata | None = None,
        queue: bool = True,
    ) -> dict[str, Any]:
        """Unless asked otherwise: XBGR8888, 1280×720, 30 frames a second, levels 16 to 235."""
        return {
            "main": {"format": "XBGR8888", "size": (1280, 720)} | (main or {}),
            "colour_space": colour_space,
            "buffer_count": buffer_count,
            "controls": {"FrameDurationLimits": (33333, 33333)} | (controls or {}),
            "queue": queue,
        }

    def configure(self, camera_config: dict[str, Any]) -> None:
        """A size beyond the sensor's is cut down without a word."""
        if self._thread:
            raise RuntimeError("Camera must be stopped before configuring")
        size = tuple(np.minimum(camera_config["main"]["size"], (1456, 1088)).tolist())
        main = camera_config["main"] | {"size": size}
        self._config = camera_config | {"main": main, "sensor": {"output_size": (1456, 1088)}}
        self._controls = {"ExposureTime": 100, "AnalogueGain": 1.0, "ColourGains": (1.0, 1.0)}
        self._controls |= {"LensPosition": 1.0} if self._module.has_lens_motor else {}
        self.set_controls(camera_config["controls"])

    def camera_configuration(self) -> dict[str, Any]:
        """What was granted."""
        return self._config

    def set_controls(self, controls: Metadata) -> None:
        """They hold from the first frame, or once started, after every buffer has gone round."""
        for name in controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {name} is not advertised by libcamera")
        heeded = {k: v for k, v in controls.items() if self._module.obeys or k != "ExposureTime"}
        if self._thread:
            self._asked.append((self._frames + self._config["buffer_count"] + 3, heeded))
        else:
            self._controls |= heeded

    def start(self) -> None:
        """Begin to take frames."""
        self._stopped.clear()
        self._thread = threading.Thread(target=self._stream, name="picamera2", daemon=True)
        self._thread.start()

    def capture_request(
        self, wait: float | None = None, *, flush: int | None = None
    ) -> CompletedRequest | Future[CompletedRequest]:
        """The waiting frame or the next. For ``wait=0``, a job."""
        job: Future[CompletedRequest] = Future()
        with self._changed:
            self._jobs.append((job, time.monotonic_ns() if flush is True else flush or 0))
            waiting, self._newest = self._newest, None
            if waiting:
                self._offer(waiting)
        return job if wait == 0 else job.result(wait)

    def cancel_all_and_flush(self) -> None:
        """Forget the captures that are queued."""
        with self._changed:
            self._jobs.clear()
            self._changed.notify_all()

    def stop(self) -> None:
        """It waits its turn behind any queued capture."""
        with self._changed:
            self._changed.wait_for(lambda: not self._jobs)
        self._stopped.set()
        if self._thread:
            self._thread.join()
        self._thread, self._newest, self._held = None, None, 0

    def close(self) -> None:
        """Stop, and let others open the camera."""
        self.stop()
        self._module.released.wait()
        self._module.in_use = False

    def _stream(self) -> None:
        module, at_ns, discarded = self._module, time.monotonic_ns(), 0
        while True:
            period_ns = 1000 * self._controls["FrameDurationLimits"][0]
            at_ns += period_ns
            if self._stopped.wait(max(at_ns + period_ns - time.monotonic_ns(), 0) / 1e9):
                return
            due = module.pulses is None or (module.pulses and module.pulses[0] <= at_ns)
            if not due:
                continue
            began_ns = module.pulses.popleft() if module.pulses else at_ns
            if module.silent or self._held >= self._config["buffer_count"]:
                continue
            if (discarded := discarded + 1) > _STARTUP_FRAMES:
                self._take(began_ns, period_ns)

    def _take(self, at_ns: int, period_ns: int) -> None:
        self._frames += 1
        while self._asked and self._asked[0][0] <= self._frames:
            self._controls |= self._asked.popleft()[1]
        exposure_us = int(min(self._controls["ExposureTime"], period_ns / 1000) / _ROW_US) * _ROW_US
        gain_steps = int(np.log(self._controls["AnalogueGain"]) / np.log(_GAIN_STEP))
        metadata: Metadata = self._controls | {
            "ExposureTime": int(max(exposure_us, 2 * _ROW_US)),
            "AnalogueGain": _GAIN_STEP**gain_steps,
            "FrameDuration": period_ns // 1000,
            "ScalerCrop": (0, 0, 1456, 1088),
        }
        metadata["SensorTimestamp"] = at_ns + 1000 * metadata["ExposureTime"]
        image = self._module.expose(self._config["main"]["size"], metadata, at_ns)
        if self._config["colour_space"] != FULL_RANGE:
            image = np.asarray(cv2.convertScaleAbs(image, alpha=219 / 255, beta=16))
        request = CompletedRequest(image, self._config["main"]["format"], metadata, self._free)
        if self.post_callback:
            self.post_callback(request)
        with self._changed:
            self._held += 1
            self._offer(request)

    def _offer(self, request: CompletedRequest) -> None:
        metadata = request.get_metadata()
        began_ns = metadata["SensorTimestamp"] - 1000 * metadata["ExposureTime"]
        if self._jobs and began_ns >= self._jobs[0][1]:
            self._jobs.popleft()[0].set_result(request)
            self._changed.notify_all()
            return
        if self._config["queue"] and not self._jobs:
            older, self._newest = self._newest, request
        else:
            older = request
        if older:
            older.release()

    def _free(self) -> None:
        with self._changed:
            self._held -= 1


def library(*modules: Module) -> Library:
    """picamera2 on a board with these cameras."""
    return Library(type("Picamera2", (Picamera2,), {"modules": list(modules)}), FULL_RANGE)
