"""The real ejector, on simulated pins.

Arguments: the line's folder, a safeguard to take out or "", and the pins' socket.
"""

import gc
import socket
import sys
from pathlib import Path

from benchmarks.campaign.ledger import SCORE_UNIT, Ledger
from canvision_edge.gate.config import EjectorConfig
from canvision_edge.gate.ejector import Ejector
from canvision_edge.gate.tracker import Passage, Tracker
from canvision_edge.service.log import open_log
from canvision_edge.service.signals import stop_on_signals
from canvision_edge.simulation.cable import Header
from canvision_edge.simulation.conveyor import can_in_view

SAFEGUARDS = {"length-check": "_split"}  # methods of Tracker


def main(folder: str, without: str, pins: str) -> None:
    """Run until a signal comes."""
    ledger = Ledger(Path(folder))
    if without:
        setattr(Tracker, SAFEGUARDS[without], lambda *_: None)

    def audit(passage: Passage) -> None:
        said = passage.outcome and passage.outcome.message
        if said and said.score is not None and not passage.doubt:
            can = can_in_view(ledger.at_sensor_ns, passage.seen_ns)
            ledger.misplaced[can] = can != round(said.score % 1 / SCORE_UNIT)

    config = EjectorConfig.model_validate_json(Path(folder, "ejector.json").read_text())
    with open_log() as log:
        header = Header(socket.socket(fileno=int(pins)))
        ejector = Ejector(config, header, header, log, wait=header.wait, report=audit)
        gc.freeze()
        with stop_on_signals(ejector.stop):
            ejector.run()
        header.set("eject", active=False)  # as closing the real pins does


if __name__ == "__main__":
    main(*sys.argv[1:])
