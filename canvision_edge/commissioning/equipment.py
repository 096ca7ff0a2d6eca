"""``doctor``'s checks of the cameras and the photo-eye."""

from collections.abc import Iterator
from contextlib import closing

from canvision_edge.commissioning.bench import Bench
from canvision_edge.commissioning.rows import Row
from canvision_edge.core import CanvisionError
from canvision_edge.devices.calibration import ViewCalibration
from canvision_edge.devices.config import LibcameraConfig
from canvision_edge.devices.photo_eye import EYE
from canvision_edge.station.rig import Hardware

_TIMED_FRAMES = 20


def check_cameras(
    hardware: Hardware, calibration: dict[str, ViewCalibration], fps: dict[str, float]
) -> Iterator[Row]:
    """Open each view's camera with its settings, and add the rate that it gives to ``fps``."""
    for name, camera in hardware.config.live.items():
        title, controls = f"Camera for {name}", calibration[name].controls if calibration else None
        if isinstance(camera, LibcameraConfig):
            fps[name] = camera.fps  # unless it is measured
        try:
            with closing(hardware.open_sensor(camera, controls)) as sensor:
                bench = Bench(sensor, {name: camera})
                if camera.pulse_us:
                    yield Row(title, "opens, and waits for pulses")
                    continue
                bench.controls = controls
                first, *_, last = bench.frames(_TIMED_FRAMES)
        except CanvisionError as error:
            yield Row(title, "gives no pictures", str(error))
            continue
        fps[name] = 1e9 * (_TIMED_FRAMES - 1) / (last.at_ns - first.at_ns)
        if calibration and calibration[name].mode != last.mode:
            yield Row(title, f"is now {last.mode}", "Run `canvision-edge calibrate`.")
        else:
            yield Row(title, f"{camera.size[0]}x{camera.size[1]} at {fps[name]:.0f} fps")


def list_cameras(hardware: Hardware) -> Iterator[Row]:
    """The id of every camera that picamera2 finds."""
    if any(isinstance(camera, LibcameraConfig) for camera in hardware.config.live.values()):
        for camera in hardware.library.picamera2.global_camera_info():
            yield Row("Connected", f"{camera['Id']} ({camera['Model']})")


def check_eye(hardware: Hardware) -> Iterator[Row]:
    """Claim the photo-eye's pin, and read it."""
    if eye := hardware.config.eye:
        try:
            with hardware.open_eye(eye) as inputs:
                yield Row("Photo-eye", f"sees {'a' if inputs.is_active(EYE) else 'no'} can")
        except CanvisionError as error:
            yield Row("Photo-eye", "cannot be read", str(error))
