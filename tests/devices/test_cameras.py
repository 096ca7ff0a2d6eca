"""The real camera code, on simulated modules and a real video file."""

import os
import sys
import time
from collections import deque
from contextlib import ExitStack, closing
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from canvision_edge.core import ImageError
from canvision_edge.devices import Arrival, stream
from canvision_edge.devices.config import VideoConfig
from canvision_edge.devices.live import LiveCamera
from canvision_edge.devices.opencv import OpenCvSensor
from canvision_edge.devices.picamera import PiSensor, load_library
from canvision_edge.devices.sensor import CameraError
from canvision_edge.simulation.picamera import library
from canvision_edge.vision.decode import read_image
from tests.devices.boards import (
    LOCKED,
    PATIENCE_S,
    PERIOD_NS,
    SIZE,
    module,
    patiently,
    pi_config,
    stamp_of,
    start_stream,
    until,
)


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.mark.parametrize("others", [[], ["/base/i2c@80000/imx296@1a"], ["/a", "/z"]])
def test_a_view_is_bound_by_id_whichever_other_cameras_are_there(others):
    wanted, rest = module(), [module(name) for name in others]
    with closing(PiSensor(library(*rest, wanted), pi_config(id="i2c@88000"), LOCKED)):
        assert [camera.in_use for camera in (wanted, *rest)] == [True] + [False] * len(rest)
    assert not wanted.in_use


@pytest.mark.parametrize(
    ("cameras", "settings", "message"),
    [
        ([], {}, "No camera is connected"),
        (["/a", "/b"], {}, r"Several cameras .* /b \(simulated\), /a"),
        (["/a"], {"id": "/b"}, 'No camera has "/b"'),
        (["/a"], {"size": (2000, 1000)}, r"offers \[1456, 1000\]"),
    ],
)
def test_failing_to_open_gives_the_remedy_and_leaves_no_camera_open(cameras, settings, message):
    modules = [module(name) for name in cameras]
    with pytest.raises(CameraError, match=message):
        PiSensor(library(*modules), pi_config(**settings), LOCKED)
    assert not any(camera.in_use for camera in modules)


def test_a_control_that_the_camera_lacks_closes_it():
    lens, focused = module(), LOCKED.model_copy(update={"lens_dioptres": 3.0})
    with pytest.raises(CameraError, match="not advertised"):
        PiSensor(library(lens), pi_config(), focused)
    assert not lens.in_use


def test_pixels_arrive_as_from_a_file_with_red_red_and_white_white(tmp_path):
    """The width is not a whole number of the camera's padded rows."""
    scene = np.random.default_rng(0).integers(0, 256, (SIZE[1], SIZE[0], 3), np.uint8)
    scene[:8, :8], scene[8:16, :8] = (0, 0, 255), 255
    cv2.imwrite(str(tmp_path / "scene.png"), scene)
    with closing(PiSensor(library(module(expose=lambda *_: scene)), pi_config(), LOCKED)) as sensor:
        frame = sensor.read(PATIENCE_S)
    assert np.array_equal(frame.image, read_image(tmp_path / "scene.png"))
    assert LOCKED.confirmed_by(frame.controls)


def test_each_shot_is_the_first_frame_after_its_own_trigger_however_late_it_is_fetched(stack):
    camera = start_stream(stack, module())
    camera.wait_ready()
    shots = {after_ms: LiveCamera(camera, pi_config(), after_ms=after_ms) for after_ms in (0, 25)}
    first_ns = time.monotonic_ns()
    cans = [Arrival(index, first_ns + index * 13_700_000) for index in range(12)]
    camera.first_frame(cans[6].at_ns, patiently())  # half of the cans are now in the past
    for can in cans:
        for after_ms, shot in shots.items():
            lag_ns = stamp_of(shot.capture(can, patiently())) - can.at_ns - after_ms * 10**6
            assert 0 <= lag_ns < PERIOD_NS


