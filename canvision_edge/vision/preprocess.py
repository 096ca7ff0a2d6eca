"""From a frame to the picture that is scored. Training and the daemon both come through here."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from canvision_edge.vision.arrays import STRIDE_PX, Flags, Floats, Image, Size
from canvision_edge.vision.features import BLOCK_PX
from canvision_edge.vision.locate import Locator, edge_map
from canvision_edge.vision.resize import resize

_DENOISE_SIGMA_PX = 0.5


@dataclass(frozen=True, eq=False)
class Framing:
    """Which part of a frame is scored, and how large.

    Attributes:
        frame: The usual size of the training photos.
        canvas: The size of a whole frame at the working scale.
        home: Where on the canvas the window's top left corner usually lies.
        outline: The window, in multiples of 16 pixels: 255 on the can and 0 on the belt.
        contrast: A good can's standard deviation divided by its mean.
        locator: None for a part that fills the frame.
    """

    frame: Size
    canvas: Size
    home: tuple[int, int]
    outline: Image
    contrast: float
    locator: Locator | None

    @property
    def window(self) -> Size:
        """The working size."""
        return self.outline.shape[1], self.outline.shape[0]

    @property
    def scale(self) -> float:
        """Working pixels for each pixel of the frame."""
        return math.sqrt(math.prod(self.canvas) / math.prod(self.frame))

    @cached_property
    def cells(self) -> Flags:
        """(rows/16, columns/16), true for each patch that shows some of the can."""
        return np.asarray(self._cover(STRIDE_PX) > 0.1)

    @cached_property
    def blocks(self) -> Flags:
        """(rows/8, columns/8), true for each block of the feature planes that is wholly inside."""
        return np.asarray(self._cover(BLOCK_PX) == 1)

    def _cover(self, step_px: int) -> Floats:
        rows, columns = (side // step_px for side in self.outline.shape)
        return np.asarray(self.outline.reshape(rows, step_px, columns, -1).mean((1, 3)) / 255)

    def cut(self, canvas: Image, corner: tuple[int, int]) -> Image:
        """The window at ``corner``. Past the canvas's edge, the edge repeats."""
        (left, top), (width, height) = corner, self.window
        right, bottom = left + width - self.canvas[0], top + height - self.canvas[1]
        inside = canvas[max(top, 0) : top + height, max(left, 0) : left + width]
        borders = (max(-top, 0), max(bottom, 0), max(-left, 0), max(right, 0))
        return np.asarray(cv2.copyMakeBorder(inside, *borders, cv2.BORDER_REPLICATE))


@dataclass(frozen=True, eq=False)
class View:
    """A frame made ready for scoring.

    Attributes:
        pixels: The denoised window.
        picture: The same standardised, float32, and zero on the belt.
        corner: Where the window was on the canvas.
        brightness: The can's mean level, 0 to 255.
        match: How like a can the window's edges are, up to 1.
        zoom: Working pixels for each pixel of this frame.
    """

    pixels: Image
    picture: Floats
    corner: tuple[int, int]
    brightness: float
    match: float
    zoom: float


def preprocess(image: Image, framing: Framing) -> View:
    """Locate the can, bring it to the working size, denoise and standardise it."""
    canvas = resize(image, framing.canvas)
    corner, match = framing.home, 1.0
    if locator := framing.locator:
        usual = corner[0] / framing.canvas[0], corner[1] / framing.canvas[1]
        left, top, match = locator.find(edge_map(canvas, locator.size), usual)
        corner = round(left * framing.canvas[0]), round(top * framing.canvas[1])
    pixels = np.asarray(
        cv2.GaussianBlur(framing.cut(canvas, corner), (3, 3), _DENOISE_SIGMA_PX), np.uint8
    )
    outline = framing.outline if locator else None
    brightness = sum(cv2.mean(pixels, outline)[:3]) / 3
    picture = standardise(pixels, brightness, framing.contrast, outline)
    zoom = math.sqrt(math.prod(framing.canvas) / math.prod(image.shape[:2]))
    return View(pixels, picture, corner, brightness, match, zoom)


def standardise(pixels: Image, brightness: float, contrast: float, outline: Image | None) -> Floats:
    """Remove the light's strength, so that a usual can has mean 0 and variance 1.

    The divisor is the model's contrast and not the photo's own, which a defect would change.
    """
    gain = 1 / (max(brightness, 1.0) * contrast)
    picture = cv2.addWeighted(pixels, gain, pixels, 0, -1 / contrast, dtype=cv2.CV_32F)
    if outline is not None:
        picture = cv2.copyTo(picture, outline, np.zeros_like(picture))
    return np.asarray(picture)
