"""The real station, with a camera that stamps the can's number and a scorer that reads it.

Arguments: the line's folder, its address, and the photo-eye's socket unless a PLC triggers.
"""

import gc
import json
import socket
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.campaign.ledger import DEADLINE_MS, REQUEST_PORT, SCORE_UNIT, STATION_PORT, Ledger
from canvision_edge.core import Defect, Finding, Reason
from canvision_edge.devices import Arrival
from canvision_edge.devices.photo_eye import PhotoEyeTrigger
from canvision_edge.service.log import open_log
from canvision_edge.service.signals import stop_on_signals
from canvision_edge.simulation.cable import Header
from canvision_edge.simulation.conveyor import can_in_view
from canvision_edge.station import Station, View
from canvision_edge.station.config import LoopConfig
from canvision_edge.station.plc import PlcTrigger
from canvision_edge.vision.arrays import Image
from canvision_edge.wire import CanVerdict, Publisher

SCORING_S = 0.003


class Stamped:
    """A camera and a scorer that is never wrong."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def capture(self, arrival: Arrival, deadline_ns: int) -> Image:  # noqa: ARG002
        """The number of whichever can was in view at the trigger."""
        while self._ledger.camera_silent[0]:
            time.sleep(0.01)
        self._ledger.station_clock_s[0] = int(time.time())
        return np.array([can_in_view(self._ledger.in_view_ns, arrival.at_ns)]).view(np.uint8)

    def inspect(self, image: Image) -> Finding:
        """The truth about that can."""
        time.sleep(SCORING_S)
        can = int(image.view(int)[0])
        score = can * SCORE_UNIT
        if self._ledger.defective[can]:
            return Finding(Reason.DEFECT, 1 + score, (Defect((0, 0, 1, 1), "dent", 1 + score),))
        return Finding(None, score)


class Witnessed(Publisher):
    """Notes each verdict in the ledger."""

    def __init__(self, address: str, ledger: Ledger) -> None:
        super().__init__(f"tcp://{address}:{STATION_PORT}", request_port=REQUEST_PORT)
        self._ledger = ledger

    def send(self, frames: tuple[bytes, bytes]) -> None:
        """Note it first, since the process may be killed at any moment."""
        said = json.loads(frames[1])
        if frames[0] == CanVerdict.topic and said["score"] is not None:
            can = round(said["score"] % 1 / SCORE_UNIT)
            if said["verdict"] == "pass" and said["latency_ms"] <= DEADLINE_MS:
                self._ledger.passed[can] = 1
            if said["can_id"].isdecimal():
                self._ledger.pictured[int(said["can_id"])] = can + 1
        super().send(frames)


def main(folder: str, address: str, eye: str | None = None) -> None:
    """Run until a signal comes."""
    ledger = Ledger(Path(folder))
    view = View("side", Stamped(ledger), Stamped(ledger), "stamped", limit_proven=True)
    trigger = PhotoEyeTrigger(Header(socket.socket(fileno=int(eye)))) if eye else PlcTrigger()
    with open_log() as log, closing(Witnessed(address, ledger)) as publisher:
        config = LoopConfig(deadline_ms=DEADLINE_MS)
        station = Station(trigger, [view], publisher, log, config=config)
        gc.freeze()
        with stop_on_signals(station.stop):
            station.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
