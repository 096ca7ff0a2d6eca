"""A station's live cameras and its trigger, put together from configuration and calibration."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import cached_property, partial
from pathlib import Path

from canvision_edge.core import ConfigError
from canvision_edge.devices import Trigger
from canvision_edge.devices.calibration import Calibration, ViewCalibration, load
from canvision_edge.devices.config import (
    LibcameraConfig,
    LiveConfig,
    PhotoEyeConfig,
    SimulatedEyeConfig,
    UsbConfig,
    VideoConfig,
)
from canvision_edge.devices.gpio import GpioInputs, Inputs
from canvision_edge.devices.live import LiveCamera
from canvision_edge.devices.opencv import OpenCvSensor
from canvision_edge.devices.photo_eye import EYE, PhotoEyeTrigger
from canvision_edge.devices.picamera import Library, PiSensor, load_library
from canvision_edge.devices.picture_trigger import PictureTrigger
from canvision_edge.devices.sensor import Controls, Sensor
from canvision_edge.devices.stream import Stream
from canvision_edge.devices.timer import TimerTrigger
from canvision_edge.station.config import RigConfig
from canvision_edge.station.plc import PlcTrigger

_SPARE_S = 0.1


class Hardware:
    """Opens the real devices. The simulated rig has a kind of its own."""

    def __init__(self, config: RigConfig) -> None:
        self.config = config

    @cached_property
    def library(self) -> Library:
        """picamera2."""
        return load_library(hardware_trigger=self.config.is_pulsed)

    def open_sensor(self, camera: LiveConfig, controls: Controls | None = None) -> Sensor:
        """A started camera, which the caller closes."""
        if isinstance(camera, LibcameraConfig):
            return PiSensor(self.library, camera, controls)
        assert isinstance(camera, UsbConfig | VideoConfig)  # noqa: S101
        return OpenCvSensor(camera)

    def open_eye(self, eye: PhotoEyeConfig | SimulatedEyeConfig) -> AbstractContextManager[Inputs]:
        """The photo-eye, as the input named ``EYE``."""
        assert isinstance(eye, PhotoEyeConfig)  # noqa: S101 - the configuration mixes no others
        return closing(GpioInputs({EYE: eye}))

    def arrange(self, scene: str) -> bool:  # noqa: ARG002
        """Put a scene of ``calibrate`` before the cameras. False if that takes a person."""
        return False


def read_calibration(config: RigConfig, *, required: bool = False) -> dict[str, ViewCalibration]:
    """That of each live view. Unless ``required``, USB cameras and videos may do without one.

    Raises:
        ConfigError: It is missing, damaged, or made for other cameras.
    """
    needed = _needs_calibration(config)
    if not config.live or not (required or needed or config.calibration.exists()):
        return {}
    views = load(config.calibration, Calibration).views
    for name, camera in config.live.items():
        if name not in views or not _suits(views[name], camera):
            raise ConfigError(
                f"{config.calibration} was not made for the camera, size, area and pulse that "
                f"views.{name}.camera now has. Run `canvision-edge calibrate`."
            )
    return {name: views[name] for name in config.live}


def _needs_calibration(config: RigConfig) -> bool:
    return any(isinstance(camera, LibcameraConfig) for camera in config.live.values())


def _suits(view: ViewCalibration, camera: LiveConfig) -> bool:
    exposure_us = view.controls.exposure_us if view.controls else None
    same_place = (view.device, view.area) == (camera.device, camera.box)
    return same_place and camera.pulse_us in {None, exposure_us}


class Rig:
    """Making one opens no device.

    Args:
        hardware: With the configuration.
        calibration: By view.
        keep_s: How long frames are kept, if longer than until their can's deadline.

    Attributes:
        cameras: By view.
        calibration: By view.
        delay_ms: From the photo-eye to the first view.
        after_ms: From there to each view.
    """

    def __init__(
        self, hardware: Hardware, calibration: dict[str, ViewCalibration], *, keep_s: float = 0
    ) -> None:
        self._hardware, self._keep_s = hardware, keep_s
        self._streams: dict[str, Stream] = {}
        self._trigger: Trigger | None = None
        self._arrange(calibration)

    def recalibrate(self, path: Path | None) -> None:
        """Change to another calibration file, or to none, while open. It makes new ``cameras``.

        Raises:
            ConfigError: The file does not suit these cameras.
        """
        config = self._hardware.config
        if path is None and _needs_calibration(config):
            raise ConfigError("It has no calibration, which these cameras need. Add it again.")
        config = config.model_copy(update={"calibration": path})
        self._arrange(read_calibration(config) if path else {})
        if isinstance(self._trigger, PhotoEyeTrigger):
            self._trigger.delay_ms = self.delay_ms
        elif isinstance(self._trigger, PictureTrigger) and config.trigger.type == "picture":
            view = self.calibration.get(config.trigger.view)
            self._trigger.expect(view.belt if view else None)

    def _arrange(self, calibration: dict[str, ViewCalibration]) -> None:
        self.calibration = calibration
        config = self._hardware.config
        delays = {
            name: view.delay_ms
            for name, view in calibration.items()
            if config.live[name].after_ms is None
        }
        first_ms = min(delays.values(), default=0)
        set_ms = config.eye.delay_ms if config.eye else None
        self.delay_ms = first_ms if set_ms is None else set_ms
        self.after_ms: dict[str, float] = {}
        cameras = {}
        for name, camera in config.live.items():
            view = calibration.get(name)
            after_ms = camera.after_ms or delays.get(name, first_ms) - first_ms
            self.after_ms[name] = after_ms
            if after_ms >= config.deadline_ms:
                raise ConfigError(
                    f"The view {name} is taken {after_ms:.0f} ms after the trigger, which is past "
                    "the deadline. Raise deadline_ms, or take it sooner."
                )
            controls, mode = (view.controls, view.mode) if view else (None, None)
            open_sensor = partial(self._hardware.open_sensor, camera, controls)
            if camera.device in self._streams:
                self._streams[camera.device].retune(open_sensor, controls, mode)
            else:
                self._streams[camera.device] = Stream(
                    camera.device,
                    open_sensor,
                    keep_s=max(self._keep_s, config.deadline_ms / 1000 + _SPARE_S),
                    controls=controls,
                    mode=mode,
                    pulsed=bool(camera.pulse_us),
                )
            cameras[name] = LiveCamera(self._streams[camera.device], camera, view, after_ms)
        self.cameras: dict[str, LiveCamera] = cameras

    @contextmanager
    def open(self) -> Iterator[Trigger]:
        """Start the cameras without waiting for them, and give the trigger. A rig opens once."""
        if _needs_calibration(self._hardware.config):
            _ = self._hardware.library  # a missing package is an error now, not a fault to retry
        with ExitStack() as stack:
            self._trigger = trigger = self._open_trigger(stack)
            for stream in self._streams.values():
                stream.start()
                stack.callback(stream.close)
            yield trigger

    def wait_ready(self) -> None:
        """Wait until every camera has started.

        Raises:
            CameraError: One has failed.
        """
        for stream in self._streams.values():
            stream.wait_ready()

    def _open_trigger(self, stack: ExitStack) -> Trigger:
        config = self._hardware.config
        trigger = config.trigger
        if trigger.type == "timer":
            return TimerTrigger(trigger.cans_per_minute)
        if trigger.type == "plc":
            return PlcTrigger()
        if trigger.type == "picture":
            view = self.calibration.get(trigger.view)
            stream = self.cameras[trigger.view].stream
            return PictureTrigger(stream, config.live[trigger.view], view.belt if view else None)
        return PhotoEyeTrigger(stack.enter_context(self._hardware.open_eye(trigger)), self.delay_ms)
