"""The locator's edge map."""

import numpy as np

from canvision_edge.vision.locate import edge_map


def test_an_edge_map_does_not_depend_on_where_its_memory_lies():
    rng = np.random.default_rng(0)
    image = rng.integers(256, size=(192, 144, 3), dtype=np.uint8)
    ballast, maps = [], set()
    for _ in range(60):
        ballast += [np.zeros(size, np.float32) for size in rng.integers(1, 9000, 3)]
        maps.add(edge_map(image, (47, 63)).tobytes())
    assert len(maps) == 1
