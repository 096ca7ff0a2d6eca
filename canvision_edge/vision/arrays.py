"""The array types of the package. Shapes are rows first; sizes are (width, height)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""(rows, columns, 3) in blue, green, red order, or (rows, columns) for one channel."""

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Integers = NDArray[np.integer[Any]]
Size = tuple[int, int]

PATCH_PX = 32
STRIDE_PX = 16
"""Patches are 32×32 working pixels, and this far apart. A cell is a patch's central 16×16."""
