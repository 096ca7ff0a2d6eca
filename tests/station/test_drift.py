"""A few simulated cans are scored once under each fault, and shown to the watch many times."""

from dataclasses import replace
from functools import cache
from itertools import cycle, islice

import cv2
import numpy as np
import pytest

from canvision_edge.core import Finding, Reason
from canvision_edge.core.rules import ViewRules
from canvision_edge.simulation.cans import Flaw, random_can, render
from canvision_edge.station.drift import BASELINE_CANS, Drift, DriftWatch
from canvision_edge.vision.inspector import Examination, Inspector

CANS = 20


def moved(frame, degrees=0, across_px=0):
    rows, columns = frame.shape[:2]
    motion = cv2.getRotationMatrix2D((columns / 2, rows / 2), degrees, 1)
    motion[0, 2] += across_px
    return cv2.warpAffine(frame, motion, (columns, rows), None, cv2.INTER_CUBIC, 1)


def shaded(frame):
    y, x = np.indices(frame.shape[:2])
    spot = np.exp(-((x - 170) ** 2 + (y - 200) ** 2) / 400)
    return (frame * (1 - 0.18 * spot[..., None])).astype(np.uint8)


FAULTS = {
    "none": lambda frame: frame,
    "dim": lambda frame: cv2.convertScaleAbs(frame, alpha=0.75),
    "too dark to judge": lambda frame: cv2.convertScaleAbs(frame, alpha=0.3),
    "film": lambda frame: cv2.GaussianBlur(frame, (0, 0), 0.9),
    "too blurred to judge": lambda frame: cv2.GaussianBlur(frame, (0, 0), 2),
    "speck": shaded,
    "shift": lambda frame: moved(frame, across_px=14),
    "turn": lambda frame: moved(frame, degrees=0.6),
    "knock": lambda frame: moved(frame, degrees=2.5),
}


@pytest.fixture(scope="module")
def cans(side_model):
    """Gives the same cans' examinations under a fault."""
    inspector, rng = Inspector(side_model), np.random.default_rng(0)
    frames = [render(random_can(rng), "side", rng).image for _ in range(CANS)]
    return cache(lambda fault: [inspector.examine(FAULTS[fault](frame)) for frame in frames])


def show(watch, examinations, count=440):
    """Every kind of warning that stood at some time."""
    kinds = set()
    for examination in islice(cycle(examinations), count):
        watch.observe(examination)
        kinds.update(warning.kind for warning in watch.warnings)
    return kinds


def rescored(examinations, change):
    return [
        replace(e, finding=Finding(None, (e.finding.score or 0) + change)) for e in examinations
    ]


@pytest.fixture(scope="module")
def baseline(side_model, cans):
    watch = DriftWatch(side_model)
    show(watch, cans("none"), BASELINE_CANS - 1)
    assert watch.baseline is None
    assert not show(watch, cans("none"), 1000)
    return watch.baseline


@pytest.fixture
def watch(side_model, baseline):
    """As after a restart."""
    return DriftWatch(side_model, baseline=baseline)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("dim", Drift.LIGHT),
        ("film", Drift.LENS),
        ("speck", Drift.LENS),
        ("shift", Drift.CAMERA),
        ("turn", Drift.CAMERA),
    ],
)
def test_a_fault_raises_its_own_warning_until_it_goes(watch, cans, baseline, fault, kind):
    """It is there from the restart on, and never becomes the new normal."""
    assert show(watch, cans(fault), 1500) == {kind}
    assert [warning.kind for warning in watch.warnings] == [kind]
    show(watch, cans("none"))
    assert (watch.warnings, watch.baseline) == ((), baseline)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("too dark to judge", Drift.LIGHT),
        ("too blurred to judge", Drift.LENS),
        ("knock", Drift.CAMERA),
    ],
)
def test_a_fault_that_already_rejects_cans_is_named(watch, cans, fault, kind):
    assert kind in show(watch, cans(fault))


def test_a_rising_score_warns_and_clears(watch, cans):
    assert show(watch, rescored(cans("none"), 0.3)) == {Drift.SCORE}
    show(watch, cans("none"))
    assert watch.warnings == ()


@pytest.mark.parametrize("kind", ["dent", "rust", "flange"])
def test_a_run_of_like_defects_is_no_drift(watch, side_model, kind):
    """One machine upstream marks every can in the same place."""
    inspector, rng = Inspector(side_model), np.random.default_rng(0)
    flaws = (Flaw(kind, "side", size_mm=18, x_mm=20, y_mm=-35),)
    damaged = [replace(random_can(rng), defects=flaws) for _ in range(CANS)]
    assert not show(watch, [inspector.examine(render(c, "side", rng).image) for c in damaged], 1000)


def test_an_empty_belt_neither_raises_nor_clears_a_warning(watch, side_model, cans):
    belt = Inspector(side_model).examine(render(None, "side", np.random.default_rng(0)).image)
    nothing = [belt, Examination(Finding(Reason.BAD_IMAGE))]
    assert not show(watch, nothing, 1000)
    show(watch, cans("dim"))
    show(watch, nothing, 1000)
    assert [warning.kind for warning in watch.warnings] == [Drift.LIGHT]


def test_new_rules_relearn_the_score_and_nothing_else(side_model, baseline, cans):
    watch = DriftWatch(side_model, ViewRules(false_reject_rate=0.05), baseline)
    assert not show(watch, rescored(cans("none"), 0.3), 1200)
    assert show(watch, rescored(cans("none"), 0.7)) == {Drift.SCORE}
    dimmed = DriftWatch(side_model, ViewRules(false_reject_rate=0.05), baseline)
    show(dimmed, cans("dim"), 1200)
    assert dimmed.baseline != baseline
    assert [warning.kind for warning in dimmed.warnings] == [Drift.LIGHT]


def test_a_damaged_or_foreign_baseline_is_ignored(side_model, baseline):
    other = baseline.replace(side_model.id, "0" * 12)
    short = baseline.replace('"mean":[', '"mean":[0,')
    for text in (baseline[:50], other, short):
        assert DriftWatch(side_model, baseline=text).baseline is None
