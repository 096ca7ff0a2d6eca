"""Saved photos in place of a camera."""

from collections.abc import Sequence
from pathlib import Path

from canvision_edge.devices.protocols import Arrival
from canvision_edge.vision.arrays import Image
from canvision_edge.vision.decode import read_image

MEMORY_BYTES = 24 * 2**20


class PhotoCamera:
    """Shows the k-th photo for the k-th can, wrapping round.

    Decoded photos are kept until ``memory_bytes`` is used up, and the rest are read each time.
    Evicting the oldest would be useless, since that is always the next one needed.
    """

    def __init__(self, photos: Sequence[Path], memory_bytes: int = MEMORY_BYTES) -> None:
        self._photos = photos
        self._free_bytes = memory_bytes
        self._kept: dict[Path, Image] = {}

    def capture(self, arrival: Arrival, deadline_ns: int) -> Image:  # noqa: ARG002
        """The photo for this can.

        Raises:
            ImageError: It cannot be read.
        """
        photo = self._photos[arrival.index % len(self._photos)]
        if photo in self._kept:
            return self._kept[photo]
        frame = read_image(photo)
        if frame.nbytes <= self._free_bytes:
            self._free_bytes -= frame.nbytes
            self._kept[photo] = frame
        return frame
