"""Finds the can in a frame by matching its edges."""

from dataclasses import dataclass

import cv2
import numpy as np

from canvision_edge.vision.arrays import Floats, Image, Size
from canvision_edge.vision.resize import resize

OVERHANG = 0.12
"""How far the can's window may reach past the frame, as a share of the frame."""


def edge_map(image: Image, size: Size) -> Floats:
    """How much detail each part of a frame holds, as a float32 thumbnail of the given size."""
    grey = cv2.cvtColor(resize(image, (2 * size[0], 2 * size[1])), cv2.COLOR_BGR2GRAY)
    across, down = cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)
    # OpenCV's roots round differently from call to call, so that a seed would not repeat a model.
    strength = np.sqrt(np.square(across) + np.square(down))
    return np.asarray(np.sqrt(cv2.resize(strength, size, interpolation=cv2.INTER_AREA)))


@dataclass(frozen=True, eq=False)
class Locator:
    """A can's usual edges.

    Attributes:
        size: Of the whole frame's edge map.
        template: The mean edge map of the window round a good can.
    """

    size: Size
    template: Floats

    def find(self, edges: Floats, usual: tuple[float, float]) -> tuple[float, float, float]:
        """The window's left and top as shares of the frame, and the match's correlation.

        It looks within half a window of the ``usual`` left and top. Farther off stands the next
        can, which would match better than a damaged one and be judged in its place.
        """
        pad_x, pad_y = (round(OVERHANG * side) for side in self.size)
        padded = cv2.copyMakeBorder(edges, pad_y, pad_y, pad_x, pad_x, cv2.BORDER_REPLICATE)
        matches = np.asarray(
            cv2.matchTemplate(padded, self.template, cv2.TM_CCOEFF_NORMED), np.float32
        )
        down, across = np.ogrid[-pad_y : len(matches) - pad_y, -pad_x : matches.shape[1] - pad_x]
        rows, columns = self.template.shape
        near_x, near_y = np.multiply(usual, self.size)
        near = (abs(across - near_x) <= columns / 2) & (abs(down - near_y) <= rows / 2)
        _, match, _, (x, y) = cv2.minMaxLoc(matches, near.astype(np.uint8))
        left, top = _summit(matches[y], x) - pad_x, _summit(matches[:, x], y) - pad_y
        return left / self.size[0], top / self.size[1], match


def _summit(values: Floats, peak: int) -> float:
    """The top of the parabola through a peak and its neighbours."""
    if not 0 < peak < len(values) - 1:
        return peak
    before, at, after = (float(value) for value in values[peak - 1 : peak + 2])
    return peak + 0.5 * (after - before) / max(2 * at - before - after, 1e-9)
