"""Photo files as upright, 8-bit BGR arrays.

OpenCV is not used, because it prints to standard error and fills a cut-off JPEG with grey. Pillow
does the same filling if the file is padded or closed, so simplejpeg decodes JPEG, and faster.
"""

import re
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import simplejpeg  # type: ignore[import-untyped]
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from canvision_edge.core import ImageError

MAX_PIXELS = 80_000_000
MAX_FILE_BYTES = 256_000_000

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")
_COPY_AGAIN = "Copy or export the photo again."
_TOO_MANY_PIXELS = f"it has more than {MAX_PIXELS // 10**6} megapixels. Scale it down."
_PIXELS_LOST = re.compile("premature end|bad Huffman|instead of RST", re.IGNORECASE)
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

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
        is_jpeg = image.format in {"JPEG", "MPO"}
        return _upright(_decode_jpeg(path, image) if is_jpeg else _decode(image), orientation)


def read_size(path: Path) -> tuple[int, int]:
    """The width and height that `read_image` would give, from the header alone."""
    with _opened(path) as image:
        width, height = image.size
        return (height, width) if _orientation(image) in {5, 6, 7, 8} else (width, height)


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
    soft = image.mode != "P" and values.max() == 255 and (values == values[..., :1]).all()
    marked = (values > (127 if soft else 0)).any(axis=2)
    return _upright(np.asarray(marked, np.uint8), orientation) > 0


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


def _check_header(image: Image.Image, file_bytes: int) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise ImageError(_TOO_MANY_PIXELS)
    if image.mode in {"I", "F"}:
        raise ImageError("its pixels are signed or have 32 bits. Save it with 8 or 16 bits.")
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
    if orientation not in _TURNS:
        return pixels
    return np.array(Image.fromarray(pixels).transpose(_TURNS[orientation]))


def _decode_jpeg(path: Path, image: Image.Image) -> NDArray[np.uint8]:
    try:
        return np.asarray(simplejpeg.decode_jpeg(path.read_bytes(), "BGR", strict=True))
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
