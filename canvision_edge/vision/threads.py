"""Keeps the numerical libraries from starting threads of their own."""

import cv2
from threadpoolctl import threadpool_limits


def use_one_thread() -> None:
    """Make OpenCV and BLAS work on the calling thread, for the whole process.

    A view is too small to gain from their pools, whose idle threads spin on the other views' cores.
    """
    cv2.setNumThreads(1)
    threadpool_limits(1)
