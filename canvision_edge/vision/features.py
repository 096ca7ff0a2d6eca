"""HOG and Haar planes: one descriptor for each 8×8 block of a view, computed once."""

from functools import cache, lru_cache

import cv2
import numpy as np
import pywt

from canvision_edge.vision.arrays import Floats, Integers

BLOCK_PX = 8
HOG_PLANES = 9
HAAR_PLANES = 10
PLANES = HOG_PLANES + HAAR_PLANES


def feature_planes(picture: Floats) -> Floats:
    """HOG, then Haar planes of a standardised colour picture: (rows/8, columns/8, 19)."""
    return grey_planes(np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), np.float32))


def grey_planes(grey: Floats) -> Floats:
    """The same of a (rows, columns) picture.

    Energies are given as square roots, so that a glint does not drown a faint edge.
    """
    planes = np.concatenate([hog(grey), haar(grey)], axis=2)
    np.sqrt(planes[..., :-1], out=planes[..., :-1])
    return planes


def hog(grey: Floats) -> Floats:
    """Mean gradient magnitude in nine unsigned directions: (rows/8, columns/8, 9), float32.

    These are the cell histograms of Dalal and Triggs (2005), as ``skimage.feature.hog`` forms
    them. Blocks are not normalised, because local contrast is evidence of a defect. OpenCV's angles
    are good to about 0.3°, so a gradient that near a bin's border may land in the next bin.
    """
    rows, columns = grey.shape[0] // BLOCK_PX, grey.shape[1] // BLOCK_PX
    magnitude, angle = cv2.cartToPolar(
        cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=1)
    )
    angle *= np.float32(HOG_PLANES / np.pi)
    slots = _first_slots(rows, columns) + angle.astype(np.int32).ravel()
    signed = np.bincount(slots, magnitude.ravel(), rows * columns * _SIGNED_BINS)
    unsigned: Floats = signed.astype(np.float32).reshape(-1, _SIGNED_BINS) @ _FOLD
    return unsigned.reshape(rows, columns, HOG_PLANES)


def haar(grey: Floats) -> Floats:
    """A three-level Haar transform, summarised by block: (rows/8, columns/8, 10), float32.

    Planes 0 to 8 are the mean absolute horizontal, vertical and diagonal detail, finest level
    first, each divided by its wavelet's width. Plane 9 is the block's mean.
    """
    rows, columns = grey.shape[0] // BLOCK_PX, grey.shape[1] // BLOCK_PX
    blocks = grey.reshape(rows, BLOCK_PX, columns, BLOCK_PX).swapaxes(1, 2).reshape(-1, BLOCK_PX**2)
    basis, pooling = _haar_matrices()
    coefficients = blocks @ basis
    mean = coefficients[:, -1] / BLOCK_PX
    planes: Floats = np.abs(coefficients, out=coefficients) @ pooling
    planes[:, -1] = mean
    return planes.reshape(rows, columns, HAAR_PLANES)


_SIGNED_BINS = 2 * HOG_PLANES + 1  # the last takes an angle of exactly 360°
_FOLD = np.eye(HOG_PLANES, dtype=np.float32)[np.arange(_SIGNED_BINS) % HOG_PLANES] / BLOCK_PX**2


@lru_cache(maxsize=16)
def _first_slots(rows: int, columns: int) -> Integers:
    """For each pixel, where its block's histogram starts."""
    blocks = np.arange(rows * columns).reshape(rows, columns) * _SIGNED_BINS
    return blocks.repeat(BLOCK_PX, 0).repeat(BLOCK_PX, 1).ravel()


@cache
def _haar_matrices() -> tuple[Floats, Floats]:
    """The transform of one block as a matrix, and the matrix that averages each band."""
    impulses = np.eye(BLOCK_PX**2).reshape(-1, BLOCK_PX, BLOCK_PX)
    mean, *levels = pywt.wavedec2(impulses, "haar", level=3)
    bands = [band for level in reversed(levels) for band in level] + [mean]
    basis = np.hstack([band.reshape(BLOCK_PX**2, -1) for band in bands])
    counts = [band[0].size for band in bands]
    pooling = np.diag(1 / (BLOCK_PX * np.sqrt(counts))).repeat(counts, axis=0)
    return basis.astype(np.float32), pooling.astype(np.float32)
