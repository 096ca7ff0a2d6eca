"""HOG and Haar planes agree with scikit-image and PyWavelets."""

import cv2
import numpy as np
import pytest
import pywt
from skimage.feature import hog as reference_hog

from canvision_edge.vision.features import feature_planes, haar, hog
from canvision_edge.vision.resize import resize


@pytest.fixture(params=[(64, 96), (128, 48)])
def grey(request):
    noise = np.random.default_rng(0).standard_normal(request.param, np.float32)
    return cv2.GaussianBlur(noise, (0, 0), 1.2) * 4


def test_hog_matches_scikit_image(grey):
    """Once normalised alike, under 1% of the weight lies in another bin."""
    expected = reference_hog(
        grey, cells_per_block=(1, 1), block_norm="L1", feature_vector=False
    ).squeeze()
    histograms = hog(grey)
    difference = np.abs(histograms / histograms.sum(2, keepdims=True) - expected)
    assert difference.sum(2).mean() / 2 < 0.01
    assert np.median(difference) < 1e-5


def test_hog_keeps_contrast():
    """A ramp of slope 1 has a central difference of 2, all in the first direction."""
    ramp = np.tile(np.arange(32, dtype=np.float32), (32, 1))
    np.testing.assert_allclose(hog(ramp)[1, 1], [2] + [0] * 8, atol=1e-5)
    np.testing.assert_allclose(hog(-ramp.T.copy())[1, 1], [0] * 4 + [2] + [0] * 4, atol=1e-5)


def test_haar_matches_pywavelets(grey):
    mean, *levels = pywt.wavedec2(grey, "haar", level=3)
    rows, columns = mean.shape
    expected = [
        np.abs(band).reshape(rows, -1, columns, len(band) // rows).mean((1, 3)) / 2**level
        for level, bands in enumerate(reversed(levels), 1)
        for band in bands
    ]
    np.testing.assert_allclose(haar(grey), np.dstack([*expected, mean / 8]), atol=1e-5)


def test_a_flat_picture_has_only_its_mean():
    planes = feature_planes(np.full((32, 48, 3), -1.5, np.float32))
    assert planes.shape == (4, 6, 19)
    np.testing.assert_allclose(planes[..., -1], -1.5, atol=1e-5)
    np.testing.assert_allclose(planes[..., :-1], 0, atol=1e-3)


@pytest.mark.parametrize("x", range(200, 212))
def test_shrinking_loses_no_thin_line(x):
    image = np.zeros((300, 1456, 3), np.uint8)
    image[:, x] = 255
    assert resize(image, (250, 100)).max() >= 15
