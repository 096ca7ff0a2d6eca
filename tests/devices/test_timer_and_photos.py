import time

import cv2
import numpy as np
import pytest

from canvision_edge.core import ImageError
from canvision_edge.devices import Arrival
from canvision_edge.devices.photos import PhotoCamera
from canvision_edge.devices.timer import TimerTrigger


def test_cans_keep_their_due_times_however_late_they_are_read():
    timer = TimerTrigger(60_000)
    first = timer.wait(10)
    assert first.at_ns <= time.monotonic_ns()
    time.sleep(0.02)
    later = [timer.wait(0) for _ in range(10)]
    assert [(can.index, can.at_ns - first.at_ns) for can in later] == [
        (index, index * 1_000_000) for index in range(1, 11)
    ]


def test_timer_gives_up_when_no_can_is_due():
    assert TimerTrigger(1e-320).wait(0.001) is None


@pytest.fixture
def photos(tmp_path):
    paths = [tmp_path / f"{grey}.png" for grey in range(3)]
    for grey, path in enumerate(paths):
        cv2.imwrite(str(path), np.full((64, 64, 3), grey, np.uint8))
    return paths


def grey(camera, index):
    return camera.capture(Arrival(index, 0), 0)[0, 0, 0]


def test_photo_follows_the_can_even_when_cans_are_left_out(photos):
    camera = PhotoCamera(photos)
    assert [grey(camera, index) for index in (0, 2, 3, 7)] == [0, 2, 0, 1]


def test_only_the_photos_that_fit_are_kept(photos):
    camera = PhotoCamera(photos, memory_bytes=2 * 64 * 64 * 3)
    for index, path in enumerate(photos):
        grey(camera, index)
        path.unlink()
    assert [grey(camera, 3), grey(camera, 4)] == [0, 1]
    with pytest.raises(ImageError):
        grey(camera, 5)
