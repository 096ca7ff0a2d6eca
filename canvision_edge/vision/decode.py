"""Photo files as upright, 8-bit BGR arrays.

OpenCV does not decode them, because it prints to standard error and fills a cut-off JPEG with
grey. Pillow does the same if the file is padded or closed, so simplejpeg decodes JPEG, and faster.
"""

import re
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import simplejpeg  # type: ignore[import-untyped]
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from canvision_edge.core import ImageError

MAX_PIXELS = 80_000_000
MAX_FILE_BYTES = 256_000_000

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")
_JPEG = frozenset({"JPEG", "MPO"})
_COPY_AGAIN = "Copy or export the photo again."
_TOO_MANY_PIXELS = f"it has more than {MAX_PIXELS // 10**6} megapixels. Scale it down."
_PIXELS_LOST = re.compile("premature end|bad Huffman|instead of RST", re.IGNORECASE)
_SIDEWAYS = frozenset({5, 6, 7, 8})
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""OpenCV's flip for each EXIF orientation, once a sideways photo is transposed."""

# Pillow warns about odd metadata and large images. Whatever matters is raised as an ImageError.
warnings.filterwarnings("ignore", module=r"PIL\.")


def read_image(path: Path) -> NDArray[np.uint8]:
    """A photo as (height, width, 3) BGR, with its EXIF rotation applied.

    16-bit values keep their upper 8 bits, and alpha is dropped. Safe to call from several threads.

    Raises:
        ImageError: The file is missing, empty, cut off, too large or not a photo.
    """
    with _opened(path) as image:
        orientation = _orientation(image)
        if image.format in _JPEG:
            return _upright(_decode_jpeg(path, image, colorspace="BGR"), orientation)
        return _upright(_decode(image), orientation)


def check_image(path: Path) -> None:
    """Raise what `read_image` would. A JPEG's data is all read, but few pixels are made of it."""
    with _opened(path) as image:
        if image.format in _JPEG:
            _decode_jpeg(path, image, colorspace="GRAY", min_width=1, min_height=1)
        else:
            image.load()


def from_picture(picture: Image.Image) -> NDArray[np.uint8]:
    """A Pillow image as `read_image` would give it."""
    try:
        _check_pixels(picture)
        return _upright(_decode(picture), _orientation(picture))
    except (ImageError, OSError, ValueError) as error:
        raise ImageError(f"Cannot read the image: {_explain(error)}") from error


def from_array(array: NDArray[Any], order: str | None) -> NDArray[np.uint8]:
    """Grey or colour pixels, with or without alpha, as `read_image` would give them.

    Args:
        array: uint8 or uint16, as (rows, columns) or with 1 to 4 channels last. It is not changed.
        order: "bgr" or "rgb". Grey needs none.

    Raises:
        ImageError: It is no such array.
    """
    if not isinstance(array, np.ndarray):
        raise ImageError(
            f"Expected a NumPy array, a Pillow image or a path, not {type(array).__name__}. "
            "If this came from cv2.imread, the file could not be read: pass its path."
        )
    if array.dtype.kind != "u" or array.itemsize > 2:
        raise ImageError(
            f"An array of {array.dtype} does not say which value is white. Convert it to uint8 or "
            "uint16: from 0 to 1, that is (image * 255).round().astype('uint8')."
        )
    pixels = np.atleast_3d(array)
    if array.ndim not in {2, 3} or pixels.shape[2] > 4 or not array.size:
        raise ImageError(
            f"An array of shape {array.shape} is not one image. "
            "Pass (rows, columns), or (rows, columns, channels) with 1 to 4 channels."
        )
    grey = pixels.shape[2] < 3
    if order not in {"bgr", "rgb"} and not (grey and order is None):
        raise ImageError(
            'Say which way round the colours are: order="bgr" for an array from OpenCV, '
            'or order="rgb" for one from Pillow, imageio or scikit-image.'
        )
    if pixels.itemsize == 2:
        pixels = (pixels >> 8).astype(np.uint8)
    if pixels.shape[2] == 3 and pixels.strides[2] < 0:  # a view like image[..., ::-1] copies slowly
        pixels, order = pixels[..., ::-1], "rgb" if order == "bgr" else "bgr"
    if grey:
        return np.asarray(cv2.cvtColor(pixels[..., 0], cv2.COLOR_GRAY2BGR))
    if order == "rgb":  # with or without alpha
        return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGR))
    if pixels.shape[2] == 4:
        return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR))
    return np.ascontiguousarray(pixels)


