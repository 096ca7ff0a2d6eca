"""Calibrate, capture, train and run on the simulated rig, with verdicts at a subscriber."""

import json
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from canvision_edge.core import Reason
from canvision_edge.devices.calibration import CONDITIONS_FILE, Calibration, load
from canvision_edge.devices.live import Development
from canvision_edge.service.settings import load_settings
from canvision_edge.simulation.line import Belt
from canvision_edge.simulation.optics import FOCUS_DIOPTRES, LAMP_COLOUR
from canvision_edge.simulation.rig import EYE_TO_CAMERAS_MM, SimulatedRig
from canvision_edge.station.config import RigConfig
from canvision_edge.vision.flat import crop
from canvision_edge.vision.look import Look
from canvision_edge.wire import CanVerdict, Listener
from tests.commissioning.rigs import SIDE, SPEED_MM_S, TOP, invoke, write_rig
from tests.devices.boards import PATIENCE_S

VIEWS = SIDE + TOP
GOOD_CANS, CANS = 24, 10


def briefly(recipe):
    return replace(recipe, steps=30, batch=16, crop_px=64, head_views=24, folds=2)


@pytest.fixture(scope="module")
def commissioned(tmp_path_factory):
    from canvision_edge.learning import training

    folder = tmp_path_factory.mktemp("line")
    rig = write_rig(folder, VIEWS, cans=GOOD_CANS)
    steps = [
        ("calibrate", "--config", rig, "--no-prompts"),
        ("capture", folder / "photos", "--config", rig, "--label=good", f"--count={GOOD_CANS}"),
        *(
            (
                "train",
                folder / "photos" / view,
                "--out",
                folder / f"{view}.cvmodel",
                "--weights=none",
            )
            for view in ("side", "top")
        ),
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "train", partial(training.train, adjust=briefly))
        for step in steps:
            result = invoke(*step)
            assert result.exit_code == 0, result.output
    return folder


@pytest.fixture
def folder(commissioned, tmp_path):
    return shutil.copytree(commissioned, tmp_path / "line")


def standing(folder, scene, controls):
    config = load_settings(folder / "rig.toml", RigConfig)
    rig = SimulatedRig(config.model_copy(update={"views": {"side": config.views["side"]}}))
    rig.arrange(scene)
    with closing(rig.open_sensor(config.live["side"], controls)) as sensor:
        return sensor.read(PATIENCE_S).image


def test_calibration_repairs_a_dark_off_colour_unfocused_and_unevenly_lit_rig(folder):
    write_rig(folder, VIEWS, cans=1)
    views = load(folder / "station.cvcal", Calibration).views
    side = views["side"]
    before = Look.of(crop(standing(folder, "can", None), side.can_box))
    assert (before.brightness < 50, before.blue < 0.85, before.sharpness < 16) == (True,) * 3
    assert (side.look.brightness > 80, side.look.sharpness > 25) == (True, True)
    assert side.controls.lens_dioptres == pytest.approx(FOCUS_DIOPTRES, abs=0.4)

    card = standing(folder, "card", side.controls)
    even = Development(side.area, side.flat)(card)
    assert np.ptp(even[8:-8, 8:-8].mean(2)) < 0.25 * np.ptp(card[8:-8, 8:-8].mean(2))
    for view, true_mm_per_px in ((side, 136 / 192), (views["top"], 96 / 192)):
        lamp = np.multiply(view.controls.colour_gains, (LAMP_COLOUR[2], LAMP_COLOUR[0]))
        assert lamp == pytest.approx(1, abs=0.03)
        assert view.controls.exposure_us * SPEED_MM_S / 1e6 <= 0.2
        assert view.mm_per_px == pytest.approx(true_mm_per_px, rel=0.06)
        assert view.delay_ms == pytest.approx(
            1000 * EYE_TO_CAMERAS_MM / SPEED_MM_S - 500 / 60, abs=3
        )
    report = (folder / "station-report.html").read_text()
    assert (report.count("<img"), "use the hardware trigger" in report) == (4, True)


