"""Tells whether a photo is one that training saw."""

import hashlib

from canvision_edge.vision.arrays import Image

_ROWS = 256


def fingerprint(image: Image) -> int:
    """A signed 64-bit number for a decoded photo. It survives renaming and lossless saving."""
    digest = hashlib.sha256(image[:: len(image) // _ROWS + 1].tobytes()).digest()
    return int.from_bytes(digest[:8], signed=True)
