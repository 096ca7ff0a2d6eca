"""Raspberry Pi cameras, through picamera2."""

import importlib
import os
import queue
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from canvision_edge.devices.config import LibcameraConfig
from canvision_edge.devices.sensor import CameraError, Controls, Frame, Limits

_FORMAT = "RGB888"  # blue, green, red in memory
_BUFFERS = 8
_UNREAD_BYTES = 64 * 2**20
_REACH_FRAMES = 1.25  # the frame after a dropped one would show the can out of place
_AF_MANUAL = 0
_MANAGER = threading.Lock()  # picamera2's list of cameras is not safe for two threads to change


@dataclass(frozen=True, slots=True)
class Library:
    """The class ``Picamera2``, or a simulated one, and the colour space that uses 0 to 255."""

    picamera2: Any
    full_range: Any


def load_library(*, hardware_trigger: bool = False) -> Library:
    """Import picamera2.

    Raises:
        CameraError: It is missing, or does not fit this NumPy.
    """
    try:
        picamera2, libcamera = map(importlib.import_module, ("picamera2", "libcamera"))
    except ImportError as error:
        raise CameraError(
            f"picamera2 cannot be loaded ({error}). On a Raspberry Pi, run systemd/install.sh, "
            'which takes it from apt. On another computer, use a camera of type "usb" or "video".'
        ) from error
    except ValueError as error:
        raise CameraError(
            f"picamera2 was built for another NumPy than the one installed ({error}). "
            "Run systemd/install.sh again, which keeps the system's NumPy."
        ) from error
    if hardware_trigger:  # after the import, since picamera2 before 0.3.30 overwrites it
        name = f"{picamera2.get_platform().name.lower()}.yaml"
        os.environ["LIBCAMERA_RPI_CONFIG_FILE"] = str(Path(__file__).parent / "libcamera" / name)
    return Library(picamera2.Picamera2, libcamera.ColorSpace.Sycc())


def find_camera(library: Library, wanted: str) -> tuple[int, str]:
    """The place in picamera2's list, and the model, of the one camera whose id holds ``wanted``."""
    cameras = library.picamera2.global_camera_info()
    places = [place for place, camera in enumerate(cameras) if wanted in camera["Id"]]
    if len(places) == 1:
        return places[0], cameras[places[0]]["Model"]
    if not cameras:
        raise CameraError(
            "No camera is connected. Switch off, push both ends of the ribbon cable home, and "
            "check with `rpicam-hello --list-cameras`. The user must be in the group video."
        )
    listed = ", ".join(f"{camera['Id']} ({camera['Model']})" for camera in cameras)
    problem = "Several cameras have" if places else "No camera has"
    raise CameraError(
        f'{problem} "{wanted}" in its id. Check the cables, or set id to a part that only one of '
        f"these has: {listed}."
    )