def read_size(path: Path) -> tuple[int, int]:
    """The width and height that `read_image` would give, from the header alone."""
    with _opened(path) as image:
        width, height = image.size
        return (height, width) if _orientation(image) in _SIDEWAYS else (width, height)


def read_mask(path: Path) -> NDArray[np.bool_]:
    """A mask as (height, width), true where it is marked.

    Anything but black is marked, so class numbers and colours both work. A grey mask that
    reaches white is cut half way instead, which drops the fringe that resizing leaves. On a
    transparent ground, whatever is painted is marked.
    """
    with _opened(path) as image:
        orientation = _orientation(image)
        values = np.atleast_3d(np.asarray(image))
    if image.mode in {"LA", "RGBA"}:
        values = values[..., :-1] if values[..., -1].all() else values[..., -1:]
    first, *others = np.moveaxis(values, 2, 0)
    soft = image.mode != "P" and values.max() == 255 and all((first == c).all() for c in others)
    marked = reduce(np.maximum, others, first) > (127 if soft else 0)
    return _upright(marked.view(np.uint8), orientation).view(np.bool_)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    """Open a photo within the limits, and turn any failure to read it into an ImageError."""
    try:
        _check_file(path)
        with Image.open(path, formats=_FORMATS) as image:
            _check_header(image, path.stat().st_size)
            yield image
    except Exception as error:  # each of Pillow's decoders has its own kinds of exception
        raise ImageError(f"Cannot read {path}: {_explain(error)}") from error


def _check_file(path: Path) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ImageError("it is not a file. Name a photo.")
    if status.st_size == 0:
        raise ImageError(f"the file is empty. {_COPY_AGAIN}")
    if status.st_size > MAX_FILE_BYTES:
        raise ImageError(f"it is larger than {MAX_FILE_BYTES // 10**6} MB. Scale it down.")


def _check_pixels(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise ImageError(_TOO_MANY_PIXELS)
    if image.mode in {"I", "F"}:
        raise ImageError("its pixels are signed or have 32 bits. Save it with 8 or 16 bits.")


def _check_header(image: Image.Image, file_bytes: int) -> None:
    _check_pixels(image)
    if image.format == "TIFF":  # libtiff would print its own complaint about missing data
        tags, tag = image.getexif(), ExifTags.Base
        starts = tags.get(tag.StripOffsets) or tags.get(tag.TileOffsets)
        lengths = tags.get(tag.StripByteCounts) or tags.get(tag.TileByteCounts)
        if not (starts and lengths) or np.add(starts, lengths).max() > file_bytes:
            raise EOFError


def _explain(error: Exception) -> str:
    match error:
        case ImageError():
            return str(error)
        case FileNotFoundError():
            return "there is no such file. Check the path."
        case OSError(strerror=str(cause)):
            return f"{cause.lower()}. Check the path and its permissions."
        case Image.DecompressionBombError() | Image.DecompressionBombWarning():
            return _TOO_MANY_PIXELS
        case UnidentifiedImageError():
            return (
                "it is not a JPEG, PNG, BMP, TIFF or WebP image, or is cut off. "
                "Save it again in one of these formats."
            )
    return f"the file is cut off or damaged. {_COPY_AGAIN}"


def _orientation(image: Image.Image) -> int:
    if image.format == "TIFF":  # Pillow turns these itself
        return 1
    # The base method reads the header only, where PNG's own would decode the pixels.
    return int(Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1))


def _upright(pixels: NDArray[np.uint8], orientation: int) -> NDArray[np.uint8]:
    if orientation in _SIDEWAYS:
        pixels = np.asarray(cv2.transpose(pixels))
    return np.asarray(cv2.flip(pixels, _FLIPS[orientation])) if orientation in _FLIPS else pixels


def _decode_jpeg(path: Path, image: Image.Image, **output: object) -> NDArray[np.uint8]:
    try:
        return np.asarray(simplejpeg.decode_jpeg(path.read_bytes(), strict=True, **output))
    except ValueError as complaint:
        if _PIXELS_LOST.search(str(complaint)):
            raise
    return _decode(image)  # a camera's harmless quirk, such as padding before a marker


def _decode(image: Image.Image) -> NDArray[np.uint8]:
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode != "RGB":
        image.info.pop("transparency", None)
        image = image.convert("RGB")
    pixels = np.frombuffer(bytearray(image.tobytes("raw", "BGR")), np.uint8)
    return pixels.reshape(image.height, image.width, 3)
