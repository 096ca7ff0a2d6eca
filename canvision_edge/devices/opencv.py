"""USB cameras and video files, for trying the product. Their pictures cannot be locked."""

import time

import cv2
import numpy as np

from canvision_edge.devices.config import UsbConfig, VideoConfig
from canvision_edge.devices.sensor import CameraError, Controls, Frame, Limits
from canvision_edge.vision.resize import resize

_USUAL_FPS = 30
_REACH_FRAMES = 4  # a webcam's rate falls in dim light


class OpenCvSensor:
    """Frames of the configured size. A USB frame is taken to begin one period before it is read."""

    limits: Limits | None = None

    def __init__(self, config: UsbConfig | VideoConfig) -> None:
        self._config = config
        if config.type == "video":
            self._capture = cv2.VideoCapture(str(config.path))
            remedy = "Give a video in a common format, such as MP4 or AVI."
        else:
            self._capture = cv2.VideoCapture(config.index)
            self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, config.size[0])
            self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, config.size[1])
            remedy = "Plug it in, close other programs that use it, or try another index."
        if not self._capture.isOpened():
            raise CameraError(f"Cannot open the {config.device}. {remedy}")
        fps = self._capture.get(cv2.CAP_PROP_FPS)
        self._period_ns = round(1e9 / (fps if fps >= 1 else _USUAL_FPS))
        self._played_ns = time.monotonic_ns()

    def read(self, timeout_s: float) -> Frame | None:
        """The next frame, or None after a pause if there is none."""
        found, image = self._capture.read()
        at_ns = time.monotonic_ns() - self._period_ns
        if self._config.type == "video":
            if not found:
                self._capture.set(cv2.CAP_PROP_POS_FRAMES, 0)
                found, image = self._capture.read()
            at_ns = self._played_ns = max(self._played_ns + self._period_ns, at_ns)
            time.sleep(max(at_ns - time.monotonic_ns(), 0) / 1e9)
        if not found:
            time.sleep(timeout_s)
            return None
        picture = resize(np.asarray(image), self._config.size)
        mode = f"{self._config.type} {self._config.size}"
        return Frame(picture, at_ns, self._period_ns, _REACH_FRAMES * self._period_ns, mode)

    def apply(self, controls: Controls) -> None:
        """Refuse, since OpenCV cannot confirm a setting."""
        raise CameraError(f"The {self._config.device} cannot be set to {controls}.")

    def close(self) -> None:
        """Release the camera or the file."""
        self._capture.release()
