from dataclasses import replace

import cv2
import numpy as np
import pytest

from canvision_edge.core import ConfigError
from canvision_edge.simulation.cans import DEFECT_KINDS, VIEWS, Can, Flaw, random_can, render


def shoot(can, view, seed=0, size=None):
    return render(can, view, np.random.default_rng(seed), size=size)


def change(can, other, view, seed=0, size=None):
    """Grey levels between two cans in the same place, light and noise."""
    images = (shoot(each, view, seed, size).image for each in (can, other))
    return cv2.absdiff(*images).max(axis=2)


def outline(view, seed=0, size=None):
    """The can's bounding box. Its shadow only darkens the belt, so is left out."""
    can, belt = (shoot(each, view, seed, size).image for each in (Can(), None))
    return cv2.boundingRect((cv2.subtract(can, belt).max(axis=2) > 8).astype(np.uint8))


@pytest.mark.parametrize("view", VIEWS)
def test_seed_decides_the_picture(view):
    """Equal seeds give equal pixels, whatever was rendered in between."""
    can = random_can(np.random.default_rng(1))
    first = shoot(can, view).image
    shoot(Can(tuple(Flaw(kind, view, 20) for kind in DEFECT_KINDS)), view)
    assert can == random_can(np.random.default_rng(1))
    assert np.array_equal(first, shoot(can, view).image)
    assert not np.array_equal(first, shoot(can, view, seed=1).image)


@pytest.mark.parametrize(("view", "printed"), [("side", False), ("side", True), ("top", False)])
@pytest.mark.parametrize("kind", DEFECT_KINDS)
def test_defects_show_where_they_are_marked(kind, view, printed):
    """Against the same can undamaged, the change is strong, fills the mark and stays in it."""
    for seed in range(3):
        can = random_can(np.random.default_rng(seed), defect=kind, printed=printed, view=view)
        (mark,) = shoot(can, view, seed).marks
        x, y, width, height = mark.box
        changed = change(can, replace(can, defects=()), view, seed)
        inside = changed[y : y + height, x : x + width]
        assert mark.kind == kind
        assert cv2.boundingRect(mark.shape.astype(np.uint8)) == (0, 0, width, height)
        assert inside[mark.shape].max() >= 40
        assert np.mean(inside[mark.shape] >= 5) >= 0.8
        changed[y - 1 : y + height + 1, x - 1 : x + width + 1] = 0
        assert changed.max() <= 14


def test_a_defect_shows_in_its_own_view_only():
    """The other view is that of a good can."""
    can = Can((Flaw("rust", "top", 10),))
    assert shoot(can, "side").marks == ()
    assert not change(can, Can(), "side").any()


@pytest.mark.parametrize("view", VIEWS)
def test_a_defect_has_the_size_and_place_asked_for(view):
    """Both are in millimetres, from the can's centre."""
    shot = shoot(Can((Flaw("pinhole", view, 6, x_mm=-12, y_mm=20),)), view)
    mark, can = np.array([shot.marks[0].box, outline(view)]) / shot.px_per_mm
    assert mark[:2] + mark[2:] / 2 - can[:2] - can[2:] / 2 == pytest.approx((-12, 20), abs=0.6)
    assert mark[2:] == pytest.approx((6, 6), abs=0.7)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("size_mm", [0.1, 60])
def test_extreme_defects_are_marked_inside_the_smallest_frame(view, size_mm):
    """Also at the can's very edge."""
    can = Can(tuple(Flaw(kind, view, size_mm, x_mm=36.5) for kind in DEFECT_KINDS))
    marks = shoot(can, view, size=(96, 96)).marks
    assert tuple(mark.kind for mark in marks) == DEFECT_KINDS
    for mark in marks:
        x, y, width, height = mark.box
        assert 0 <= x < x + width <= 96
        assert 0 <= y < y + height <= 96


@pytest.mark.parametrize(
    ("view", "size", "shape", "can_mm"),
    [
        ("side", None, (512, 384, 3), (76, 115)),
        ("top", None, (448, 448, 3), (76, 76)),
        ("side", (1456, 1088), (1088, 1456, 3), (76, 115)),
    ],
)
def test_cans_keep_their_proportions(view, size, shape, can_mm):
    """The frame's shape changes only how much belt there is."""
    belt = shoot(None, view, size=size)
    assert (belt.image.shape, belt.image.dtype, belt.marks) == (shape, np.uint8, ())
    assert np.divide(outline(view, size=size)[2:], belt.px_per_mm) == pytest.approx(can_mm, abs=1)


def test_place_and_light_vary():
    """By several percent of the frame, and by up to 15% of the brightness."""
    corners = [outline("top", seed)[:2] for seed in range(12)]
    brightness = [shoot(None, "top", seed).image.mean() for seed in range(12)]
    assert np.ptp(corners, axis=0) / 448 == pytest.approx((0.06, 0.06), abs=0.025)
    assert 1.15 < max(brightness) / min(brightness) < 1.45


@pytest.mark.parametrize(("view", "least_share"), [("side", 0.2), ("top", 0.002)])
def test_rotation_turns_the_print(view, least_share):
    """The artwork on the side, and the date code on the end."""
    can = Can(printed=True)
    assert np.mean(change(can, replace(can, rotation_deg=90), view) > 20) > least_share
    assert change(can, replace(can, rotation_deg=360), view).max() <= 3


@pytest.mark.parametrize(
    ("mistake", "remedy"),
    [
        (lambda: Flaw("crack", "side", 5), "dent, scratch"),
        (lambda: Flaw("dent", "side", float("nan")), "0.1 to 60"),
        (lambda: Flaw("dent", "side", 5, x_mm=40), "x_mm within"),
        (lambda: Flaw("dent", "top", 5, 30, 30), "of the centre"),
        (lambda: random_can(np.random.default_rng(0), defect="crack"), "dent, scratch"),
        (lambda: shoot(Can(), "bottom"), "side, top"),
        (lambda: shoot(Can(), "side", size=(10, 500)), "between 96 and 4096"),
    ],
)
def test_mistakes_name_the_remedy(mistake, remedy):
    """Each says what would be accepted."""
    with pytest.raises(ConfigError, match=remedy):
        mistake()
