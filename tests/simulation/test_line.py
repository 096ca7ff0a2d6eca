import numpy as np

from canvision_edge.devices import Arrival
from canvision_edge.simulation.cans import DEFECT_KINDS
from canvision_edge.simulation.line import Belt
from canvision_edge.station.config import SimulationConfig


def test_belt_has_its_share_of_defects_and_every_kind():
    belt = Belt(SimulationConfig(cans=20, defective_share=0.25))
    kinds = [flaw.kind for index in range(20) for flaw in belt.can(index).defects]
    assert sorted(kinds) == sorted(DEFECT_KINDS)


def test_cans_come_round_again_and_the_seed_repeats_them():
    config = SimulationConfig(cans=2, seed=3)
    belt = Belt(config)
    camera, again = belt.camera("top"), Belt(config).camera("top")
    assert belt.can(2) == belt.can(0) != belt.can(1)
    assert np.array_equal(camera.capture(Arrival(2, 0), 0), again.picture(0))
    assert not np.array_equal(camera.picture(0), camera.picture(1))
