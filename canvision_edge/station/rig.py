"""A station's live cameras and its trigger, put together from configuration and calibration."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import cached_property, partial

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
    needed = any(isinstance(camera, LibcameraConfig) for camera in config.live.values())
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
        delay_ms: From the photo-eye to the first view.
        after_ms: From there to each view.
    """

    def __init__(
        self, hardware: Hardware, calibration: dict[str, ViewCalibration], *, keep_s: float = 0
    ) -> None:
        self._hardware, self._calibration = hardware, calibration
        config = hardware.config
        delays = {
            name: view.delay_ms
            for name, view in calibration.items()
            if config.live[name].after_ms is None
        }
        first_ms = min(delays.values(), default=0)
        set_ms = config.eye.delay_ms if config.eye else None
        self.delay_ms = first_ms if set_ms is None else set_ms
        self.after_ms: dict[str, float] = {}
        self._streams: dict[str, Stream] = {}
        self.cameras: dict[str, LiveCamera] = {}
        for name, camera in config.live.items():
            view = calibration.get(name)
            after_ms = camera.after_ms or delays.get(name, first_ms) - first_ms
            self.after_ms[name] = after_ms
            if after_ms >= config.deadline_ms:
                raise ConfigError(
                    f"The view {name} is taken {after_ms:.0f} ms after the trigger, which is past "
                    "the deadline. Raise deadline_ms, or take it sooner."
                )
            if camera.device not in self._streams:
                controls = view.controls if view else None
                self._streams[camera.device] = Stream(
                    camera.device,
                    partial(hardware.open_sensor, camera, controls),
                    keep_s=max(keep_s, config.deadline_ms / 1000 + _SPARE_S),
                    controls=controls,
                    mode=view.mode if view else None,
                    pulsed=bool(camera.pulse_us),
                )
            self.cameras[name] = LiveCamera(self._streams[camera.device], camera, view, after_ms)

    @contextmanager
    def open(self) -> Iterator[Trigger]:
        """Start the cameras without waiting for them, and give the trigger. A rig opens once."""
        if any(isinstance(view, LibcameraConfig) for view in self._hardware.config.live.values()):
            _ = self._hardware.library  # a missing package is an error now, not a fault to retry
        with ExitStack() as stack:
            trigger = self._open_trigger(stack)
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
            view = self._calibration.get(trigger.view)
            stream = self.cameras[trigger.view].stream
            return PictureTrigger(stream, config.live[trigger.view], view.belt if view else None)
        return PhotoEyeTrigger(stack.enter_context(self._hardware.open_eye(trigger)), self.delay_ms)
