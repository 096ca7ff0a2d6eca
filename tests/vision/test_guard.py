"""Never pass blind: whatever the training, a view that cannot be judged is rejected, and why."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from canvision_edge.core import Reason
from canvision_edge.simulation.cans import Can, Flaw, random_can, render
from canvision_edge.vision.inspector import Inspector


def shot(model, can, view="side"):
    return render(can, view, np.random.default_rng(5), size=model.framing.frame).image


def good_can(model, view="side"):
    return shot(model, random_can(np.random.default_rng(5)), view)


def noisy(image):
    noise = np.random.default_rng(0).normal(0, 40, image.shape)
    return np.clip(image + noise, 0, 255).astype(np.uint8)


def covered(image, half, level):
    rows, columns = image.shape[:2]
    halves = {"left": np.s_[:, : columns // 2], "bottom": np.s_[rows // 2 :]}
    image[halves[half]] = level
    return image


SPOILED = {
    "black": (np.zeros_like, "too dark"),
    "dim": (lambda image: image // 6, "too dark"),
    "white": (lambda image: np.full_like(image, 255), "burnt out"),
    "overexposed": (lambda image: cv2.convertScaleAbs(image, alpha=4), "burnt out"),
    "coarse": (lambda image: cv2.resize(image, None, fx=0.35, fy=0.35), "too few pixels"),
    "noisy": (noisy, "noisy"),
    "blurred": (lambda image: cv2.GaussianBlur(image, (0, 0), len(image) / 130), "blurred"),
}


@pytest.fixture(params=["marks", "whole photos", "good only", "demo"])
def model(request, trained, side_model):
    return side_model if request.param == "demo" else trained(request.param)[0]


def test_a_good_can_passes(model):
    assert Inspector(model).inspect(good_can(model)).reason is None


@pytest.mark.parametrize("fault", SPOILED)
def test_a_spoiled_frame_is_a_bad_image(model, fault):
    spoil, words = SPOILED[fault]
    finding = Inspector(model).inspect(spoil(good_can(model)))
    assert (finding.reason, finding.score) == (Reason.BAD_IMAGE, None)
    assert words in finding.detail


@pytest.mark.parametrize("level", [0, 110])
@pytest.mark.parametrize("half", ["left", "bottom"])
def test_a_half_covered_frame_is_not_judged(model, half, level):
    finding = Inspector(model).inspect(covered(good_can(model), half, level))
    assert finding.reason in {Reason.BAD_IMAGE, Reason.NO_CAN}


def test_an_empty_belt_is_no_can(model):
    assert Inspector(model).inspect(shot(model, None)).reason is Reason.NO_CAN


def test_another_object_is_no_can(model):
    assert Inspector(model).inspect(good_can(model, "top")).reason is Reason.NO_CAN


def test_a_can_half_out_of_view_is_rejected(model):
    image = good_can(model)
    move = np.float32([[1, 0, image.shape[1] / 2], [0, 1, 0]])
    moved = cv2.warpAffine(image, move, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    assert Inspector(model).inspect(moved).verdict == "reject"


def test_a_smear_cannot_hide_a_defect(side_model):
    flaw = Flaw("scratch", "side", size_mm=12, x_mm=0, y_mm=0)
    image = shot(side_model, Can(defects=(flaw,)))
    place = np.s_[196:316, 132:252]
    image[place] = cv2.GaussianBlur(image, (0, 0), 6)[place]
    assert Inspector(side_model).inspect(image).verdict == "reject"


def test_a_can_with_one_side_out_of_view_is_no_can(side_model):
    image = good_can(side_model)
    moved = np.pad(image, ((0, 0), (0, 85), (0, 0)), "edge")[:, 85:]
    assert Inspector(side_model).inspect(moved).reason is Reason.NO_CAN


def test_a_score_that_is_not_a_number_is_rejected(model):
    broken = replace(model, head=replace(model.head, bias=model.head.bias * np.nan))
    finding = Inspector(broken).inspect(good_can(model))
    assert (finding.reason, finding.score) == (Reason.INTERNAL_ERROR, None)


@pytest.mark.parametrize(
    "image", [np.ones((8, 900, 3), np.uint8), np.ones((99, 99), np.uint8), np.ones((99, 99, 3))]
)
def test_an_array_that_is_no_photo_is_a_bad_image(side_model, image):
    assert Inspector(side_model).inspect(image).reason is Reason.BAD_IMAGE


def test_a_highlight_is_not_called_a_smear(side_model):
    image = good_can(side_model)
    image[200:290, 150:240] = 255
    examination = Inspector(side_model).examine(image)
    assert examination.finding.verdict == "reject"
    assert examination.measures.smear < 0
