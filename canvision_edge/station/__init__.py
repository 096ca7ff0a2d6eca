"""The capture loop: one verdict for every can, in order and in time."""

from canvision_edge.station.loop import Station
from canvision_edge.station.setup import Scorer, View

__all__ = ["Scorer", "Station", "View"]
