"""The shipped side model finds, places and names defects, and obeys a view's rules."""

import cv2
import numpy as np
import pytest

from canvision_edge.core import ConfigError, Reason
from canvision_edge.core.rules import ViewRules, Zone
from canvision_edge.simulation.cans import Can, Flaw, render
from canvision_edge.vision import scorer
from canvision_edge.vision.features import HOG_PLANES, feature_planes
from canvision_edge.vision.inspector import Inspector


def shot(kind=None, size_mm=10, seed=3):
    flaws = (Flaw(kind, "side", size_mm=size_mm, x_mm=8, y_mm=-20),) if kind else ()
    return render(Can(defects=flaws), "side", np.random.default_rng(seed))


def middle(box):
    return np.add(box[:2], np.divide(box[2:], 2))


@pytest.mark.parametrize("zoom", [1, 4])
@pytest.mark.parametrize(("kind", "size_mm"), [("rust", 8), ("dent", 16), ("pinhole", 2)])
def test_boxes_are_in_the_photos_own_pixels(side_model, kind, size_mm, zoom):
    taken = shot(kind, size_mm)
    finding = Inspector(side_model).inspect(cv2.resize(taken.image, None, fx=zoom, fy=zoom))
    top = finding.defects[0]
    assert (finding.reason, finding.score) == (Reason.DEFECT, top.score)
    assert top.kind == kind or size_mm < 4  # a few pixels are too little to name for sure
    assert np.abs(middle(top.box) / zoom - middle(taken.marks[0].box)).max() < 16


@pytest.mark.parametrize("planes", [np.s_[:HOG_PLANES], np.s_[HOG_PLANES:]], ids=["HOG", "Haar"])
def test_each_feature_affects_the_score(side_model, monkeypatch, planes):
    image, inspector = shot("dent", 16).image, Inspector(side_model)
    before = inspector.examine(image).scores

    def shuffled(picture):
        features = feature_planes(picture)
        features[..., planes] = np.roll(features[..., planes], 3, axis=0)
        return features

    monkeypatch.setattr(scorer, "feature_planes", shuffled)
    monkeypatch.setattr(type(side_model.guard), "refusal", lambda *_, **__: None)
    assert np.abs(inspector.examine(image).scores - before).max() > 0.1


def test_the_belt_cannot_decide(side_model):
    image, inspector = shot().image, Inspector(side_model)
    littered = image.copy()
    cv2.circle(littered, (12, 250), 8, (30, 80, 160), -1)
    assert inspector.inspect(littered).score == pytest.approx(
        inspector.inspect(image).score, abs=0.05
    )


@pytest.mark.parametrize("kind", [None, "rust"])
def test_verdicts_hold_steady(side_model, kind):
    image, inspector = shot(kind).image, Inspector(side_model)
    noise = np.random.default_rng(0).normal(0, 2, image.shape)
    changed = [image * 0.85, image * 1.15, image * (1.04, 1, 0.96), image + noise]
    changed.append(np.roll(image, (12, -12), (0, 1)))
    reasons = {inspector.inspect(np.uint8(np.clip(each, 0, 255))).reason for each in changed}
    assert reasons == {Reason.DEFECT if kind else None}


def test_inspection_leaves_the_image_alone(side_model):
    image = shot("pinhole", 2).image
    image.flags.writeable = False
    assert Inspector(side_model, ViewRules(min_defect_px=12)).inspect(image).score is not None


def region_round(taken):
    x, y = middle(taken.marks[0].box).astype(int).tolist()
    return x - 45, y - 45, 90, 90


def test_a_region_is_ignored_and_follows_the_can(side_model):
    taken = shot("rust", 6)
    inspector = Inspector(side_model, ViewRules(ignore=[region_round(taken)]))
    assert inspector.inspect(taken.image).reason is None
    assert inspector.inspect(np.roll(taken.image, 25, axis=1)).reason is None
    elsewhere = Inspector(side_model, ViewRules(ignore=[(100, 380, 80, 60)]))
    assert elsewhere.inspect(taken.image).reason is Reason.DEFECT


def test_a_zone_has_its_own_limit(side_model):
    taken = shot("rust", 6)
    score = Inspector(side_model).inspect(taken.image).score
    for factor, reason in (0.5, Reason.DEFECT), (2, None):
        rules = ViewRules(zones=[Zone(box=region_round(taken), limit=factor * score)])
        finding = Inspector(side_model, rules).inspect(taken.image)
        assert (finding.reason, finding.score) == (reason, pytest.approx(1 / factor, abs=0.01))


@pytest.mark.parametrize(
    ("region", "words"), [((900, 900, 5, 5), "outside the can"), ((0, 0, 999, 999), "whole can")]
)
def test_a_senseless_region_is_refused(side_model, region, words):
    with pytest.raises(ConfigError, match=words):
        Inspector(side_model, ViewRules(ignore=[region]))


def test_only_small_blemishes_are_tolerated(side_model):
    tolerant = Inspector(side_model, ViewRules(min_defect_px=14))
    assert Inspector(side_model).inspect(shot("pinhole", 2).image).reason is Reason.DEFECT
    assert tolerant.inspect(shot("pinhole", 2).image).reason is None
    for kind, size_mm in ("rust", 8), ("scratch", 15), ("dent", 16):
        assert tolerant.inspect(shot(kind, size_mm).image).reason is Reason.DEFECT


def test_a_higher_false_reject_rate_lowers_the_limit(side_model):
    image = shot("rust").image
    strict, usual = (Inspector(side_model, ViewRules(false_reject_rate=r)) for r in (0.05, None))
    assert strict.inspect(image).score > usual.inspect(image).score
