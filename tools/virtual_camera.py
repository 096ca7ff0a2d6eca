"""Takes frames from the real picamera2 on libcamera's virtual pipeline, with the station's code.

That pipeline has no exposure controls, so this tests delivery, choice by timestamp, a busy camera,
silence and reopening. ``try_virtual_camera.sh`` prepares a place to run it: it overwrites
libcamera's list of virtual cameras.
"""

import importlib
import mmap
import os
import sys
import time
from collections.abc import Callable
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import cv2

from canvision_edge.devices.config import PiConfig
from canvision_edge.devices.picamera import Library, PiSensor, load_library
from canvision_edge.devices.sensor import CameraError
from canvision_edge.devices.stream import Stream

SIZE = (640, 480)
CAMERA = """
"{}":
  supported_formats: [{{ width: 640, height: 480, frame_rates: [30, 30] }}]
  test_pattern: "bars"
  model: "Virtual"
"""


def adapt_picamera2() -> Library:
    """Stand in for what the virtual pipeline lacks: a display, raw modes, DMA buffers and RGB."""
    os.environ["LIBCAMERA_LOG_LEVELS"] = "*:FATAL"  # it complains of every frame without DMA
    for name in ("kms", "pidng", "pidng.camdefs", "pidng.core"):
        sys.modules[name] = MagicMock()
    library = load_library()
    libcamera, core = map(importlib.import_module, ("libcamera", "picamera2.picamera2"))
    allocator: Any = importlib.import_module("picamera2.allocators.allocator").Allocator

    class MemoryAllocator(allocator):  # type: ignore[misc]
        def allocate(self, config: Any, _use_case: str) -> None:  # noqa: ANN401
            self.memory = dict(self._frame() for _ in range(config.at(0).buffer_count))

        def buffers(self, _stream: object) -> list[object]:
            return list(self.memory)

        def __init__(self) -> None:
            self.sync = lambda _allocator, frame, _write: nullcontext(self.memory[frame])

        def _frame(self) -> tuple[object, mmap.mmap]:
            luma, fd = SIZE[0] * SIZE[1], os.memfd_create("frame")
            os.ftruncate(fd, luma * 3 // 2)
            planes = [libcamera.FrameBuffer.Plane() for _ in range(2)]
            for plane, (offset, length) in zip(planes, ((0, luma), (luma, luma // 2)), strict=True):
                plane.fd, plane.offset, plane.length = fd, offset, length
            return libcamera.FrameBuffer(planes), mmap.mmap(fd, 0)

    make_array = core.CompletedRequest.make_array
    core.CompletedRequest.make_array = lambda request, name: cv2.cvtColor(
        make_array(request, name), cv2.COLOR_YUV2BGR_NV12
    )
    vars(core)["DmaAllocator"] = MemoryAllocator
    core.Picamera2._get_raw_modes = lambda _: [{"format": "NV12", "size": SIZE}]  # noqa: SLF001
    return library


def expect(what: str, *, holds: object) -> None:
    """Print a result, and stop at the first that is wrong."""
    print(f"{'ok' if holds else 'FAILED':7}{what}", flush=True)
    if not holds:
        sys.exit(1)


def refusal(action: Callable[[], object]) -> str:
    """The message with which an action fails."""
    try:
        action()
    except CameraError as error:
        return str(error)
    return ""


def eventually(condition: Callable[[], object]) -> bool:
    """Whether it comes true within 20 s."""
    return any(condition() or time.sleep(0.02) for _ in range(1000))  # type: ignore[func-returns-value]


def main() -> None:
    """Run every check."""
    cameras = Path("/usr/share/libcamera/pipeline/virtual/virtual.yaml")
    cameras.parent.mkdir(parents=True, exist_ok=True)
    cameras.write_text("---" + CAMERA.format("Side") + CAMERA.format("Top"))
    library = adapt_picamera2()
    opened: dict[str, PiSensor] = {}
    held: list[object] = []

    def open_camera(name: str) -> PiSensor:
        opened[name] = PiSensor(library, PiConfig(type="pi", id=name, size=SIZE, fps=30), None)
        return opened[name]

    def hold(request: Any) -> None:  # noqa: ANN401
        request.acquire()
        held.append(request)  # or Python frees it under libcamera's thread

    message = refusal(lambda: open_camera("Side"))
    expect(f"a changed format is refused: {message}", holds="NV12" in message)
    library.picamera2.camera_configuration = lambda _: {"main": {"size": SIZE, "format": "RGB888"}}
    message = refusal(lambda: open_camera("Base"))
    expect(f"an unknown id lists the cameras: {message}", holds="Top (Virtual)" in message)

    side = Stream("side", lambda: open_camera("Side"), keep_s=5)
    top = Stream("top", lambda: open_camera("Top"), keep_s=5)
    side.start()
    top.start()
    with closing(side), closing(top):
        side.wait_ready()
        top.wait_ready()
        lags_ms = []
        for _ in range(30):
            at_ns = time.monotonic_ns()
            frames = [stream.frame_of(at_ns, at_ns + 10**9) for stream in (side, top)]
            lags_ms += [(frame.at_ns - at_ns) / 1e6 for frame in frames]
            time.sleep(0.047)
        span = f"{min(lags_ms):.1f} to {max(lags_ms):.1f} ms"
        expect(f"30 triggers, two cameras: frames {span} later", holds=min(lags_ms) >= 0)
        image = frames[0].image
        expect(
            f"colour bars, {image.shape}", holds=image.shape == (480, 640, 3) and image.std() > 50
        )
        message = refusal(lambda: open_camera("Side"))
        expect(f"a second opening: {message}", holds="is busy" in message)

        for attempt in range(3):
            first = opened["Side"]
            # With every buffer held, frames stop and nothing is raised, as when a cable is lost.
            first._camera.pre_callback = hold  # noqa: SLF001
            expect(f"silence {attempt + 1} is noticed", holds=eventually(lambda: side.fault))
            message = refusal(lambda: side.frame_of(time.monotonic_ns(), 0))
            expect(f"a can gets no frame: {message}", holds="silent" in message)
            reopened = eventually(lambda: not side.fault) and opened["Side"] is not first
            expect("it is reopened, and the other ran on", holds=reopened and not top.failed)
    with closing(open_camera("Side")) as sensor:
        expect("after closing, it can be opened again", holds=sensor.read(5))


if __name__ == "__main__":
    main()
