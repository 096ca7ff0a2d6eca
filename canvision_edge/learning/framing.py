"""Learns from good photos where the can is, and chooses the working size."""

from collections.abc import Sequence

import cv2
import numpy as np
from skimage.registration import phase_cross_correlation

from canvision_edge.core import Box
from canvision_edge.vision.arrays import STRIDE_PX, Floats, Image, Size
from canvision_edge.vision.locate import Locator, edge_map
from canvision_edge.vision.preprocess import Framing
from canvision_edge.vision.resize import resize

VISIBLE_PX = 3
"""A defect must be this many working pixels long to be seen."""

USUAL_PIXELS = 61_000
MOST_PIXELS = 640_000
_MIN_SIDE_PX = 96
_THUMBNAIL_PIXELS = 3_000
_MARGIN = 0.04  # round the can's outline, as a share of its longer side
_MIN_MATCH = 0.6
_MAX_BELT_DETAIL = 0.6  # against the can's


def fit_framing(
    photos: Sequence[Image],
    frame: Size,
    smallest_defect_px: float | None,
    *,
    locate: bool = True,
    window: Size | None = None,
) -> Framing:
    """Choose what is scored.

    Args:
        photos: Some good photos, at any size.
        frame: Their usual original size.
        smallest_defect_px: The length in original pixels that must stay visible.
        locate: False to score the whole frame even if a can stands out in it.
        window: The working size, if an existing encoder fixes it.
    """
    thumbnail = _scaled(frame, (_THUMBNAIL_PIXELS / (frame[0] * frame[1])) ** 0.5)
    found = _find_can([edge_map(photo, thumbnail) for photo in photos]) if locate else None
    locator, (x, y, width, height), shape = found or (None, (0, 0, *thumbnail), None)

    region = (frame[0] * width / thumbnail[0], frame[1] * height / thumbnail[1])
    area = region[0] * region[1]
    wanted = max((USUAL_PIXELS / area) ** 0.5, VISIBLE_PX / (smallest_defect_px or np.inf))
    scale = min(wanted, (MOST_PIXELS / area) ** 0.5, 1.0)
    sides = (max(round(s * scale / STRIDE_PX) * STRIDE_PX, _MIN_SIDE_PX) for s in region)
    columns, rows = window or sides
    canvas = round(columns * thumbnail[0] / width), round(rows * thumbnail[1] / height)
    outline = np.full((rows, columns), 255, np.uint8)
    if shape is not None:
        outline[cv2.resize(shape, (columns, rows)) < 128] = 0
    home = round(x * columns / width), round(y * rows / height)

    plain = Framing(frame, canvas, home, outline, 1.0, locator)
    cans = (plain.cut(resize(photo, canvas), home)[outline > 0] for photo in photos)
    contrast = float(np.median([can.std() / max(can.mean(), 1) for can in cans]))
    return Framing(frame, canvas, home, outline, max(contrast, 0.05), locator)


def _scaled(size: Size, scale: float) -> Size:
    return max(round(size[0] * scale), 8), max(round(size[1] * scale), 8)


def _find_can(maps: list[Floats]) -> tuple[Locator, Box, Image] | None:
    """A locator, the can's window in the edge map and its shape there.

    None unless one object, the same in each photo, stands out against a plainer surround.
    """
    maps = [edges / max(float(edges.mean()), 1e-6) for edges in maps]
    usual = _register(maps)
    rows, columns = usual.shape
    plain, busy = np.quantile(usual, [0.1, 0.98])
    strong = (usual > plain + 0.3 * (busy - plain)).astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(strong)
    areas = stats[1:, cv2.CC_STAT_AREA]
    if not len(areas):
        return None
    pieces = np.isin(labels, 1 + np.flatnonzero(areas >= 0.05 * areas.max()))
    hull = cv2.convexHull(cv2.findNonZero(pieces.astype(np.uint8)))
    body = cv2.fillConvexPoly(np.zeros((rows, columns), np.uint8), hull, 255)
    on_border = np.concatenate([body[0], body[-1], body[:, 0], body[:, -1]]).mean() / 255
    if on_border > 0.25 or not 0.03 < body.mean() / 255 < 0.9:
        return None
    if np.median(usual[body == 0]) > _MAX_BELT_DETAIL * usual[body > 0].mean():
        return None

    reach = 2 * round(_MARGIN * max(cv2.boundingRect(hull)[2:])) + 1
    shape = np.asarray(cv2.dilate(body, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach,) * 2)))
    x, y, width, height = cv2.boundingRect(shape)
    window = np.s_[y : y + height, x : x + width]
    locator = Locator((columns, rows), usual[window].copy())
    if np.median([locator.find(edges, (x / columns, y / rows))[2] for edges in maps]) < _MIN_MATCH:
        return None
    return locator, (x, y, width, height), np.asarray(shape[window], np.uint8)


def _register(maps: list[Floats]) -> Floats:
    """The median of the edge maps, once each is moved to the can's usual place."""
    usual = np.median(maps, axis=0)
    for _ in range(3):
        shifts = np.array(
            [
                phase_cross_correlation(usual, edges, upsample_factor=4, normalization=None)[0]
                for edges in maps
            ]
        )
        moved = [
            cv2.warpAffine(
                edges,
                np.array([[1.0, 0, across], [0, 1, down]]),
                edges.shape[::-1],
                borderMode=cv2.BORDER_REPLICATE,
            )
            for edges, (down, across) in zip(maps, shifts - np.median(shifts, 0), strict=True)
        ]
        usual = np.median(moved, axis=0)
    return np.asarray(usual, np.float32)