def test_views_of_a_mirror_are_two_areas_of_one_frame(stack):
    def counter(size, _metadata, at_ns):
        image = np.full((size[1], size[0], 3), at_ns // PERIOD_NS % 200, np.uint8)
        image[:, 64:] += 1
        return image

    camera = start_stream(stack, module(expose=counter), size=(128, 96))
    camera.wait_ready()
    can = Arrival(0, time.monotonic_ns())
    left, right = (
        LiveCamera(camera, pi_config(size=(128, 96), area=(x, 0, 64, 96))).capture(can, patiently())
        for x in (0, 64)
    )
    assert left.shape == (96, 64, 3)
    assert np.array_equal(left + 1, right)


def test_a_can_gets_neither_a_later_frame_nor_one_that_has_served_another(stack):
    camera = start_stream(stack, module())
    view, first_ns = LiveCamera(camera, pi_config()), camera.first_frame(0, patiently()).at_ns
    with pytest.raises(CameraError, match="no frame from the moment"):
        view.capture(Arrival(0, first_ns - 2 * PERIOD_NS), patiently())
    view.capture(Arrival(1, first_ns - 2), patiently())
    with pytest.raises(ImageError, match="within one frame"):
        view.capture(Arrival(2, first_ns - 1), patiently())


@pytest.mark.parametrize(
    ("habits", "mode", "message"),
    [
        ({"obeys": False}, None, "set to 500 µs .* reports 88 µs"),
        ({}, "other", "calibrated as other"),
    ],
)
def test_frames_that_do_not_confirm_the_calibration_are_never_used(stack, habits, mode, message):
    camera = start_stream(stack, module(**habits), mode=mode, fps=240)
    with pytest.raises(CameraError, match=message):
        camera.wait_ready()
    assert camera.first_frame(0, 0) is None


@pytest.fixture
def picamera2_on_a_pi_5(monkeypatch):
    monkeypatch.setenv("LIBCAMERA_RPI_CONFIG_FILE", "")
    platform, colours = SimpleNamespace(name="PISP"), SimpleNamespace(Sycc=str)
    stand_in = SimpleNamespace(Picamera2=None, get_platform=lambda: platform, ColorSpace=colours)
    for name in ("picamera2", "libcamera"):
        monkeypatch.setitem(sys.modules, name, stand_in)


def test_with_a_hardware_trigger_a_pause_is_no_fault_but_a_missing_frame_is(
    stack, monkeypatch, picamera2_on_a_pi_5
):
    lens = module(pulses=deque())
    load_library(hardware_trigger=True)
    assert os.environ["LIBCAMERA_RPI_CONFIG_FILE"].endswith("pisp.yaml")
    reads, read = [], PiSensor.read
    ten_minutes = round(600 / stream.READ_S)

    def hurried(sensor, timeout_s):
        reads.append(timeout_s)
        return read(sensor, timeout_s * (len(reads) > ten_minutes))

    def pulse():
        lens.pulses.append(at_ns := time.monotonic_ns())
        return at_ns

    monkeypatch.setattr(PiSensor, "read", hurried)
    camera = start_stream(stack, lens, trigger_pulse_us=480)
    until(lambda: len(reads) > ten_minutes)
    lens.pause(600)
    assert (camera.fault, lens.opened) == (None, 1)
    *_, at_ns = (pulse() for _ in range(3))  # libcamera discards the first frames after a start
    assert stamp_of(camera.frame_of(at_ns, patiently()).image) == at_ns

    for _ in range(12):
        with pytest.raises(CameraError, match=r"no picture for a trigger|silent"):
            camera.frame_of(time.monotonic_ns(), 0)
    until(lambda: lens.opened == 2)


def test_without_its_longer_timeout_libcamera_gives_up_on_a_paused_line(picamera2_on_a_pi_5):
    lens = module(pulses=deque())
    load_library()
    lens.pause(2)
    assert lens.silent


@pytest.mark.parametrize(
    ("error", "message"),
    [("ValueError('numpy.dtype size changed')", "another NumPy"), ("ImportError", "from apt")],
)
def test_picamera2_that_does_not_load_is_explained(tmp_path, monkeypatch, error, message):
    (tmp_path / "picamera2.py").write_text(f"raise {error}")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(CameraError, match=message):
        load_library()


def test_a_video_plays_over_and_over_in_order(tmp_path):
    path = tmp_path / "belt.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 100, (192, 192))
    for level in (50, 100, 150):
        writer.write(np.full((192, 192, 3), level, np.uint8))
    writer.release()
    with closing(OpenCvSensor(VideoConfig(type="video", path=path, size=SIZE))) as video:
        frames = [video.read(1) for _ in range(5)]
    assert [round(frame.image.mean() / 50) for frame in frames] == [1, 2, 3, 1, 2]
    assert frames[0].image.shape == (96, 100, 3)
    assert min(np.diff([frame.at_ns for frame in frames])) >= PERIOD_NS
    path.write_text("not a video")
    with pytest.raises(CameraError, match="common format"):
        OpenCvSensor(VideoConfig(type="video", path=path))
