"""The few numbers of an examination in which drift shows."""

from enum import IntEnum

import cv2
import numpy as np

from canvision_edge.vision.arrays import Floats, Image
from canvision_edge.vision.guard import Measures
from canvision_edge.vision.inspector import Examination
from canvision_edge.vision.model import Model
from canvision_edge.vision.preprocess import preprocess

_SMOOTHING_PX = 1.5  # about how far the locator's placing of a can varies


class Sign(IntEnum):
    """Places in a can's signs. From ``SHADE`` on, they hold a thumbnail of the can, with mean 1."""

    DARKNESS = 0
    BLUR_ACROSS = 1
    BLUR_DOWN = 2
    ACROSS = 3  # the can's place, as a share of the frame
    DOWN = 4
    TURN = 5  # about degrees
    ZOOM = 6  # about percent
    SMEAR = 7  # damage changes this and the rest
    STRANGENESS = 8
    SCORE = 9
    SHADE = 10


class SignReader:
    """Reads signs from the examinations of one model.

    Attributes:
        size: How many numbers :meth:`read` gives.
    """

    def __init__(self, model: Model) -> None:
        framing = model.framing
        self._canvas = framing.canvas
        self._grid = framing.blocks.shape[::-1]
        self._greens = 3 * np.flatnonzero(framing.blocks) + 1
        self._most_mismatch = Measures(*model.guard.good.tolist()).mismatch
        self._pose = self._pose_weights(preprocess(model.reference, framing).pixels)
        if framing.locator is None:  # a part that fills the frame has no outline to go by
            self._pose[:] = 0
        self.size = Sign.SHADE + len(self._greens)

    def read(self, examination: Examination) -> Floats | None:
        """The signs, or None if no can is in view. A can that was not judged scores 1."""
        view, measures, score = examination.view, examination.measures, examination.finding.score
        if view is None or measures is None or not measures.mismatch <= self._most_mismatch:
            return None
        signs = np.empty(self.size, np.float32)
        signs[Sign.SHADE :] = shade = self._thumbnail(view.pixels)
        signs[: Sign.SHADE] = (
            measures.darkness,
            measures.blur_across,
            measures.blur_down,
            view.corner[0] / self._canvas[0],
            view.corner[1] / self._canvas[1],
            *(self._pose @ shade).tolist(),
            measures.smear,
            measures.strangeness,
            1 if score is None else min(score, 1),
        )
        return signs if np.isfinite(signs.sum()) else None

    def _thumbnail(self, pixels: Image) -> Floats:
        levels = cv2.resize(pixels, self._grid).take(self._greens).astype(np.float32)
        levels *= len(levels) / max(float(levels.sum()), 1)
        return levels

    def _pose_weights(self, pixels: Image) -> Floats:
        """(2, blocks), which turn a change of thumbnail into a turn and a zoom.

        This is one step of Lucas and Kanade's registration, with shifts and uneven light fitted
        alongside so that they are not mistaken for either.
        """
        smooth = cv2.GaussianBlur(pixels, (0, 0), _SMOOTHING_PX)
        size = pixels.shape[1], pixels.shape[0]

        def moved(degrees: float, percent: float, x_px: float, y_px: float) -> Floats:
            motion = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, 1 + percent / 100)
            motion[:, 2] = np.add(motion[:, 2], (x_px, y_px))
            warped = cv2.warpAffine(smooth, motion, size, borderMode=cv2.BORDER_REPLICATE)
            return self._thumbnail(np.asarray(warped, np.uint8))

        slopes = [(moved(*step) - moved(*-step)) / 2 for step in np.eye(4)]
        still = moved(0, 0, 0, 0)
        rows, columns = np.divmod(self._greens // 3, self._grid[0])
        light = [
            np.ones_like(still),
            still,
            *(still * a * b for a in (rows, columns) for b in (1, a)),
        ]
        return np.asarray(np.linalg.pinv(np.transpose([*slopes, *light]))[:2], np.float32)
