"""``calibrate`` on other rigs, and when things are wrong."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

from canvision_edge.cli import _options
from canvision_edge.commissioning.calibrate import calibrate
from canvision_edge.core import CanvisionError
from canvision_edge.devices.calibration import Calibration, load
from canvision_edge.service.settings import load_settings
from canvision_edge.simulation.cans import Can, render
from canvision_edge.simulation.picamera import library
from canvision_edge.simulation.rig import SimulatedRig
from canvision_edge.station import rig
from canvision_edge.station.config import RigConfig
from tests.commissioning.rigs import TOP, invoke, write_rig
from tests.devices.boards import PATIENCE_S, module

TIMER = 'type = "timer", cans_per_minute = 60'
PI = '[views.side]\nmodel = "none"\ncamera = { type = "pi", size = [96, 96], fps = 240 }'
QUICK_TOP = TOP.replace("[256, 192]", "[192, 128], fps = 120")


def views_of(folder):
    return load(folder / "station.cvcal", Calibration).views


def middle(box):
    return box[0] + box[2] / 2


def test_two_shots_from_the_picture_trigger_follow_the_can_and_capture_it_once(tmp_path):
    wide = QUICK_TOP.replace("192", "256")
    later = wide.replace("views.top", "views.later").replace(" }", ", after_ms = 30 }")
    path = write_rig(tmp_path, wide + later, trigger='type = "picture", view = "top"', flicker=0.2)
    result = invoke("calibrate", "--config", path)
    assert (result.exit_code, "The light flickers" in result.stdout) == (0, True)
    top, later = views_of(tmp_path).values()
    moved_mm = (middle(later.region) - middle(top.region)) * top.mm_per_px
    assert moved_mm == pytest.approx(33, abs=9)

    assert invoke("capture", tmp_path / "photos", "--config", path, "--count=3").exit_code == 0
    for name, view in views_of(tmp_path).items():
        photos = sorted((tmp_path / "photos" / name / "unsorted").iterdir())
        assert [cv2.imread(str(photo)).shape[1::-1] for photo in photos] == [view.region[2:]] * 3


def test_a_pulsed_mirror_gives_two_views_the_exposure_of_the_pulse_and_a_scale_each(tmp_path):
    views = "\n".join(
        f'[views.{name}]\nmodel = "none"\ncamera = {{ type = "simulated_pi", id = "mirror", '
        f"size = [288, 128], fps = 120, trigger_pulse_us = 150, area = [{x}, 0, 144, 128] }}"
        for name, x in (("side", 0), ("top", 144))
    )
    path = write_rig(tmp_path, views, trigger=TIMER)
    result = invoke("calibrate", "--config", path, "--no-card")
    assert (result.exit_code, result.stdout.count(" 150 µs at gain")) == (0, 2)
    side, top = views_of(tmp_path).values()
    assert (side.controls, side.flat) == (top.controls, None)
    assert (side.mm_per_px, top.mm_per_px) == pytest.approx((136 / 128, 96 / 128), rel=0.2)
    path.write_text(path.read_text().replace("us = 150", "us = 300"))
    assert "was not made for" in invoke("capture", tmp_path, "--config", path).stderr


class Careless:
    """Shows the wrong thing when asked for some scenes."""

    def __init__(self, hardware, **instead):
        self.arrange = lambda scene: hardware.arrange(instead.get(scene, scene))
        self.focus = lambda camera, figure: None


@pytest.mark.parametrize(
    ("light", "instead", "message"),
    [
        (1, {"card": "can"}, "does not show a plain card"),
        (1, {"empty": "can"}, "No can stands out"),
        (0.001, {}, "too dark at any setting"),
    ],
)
def test_a_wrong_scene_is_explained_and_the_camera_closed(tmp_path, light, instead, message):
    path = write_rig(tmp_path, QUICK_TOP, trigger=TIMER, cans=1, light=light)
    hardware = SimulatedRig(load_settings(path, RigConfig))
    with pytest.raises(CanvisionError, match=message):
        calibrate(hardware, Careless(hardware, **instead), card="empty" not in instead)
    assert not hardware.library.picamera2.modules[0].in_use


@pytest.mark.parametrize(
    ("habits", "message"),
    [
        (None, "No camera is connected"),
        ({"in_use": True}, "is busy. Stop the service"),
        ({"obeys": False}, "but reports 88 µs"),
        ({"silent": True}, "is silent. Check its cable"),
    ],
)
def test_a_camera_that_cannot_be_used_fails_with_the_remedy(tmp_path, monkeypatch, habits, message):
    cameras = [module(**habits)] if habits else []
    monkeypatch.setattr(rig, "load_library", lambda **_: library(*cameras))
    path = write_rig(tmp_path, PI, trigger=TIMER)
    result = invoke("calibrate", "--config", path, "--no-prompts", "--pause=0")
    assert (result.exit_code, message in result.stderr) == (1, True)
    assert [camera.in_use for camera in cameras if camera.opened] in ([], [False])
    assert not (tmp_path / "station.cvcal").exists()


def test_with_nothing_set_up_it_says_how_to_begin(tmp_path, monkeypatch):
    monkeypatch.setattr(_options, "INSTALLED_CONFIG", tmp_path / "station.toml")
    result = invoke("calibrate")
    assert (result.exit_code, "systemd/install.sh" in result.stderr) == (78, True)


@pytest.fixture
def video_rig(tmp_path):
    picture = render(Can(), "top", np.random.default_rng(0), size=(96, 96)).image
    writer = cv2.VideoWriter(
        str(tmp_path / "can.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 100, (96, 96)
    )
    for _ in range(10):
        writer.write(picture)
    writer.release()
    view = (
        '[views.top]\nmodel = "x"\ncamera = { type = "video", path = "can.avi", size = [96, 96] }'
    )
    return write_rig(tmp_path, view, trigger=TIMER)


def test_prompts_show_a_sharpness_figure_and_notice_that_nobody_answers(video_rig):
    command = [
        sys.executable,
        "-m",
        "canvision_edge",
        "calibrate",
        "--no-card",
        "--config",
        video_rig,
    ]
    result = subprocess.run(
        command, input="\n\n", capture_output=True, text=True, timeout=PATIENCE_S, check=False
    )
    assert ("Sharpness " in result.stdout, "Take the can away" in result.stdout) == (True, True)
    assert (result.returncode, "Give --no-prompts" in result.stderr) == (1, True)


def test_a_video_can_be_captured_without_a_calibration(video_rig, tmp_path):
    video_rig.write_text(video_rig.read_text().replace("minute = 60", "minute = 600"))
    assert invoke("capture", tmp_path / "photos", "--config", video_rig, "--count=2").exit_code == 0
    assert len(list(tmp_path.glob("photos/top/unsorted/*-top.png"))) == 2
