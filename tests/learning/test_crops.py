"""Training crops show what they are drawn for."""

from types import SimpleNamespace

import numpy as np
import pytest

from canvision_edge.learning.crops import CropSampler
from canvision_edge.learning.photos import Photo
from canvision_edge.learning.recipe import Recipe
from canvision_edge.vision.preprocess import Framing

SIZE = (160, 208)


@pytest.mark.parametrize(
    "place", [np.s_[:3, 70:76], np.s_[-3:, -3:], np.s_[100:106, :3], np.s_[100, 80:90]]
)
def test_a_small_mark_stays_in_its_crop_even_at_the_edge(place):
    marks = np.zeros(SIZE[::-1], np.uint8)
    marks[place] = 1
    pixels = np.full((*marks.shape, 3), 100, np.uint8)
    photo = Photo(SimpleNamespace(label=None), pixels, 100, (0, 0), 1, 1, marks, 0)
    framing = Framing(SIZE, SIZE, (0, 0), np.full_like(marks, 255), 0.3, None)
    sampler = CropSampler([photo], framing, Recipe(synthetic_share=0), np.random.default_rng(0))
    assert all((sampler.defective((96, 96)).labels == 1).any() for _ in range(100))
