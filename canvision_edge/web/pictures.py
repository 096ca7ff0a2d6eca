"""Pictures as a browser gets them."""

import cv2
import numpy as np

from canvision_edge.core import Box
from canvision_edge.vision.arrays import Floats, Image
from canvision_edge.vision.drawing import heat_map
from canvision_edge.vision.model import Model
from canvision_edge.vision.preprocess import preprocess
from canvision_edge.vision.resize import resize

_LONGEST_PX = 720


def encode(image: Image, scores: Floats | None = None, window: Box | None = None) -> bytes:
    """A JPEG for the screen, with the heat map if there are scores. The page draws the boxes."""
    rows, columns = image.shape[:2]
    if (scale := min(_LONGEST_PX / max(rows, columns), 1)) < 1:
        image = resize(image, (max(round(columns * scale), 1), max(round(rows * scale), 1)))
    if scores is not None and window is not None:
        x, y, width, height = (round(side * scale) for side in window)
        image = heat_map(image, scores.astype(np.float32), (x, y, width, height))
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def usual_can(model: Model) -> Image:
    """The model's reference can, moved to the usual place, in which regions are drawn."""
    framing = model.framing
    across, down = np.subtract(framing.home, preprocess(model.reference, framing).corner)
    shift = np.array([[1, 0, across], [0, 1, down]], np.float32)
    moved = cv2.warpAffine(model.reference, shift, framing.canvas, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(moved, np.uint8)


def sharpness(image: Image) -> float:
    """Edge strength over brightness, in percent. It peaks at focus, and means nothing alone."""
    grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (3, 3), 0)
    spread = cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1].item()
    return float(100 * spread / max(cv2.mean(grey)[0], 1))
