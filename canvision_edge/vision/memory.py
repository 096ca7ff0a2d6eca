"""Keeps the C library from handing a view's working memory back between cans."""

import numpy as np

_BLOCK_BYTES = 24 * 2**20


def keep_freed_memory() -> None:
    """Free one large, untouched block, which raises glibc's thresholds to its size.

    Otherwise each view's arrays are mapped afresh, and the page faults add a third to its time.
    See "dynamic mmap threshold" in mallopt(3).
    """
    np.empty(_BLOCK_BYTES, np.uint8)
