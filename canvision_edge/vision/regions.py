"""Applies an engineer's regions to the grid of patches."""

import numpy as np

from canvision_edge.core import ConfigError
from canvision_edge.core.rules import Region, ViewRules
from canvision_edge.vision.arrays import STRIDE_PX, Flags, Floats
from canvision_edge.vision.preprocess import Framing


def cell_weights(framing: Framing, rules: ViewRules) -> Floats:
    """For each patch, one over its limit, or 0 where it is not scored.

    Raises:
        ConfigError: A region misses the can, or nothing is left to inspect.
    """
    weights = np.ones(framing.cells.shape, np.float32)
    for zone in rules.zones:
        weights[_touched(framing, zone.box)] = 1 / zone.limit
    for region in rules.ignore:
        weights[_touched(framing, region)] = 0
    weights[~framing.cells] = 0
    if not weights.any():
        raise ConfigError("The regions to ignore cover the whole can. Make them smaller.")
    return weights


def _touched(framing: Framing, region: Region) -> Flags:
    """The patches that see any of a region."""
    spans = []
    for axis, count in enumerate(framing.cells.shape[::-1]):
        middles = (np.arange(count) + 0.5) * STRIDE_PX + framing.home[axis]
        scale = framing.canvas[axis] / framing.frame[axis]
        start, end = region[axis] * scale, (region[axis] + region[axis + 2]) * scale
        spans.append((middles + STRIDE_PX > start) & (middles - STRIDE_PX < end))
    touched = np.outer(spans[1], spans[0])
    if not (touched & framing.cells).any():
        width, height = framing.frame
        raise ConfigError(
            f"The region {list(region)} lies outside the can. Give x, y, width and height in "
            f"pixels of a {width}×{height} frame, like those the model was trained on."
        )
    return touched