class PiSensor:
    """A started camera.

    Frames come through picamera2's callback. Its capture calls keep only the newest frame, and one
    that times out stays queued and makes ``stop`` hang.
    """

    def __init__(
        self, library: Library, config: LibcameraConfig, controls: Controls | None
    ) -> None:
        self._config = config
        self._frames: queue.Queue[Frame | Exception] = queue.Queue(
            max(_UNREAD_BYTES // (3 * config.size[0] * config.size[1]), 2)
        )
        with _MANAGER, ExitStack() as undo:
            place, model = find_camera(library, config.id)
            try:
                self._camera = library.picamera2(place)
                undo.callback(self._camera.close)
                self._mode = f"{model} {self._configure(library)}"
                self.limits = self._limits()
                if controls:
                    self.apply(controls)  # before the start, so that it holds from the first frame
                self._camera.post_callback = self._take
                self._camera.start()
            except (RuntimeError, OSError) as error:
                raise _explain(config.device, error) from error
            undo.pop_all()

    def read(self, timeout_s: float) -> Frame | None:
        """The next frame, or None if none comes in time."""
        try:
            frame = self._frames.get(timeout=timeout_s)
        except queue.Empty:
            return None
        if isinstance(frame, Exception):
            raise frame
        return frame

    def apply(self, controls: Controls) -> None:
        """Switch off what is automatic, and ask for these settings."""
        wanted: dict[str, object] = {
            "AeEnable": False,
            "ExposureTime": controls.exposure_us,
            "AnalogueGain": controls.gain,
        }
        if controls.colour_gains:
            wanted |= {"AwbEnable": False, "ColourGains": controls.colour_gains}
        if controls.lens_dioptres is not None:
            wanted |= {"AfMode": _AF_MANUAL, "LensPosition": controls.lens_dioptres}
        self._camera.set_controls(wanted)

    def close(self) -> None:
        """Stop and release the camera."""
        with _MANAGER:
            self._camera.close()

    def _configure(self, library: Library) -> str:
        camera, size = self._camera, self._config.size
        period_us = round(1e6 / self._config.fps)
        paced = "FrameDurationLimits" in camera.camera_controls
        camera.configure(
            camera.create_video_configuration(
                main={"size": size, "format": _FORMAT},
                colour_space=library.full_range,
                buffer_count=_BUFFERS,
                controls={"FrameDurationLimits": (period_us, period_us)} if paced else {},
                queue=False,
            )
        )
        granted = camera.camera_configuration()
        main = granted["main"]
        if (tuple(main["size"]), main["format"]) != (size, _FORMAT):
            raise CameraError(
                f"The {self._config.device} offers {list(main['size'])} in {main['format']}, not "
                f"{list(size)} in {_FORMAT}. Set size to what it offers. For a USB camera, use "
                'type = "usb".'
            )
        return f"{size} from {(granted.get('sensor') or {}).get('output_size')}"

    def _limits(self) -> Limits | None:
        ranges = {name: values[:2] for name, values in self._camera.camera_controls.items()}
        if not ranges.keys() >= {"ExposureTime", "AnalogueGain"}:
            return None
        return Limits(
            ranges["ExposureTime"],
            ranges["AnalogueGain"],
            ranges.get("LensPosition"),
            has_colour="ColourGains" in ranges,
        )

    def _take(self, request: Any) -> None:  # noqa: ANN401
        frame: Frame | Exception
        try:
            frame = self._frame(request.make_array("main"), request.get_metadata())
        except Exception as error:  # noqa: BLE001 - it would end picamera2's thread
            frame = error
        with suppress(queue.Full):  # a can whose frame is dropped here is rejected
            self._frames.put_nowait(frame)

    def _frame(self, image: Any, metadata: dict[str, Any]) -> Frame:  # noqa: ANN401
        at_ns, controls = metadata["SensorTimestamp"], None  # on a Pi, when the exposure ended
        period_ns = 1000 * metadata.get("FrameDuration", round(1e6 / self._config.fps))
        if self.limits:
            controls = Controls(
                exposure_us=metadata["ExposureTime"],
                gain=metadata["AnalogueGain"],
                colour_gains=metadata.get("ColourGains") if self.limits.has_colour else None,
                lens_dioptres=metadata.get("LensPosition"),
            )
            at_ns -= 1000 * (self._config.trigger_pulse_us or controls.exposure_us)
        mode = f"{self._mode} in {metadata.get('ScalerCrop')}"
        return Frame(image, at_ns, period_ns, round(_REACH_FRAMES * period_ns), mode, controls)


def _explain(device: str, error: BaseException) -> CameraError:
    while error.__cause__:  # picamera2's own message says only that it did not start
        error = error.__cause__
    if "busy" in str(error).lower():
        return CameraError(
            f"The {device} is busy. Stop the service with `sudo systemctl stop canvision-edge`, "
            "or whichever program is using it."
        )
    return CameraError(f"The {device} does not start: {error}. Run `canvision-edge doctor`.")
