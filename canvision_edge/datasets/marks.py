"""Turns boxes, outlines and masks into marks. Coordinates count pixel edges, from 0."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from canvision_edge.datasets.samples import Mark, Size

_OVERHANG = 0.5
"""How far a mark may reach past the photo, as a share of its side, and still be clipped to it."""


def box_mark(kind: str, points: ArrayLike, size: Size) -> Mark:
    """The box round some x, y points, clipped to the photo and at least one pixel wide.

    Raises:
        ValueError: It has no kind, or does not lie on the photo.
    """
    if not kind.strip():
        raise ValueError("a mark has no class name")
    corners, sides = np.reshape(points, (-1, 2)), np.array(size)
    low, high = corners.min(axis=0), corners.max(axis=0)
    near = (low >= -_OVERHANG * sides) & (high <= (1 + _OVERHANG) * sides)
    if not (near & (high >= 0) & (low <= sides)).all():
        raise ValueError(
            f"a mark from ({low[0]:g}, {low[1]:g}) to ({high[0]:g}, {high[1]:g}) "
            f"lies outside the photo of {size[0]}×{size[1]} pixels"
        )
    start = np.clip(np.rint(low), 0, sides - 1).astype(int)
    end = np.clip(np.rint(high), start + 1, sides).astype(int)
    (x, y), (width, height) = start.tolist(), (end - start).tolist()
    return Mark(kind.strip(), (x, y, width, height))


def outline_mark(
    kind: str, outlines: Sequence[ArrayLike], size: Size, *, filled: bool = True
) -> Mark:
    """One mark from polygons of x, y points, or from open lines if not `filled`."""
    polygons = [np.reshape(outline, (-1, 2)) for outline in outlines]
    mark = box_mark(kind, np.concatenate(polygons), size)
    origin, sides = np.reshape(mark.box, (2, 2))
    canvas = np.zeros(sides[::-1], np.uint8)
    for polygon in polygons:
        # OpenCV counts pixel centres, so the box's edges go to its outermost pixels.
        points = [np.rint((polygon - origin) * (sides - 1) / sides).astype(np.int32)]
        if filled:
            cv2.fillPoly(canvas, points, (1,))
        else:
            cv2.polylines(canvas, points, isClosed=False, color=(1,))
    return mark if canvas.all() or not canvas.any() else Mark(mark.kind, mark.box, canvas > 0)


def turned_box_mark(kind: str, corners: Sequence[float], degrees: float, size: Size) -> Mark:
    """A box from its left, top, right and bottom, turned clockwise about its middle as in CVAT."""
    if not degrees:
        return box_mark(kind, corners, size)
    left, top, right, bottom = corners
    middle, sides = ((left + right) / 2, (top + bottom) / 2), (right - left, bottom - top)
    return outline_mark(kind, [cv2.boxPoints((middle, sides, degrees))], size)


def mask_marks(kind: str, mask: NDArray[np.bool_]) -> list[Mark]:
    """One mark for each connected piece of a (height, width) mask."""
    left, top, columns, rows = cv2.boundingRect(mask.view(np.uint8))
    if not columns:
        return []
    marked = mask[top : top + rows, left : left + columns]  # most of a large mask is empty
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(marked.astype(np.uint8))
    return [
        Mark(kind, (left + x, top + y, w, h), pieces[y : y + h, x : x + w] == piece)
        for piece, (x, y, w, h, _) in enumerate(stats[1:].tolist(), 1)
    ]


def check_size(declared: tuple[float | None, float | None], size: Size) -> None:
    """Refuse labels that were drawn on a picture of another size. Zero or None is no claim."""
    if all(declared) and declared != size:
        turned = " once upright (the labels may ignore its EXIF rotation)"
        raise ValueError(
            f"the labels are for {declared[0]:g}×{declared[1]:g} pixels, but the photo has "
            f"{size[0]}×{size[1]}{turned if declared[::-1] == size else ''}"
        )
