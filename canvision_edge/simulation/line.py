"""A simulated belt and its cameras."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np

from canvision_edge.devices import Arrival
from canvision_edge.simulation.cans import DEFECT_KINDS, VIEWS, Can, random_can, render
from canvision_edge.station.config import SimulationConfig
from canvision_edge.vision.arrays import Image


@dataclass(frozen=True, slots=True)
class SimulatedCamera:
    """Shows pictures that were rendered beforehand, so that rendering makes no can late."""

    frames: tuple[Image, ...]

    def capture(self, arrival: Arrival, deadline_ns: int) -> Image:  # noqa: ARG002
        """The picture of this can."""
        return self.picture(arrival.index)

    def picture(self, index: int) -> Image:
        """The picture of the can that arrives after ``index`` others."""
        return self.frames[index % len(self.frames)]


class Belt:
    """A loop of cans that goes round and round. The same settings give the same cans."""

    def __init__(self, config: SimulationConfig) -> None:
        self._seed = config.seed
        rng = np.random.default_rng(config.seed)
        # An exact share, and each kind in turn, so that even a short belt shows some of each.
        places = rng.permutation(config.cans)[: round(config.defective_share * config.cans)]
        defects = dict(zip(places.tolist(), cycle(DEFECT_KINDS)))
        self._cans = [
            random_can(rng, defect=defects.get(place), printed=config.printed)
            for place in range(config.cans)
        ]

    def can(self, index: int) -> Can:
        """The truth about the can that arrives after ``index`` others."""
        return self._cans[index % len(self._cans)]

    def camera(self, view: str) -> SimulatedCamera:
        """Render every can from this side."""
        rng = np.random.default_rng([self._seed, 1 + VIEWS.index(view)])
        return SimulatedCamera(tuple(render(can, view, rng).image for can in self._cans))
