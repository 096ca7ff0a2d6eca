import numpy as np

from canvision_edge.vision.boxes import MOST_BOXES, find_peaks


def middle(peak):
    x, y, width, height = peak.box
    return x + width / 2, y + height / 2


def test_separate_peaks_come_worst_first():
    scores = np.zeros((12, 16), np.float32)
    scores[2, 3], scores[9, 12], scores[5, 8] = 2, 5, 1
    assert [middle(peak) for peak in find_peaks(scores)] == [(200, 152), (56, 40)]


def test_a_defect_between_two_patches_is_one_box_between_them():
    scores = np.zeros((8, 8), np.float32)
    scores[3, 3:5] = 3
    assert [middle(peak) for peak in find_peaks(scores)] == [(64, 56)]


def test_a_bent_defect_has_its_box_centred_on_it():
    scores = np.zeros((12, 12), np.float32)
    scores[1, 1:11] = scores[1:11, 1] = 3
    scores[1, 5] = 4.5
    assert middle(next(find_peaks(scores)))[1] == 24


def test_boxes_are_limited():
    scores = np.zeros((40, 40), np.float32)
    scores[::4, ::4] = 2
    assert len(list(find_peaks(scores))) == MOST_BOXES


def test_the_slope_of_a_strong_defect_gets_no_boxes_of_its_own():
    rows, columns = np.ogrid[:15, :15]
    scores = np.float32(12 / (1 + np.hypot(rows - 7, columns - 7)))
    assert [peak.cell for peak in find_peaks(scores)] == [(7, 7)]