def test_each_verdict_reaches_a_subscriber_for_its_own_can_with_defects_in_millimetres(folder):
    rig = write_rig(folder, VIEWS, cans=CANS, defective_share=0.3, seed=1)
    belt, cans = Belt(load_settings(rig, RigConfig).simulation), []
    command = [sys.executable, "-m", "canvision_edge", "run", "--config", rig]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as daemon:
        try:
            with closing(Listener(json.loads(daemon.stderr.readline())["endpoint"])) as listener:
                for _ in range(1000):
                    can = listener.receive(PATIENCE_S)
                    if isinstance(can, CanVerdict) and (cans or can.reason != Reason.CAMERA_FAULT):
                        cans.append(can)
                    if can is None or len(cans) == CANS:
                        break
        finally:
            daemon.terminate()
    assert daemon.returncode == 0
    assert [can.seq - cans[0].seq for can in cans] == list(range(CANS))
    flawed = {(can.seq, flaw.view) for can in cans for flaw in belt.can(can.seq - 1).defects}
    reasons = {(can.seq, view.name): view.reason for can in cans for view in can.views}
    # The models had seconds of training on two dozen cans, so they err now and then.
    assert [reasons[key] for key in flawed].count(Reason.DEFECT) >= 2, reasons
    assert [reasons[key] for key in reasons.keys() - flawed].count(None) >= 10, reasons
    assert any(can.reason is None for can in cans)
    calibration = load(folder / "station.cvcal", Calibration).views
    for view in (view for can in cans for view in can.views):
        for defect in view.defects:
            size_mm = np.multiply(defect.box[2:], calibration[view.name].mm_per_px)
            assert defect.size_mm == pytest.approx(size_mm, abs=0.06)


def edit_calibration(folder, **changes):
    saved = load(folder / "station.cvcal", Calibration)
    views = saved.views | {"side": saved.views["side"].model_copy(update=changes)}
    Calibration(views=views).save(folder / "station.cvcal")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"mm_per_px": 0.9}, "mm per pixel is"),
        ({"flat": None}, "flat-field correction is now off"),
        ({"region": (0, 0, 256, 192)}, "the region's width is"),
        ({"look": Look(brightness=40, red=1, blue=1, sharpness=30)}, "brightness is"),
    ],
)
def test_a_calibration_that_would_spoil_the_model_is_refused(folder, changes, message):
    rig = write_rig(folder, VIEWS, cans=1)
    edit_calibration(folder, **changes)
    result = invoke("run", "--config", rig, "--check")
    assert (result.exit_code, message in result.stderr) == (78, True)


def test_a_new_delay_spoils_no_model(folder):
    edit_calibration(folder, delay_ms=99)
    assert invoke("run", "--config", write_rig(folder, VIEWS, cans=1), "--check").exit_code == 0


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:999], "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: text.replace('"belt": "iVBOR', '"belt": "AAAAA'), "is damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer release"),
        (lambda text: text.replace("camera side", "camera top"), "was not made for the camera"),
    ],
)
def test_a_calibration_that_cannot_be_used_is_a_configuration_mistake(folder, spoil, message):
    path = folder / "station.cvcal"
    path.write_text(spoil(path.read_text()))
    result = invoke("run", "--config", write_rig(folder, VIEWS, cans=1), "--check")
    assert (result.exit_code, message in result.stderr) == (78, True)


def test_photos_from_different_calibrations_or_views_are_never_mixed(folder):
    assert (folder / "photos/side" / CONDITIONS_FILE).exists()
    result = invoke("train", folder / "photos", "--out", folder / "both.cvmodel")
    assert (result.exit_code, "different views" in result.stderr) == (1, True)
    edit_calibration(folder, mm_per_px=0.9)
    result = invoke("capture", folder / "photos", "--config", write_rig(folder, VIEWS, cans=1))
    assert (result.exit_code, "Capture into a new folder" in result.stderr) == (1, True)


@pytest.mark.parametrize(("light", "status", "words"), [(1, 0, "as saved"), (0.5, 1, "% lower")])
def test_check_notices_a_dimmed_lamp_and_changes_nothing(folder, light, status, words):
    saved = (folder / "station.cvcal").read_bytes()
    result = invoke(
        "calibrate", "--check", "--config", write_rig(folder, VIEWS, cans=1, light=light)
    )
    assert (result.exit_code, result.stdout.count(words)) == (status, 2)
    assert (folder / "station.cvcal").read_bytes() == saved
    assert "Today" in (folder / "station-check.html").read_text()


def test_doctor_reaches_every_device_and_states_the_capacity(folder):
    output = invoke("doctor", "--config", write_rig(folder, VIEWS, cans=1)).stdout
    for words in (
        "/simulated/top",
        "256x192 at 60 fps",
        "sees no can",
        "cans a minute, limited by",
    ):
        assert words in output
