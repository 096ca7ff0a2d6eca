"""One trigger for each can, whatever the belt does."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from canvision_edge.devices.picture_trigger import Passage

VIEW, CAN = 96, 40
PLACES = np.arange(VIEW) - VIEW / 2 + 0.5


def picked(travels, pitch, cans, direction=1):
    """For each trigger, the nearest can and how far it was from the middle."""
    passage, found = Passage(), []
    middles = [direction * (travel - VIEW - pitch * np.arange(cans)) for travel in travels]
    for frame, places in enumerate(middles):
        covered = (np.abs(PLACES - places[:, None]) < CAN / 2).any(0)
        if (chosen := passage.see(covered, frame)) is not None:
            distances = np.abs(middles[chosen])
            found.append((distances.argmin(), distances.min()))
    return found


@settings(deadline=None, max_examples=60, derandomize=True)
@given(
    speed=st.floats(0.7, 12),
    gap=st.integers(12, 90),
    stops=st.sets(st.integers(0, 300), max_size=30),
    direction=st.sampled_from([1, -1]),
)
def test_each_can_triggers_once_near_the_middle_though_the_belt_stops_and_shakes(
    speed, gap, stops, direction
):
    travels = []
    for frame, travel in enumerate(np.arange(0, 2 * VIEW + 3 * (CAN + gap), speed)):
        travels += [travel, *([travel - 1, travel + 1] * 3 if frame in stops else [])]
    found = picked(travels, CAN + gap, 3, direction)
    assert [can for can, _ in found] == [0, 1, 2]
    assert max(distance for _, distance in found) <= speed + 3


@pytest.mark.parametrize("speed", [20, 30])
def test_a_can_that_is_seen_in_only_one_frame_still_triggers(speed):
    assert [can for can, _ in picked(np.arange(0, 700, speed), 133, 4)] == [0, 1, 2, 3]
