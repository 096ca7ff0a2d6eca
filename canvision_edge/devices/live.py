"""One view of a live camera: the right frame, cut to the can's region and corrected."""

from canvision_edge.core import Box, ImageError
from canvision_edge.devices.calibration import ViewCalibration
from canvision_edge.devices.config import LiveConfig
from canvision_edge.devices.protocols import Arrival
from canvision_edge.devices.stream import Stream
from canvision_edge.vision.arrays import Image
from canvision_edge.vision.flat import correct, crop, spread


class Development:
    """Turns a frame into a view's picture.

    Args:
        area: The view's part of the frame.
        flat: The flat field of that area, if there is one.
        region: The part of the area to keep.
    """

    def __init__(self, area: Box, flat: Image | None = None, region: Box | None = None) -> None:
        self._area = area
        self._region = region or (0, 0, *area[2:])
        self._flat = None if flat is None else crop(spread(flat, area[2:]), self._region).copy()

    def __call__(self, frame: Image) -> Image:
        """The picture, in memory of its own."""
        picture = crop(crop(frame, self._area), self._region)
        return picture.copy() if self._flat is None else correct(picture, self._flat)


class LiveCamera:
    """Shows each can as it was ``after_ms`` after its trigger."""

    def __init__(
        self,
        stream: Stream,
        config: LiveConfig,
        calibration: ViewCalibration | None = None,
        after_ms: float = 0,
    ) -> None:
        self.stream = stream
        self._after_ns = round(after_ms * 1e6)
        self._used_ns: int | None = None
        self._develop = Development(config.box)
        if calibration:
            self._develop = Development(config.box, calibration.flat, calibration.region)

    def peek(self) -> Image | None:
        """What it sees now, can or no can. Any thread may call it."""
        frame = self.stream.newest()
        return self._develop(frame.image) if frame else None

    def capture(self, arrival: Arrival, deadline_ns: int) -> Image:
        """The picture of this can.

        Raises:
            CameraError: The camera has no frame of it.
            ImageError: Its frame has served another can.
        """
        frame = self.stream.frame_of(arrival.at_ns + self._after_ns, deadline_ns)
        if frame.at_ns == self._used_ns:
            raise ImageError("two triggers came within one frame: raise debounce_ms or fps")
        self._used_ns = frame.at_ns
        return self._develop(frame.image)
