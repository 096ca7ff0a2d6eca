"""A photo and its map of scores, as they are stored."""

import io
from dataclasses import dataclass

import numpy as np
import simplejpeg  # type: ignore[import-untyped]

from canvision_edge.core import Box, ImageError
from canvision_edge.vision.arrays import Floats, Image


@dataclass(frozen=True, slots=True, eq=False)
class Photo:
    """One view's frame at full size, with nothing drawn on it.

    Attributes:
        jpeg: The file's content.
        scores: One for each patch, where 1 is the limit. None if the view was not judged.
        window: The part of the frame that ``scores`` covers.
    """

    jpeg: bytes
    scores: Floats | None
    window: Box | None

    def image(self) -> Image:
        """The frame as (height, width, 3) BGR."""
        try:
            return np.asarray(simplejpeg.decode_jpeg(self.jpeg, "BGR"))
        except ValueError as error:
            raise ImageError(f"A stored photo is damaged: {error}. Check the SD card.") from error


def encode_image(image: Image, quality: int) -> bytes:
    """A JPEG whose colour is not subsampled, since a rust spot may be a few pixels wide."""
    pixels = np.ascontiguousarray(image)
    return bytes(simplejpeg.encode_jpeg(pixels, quality, "BGR", "444", fastdct=False))


def encode_scores(scores: Floats | None) -> bytes | None:
    """The map in NumPy's own format."""
    if scores is None:
        return None
    np.save(content := io.BytesIO(), scores, allow_pickle=False)
    return content.getvalue()


def decode_scores(content: bytes | None) -> Floats | None:
    """The inverse of ``encode_scores``."""
    return None if content is None else np.load(io.BytesIO(content))
