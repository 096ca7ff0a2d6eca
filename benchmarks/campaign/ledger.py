"""What really happened to each can, in files that every process of a line maps into memory."""

import mmap
from array import array
from pathlib import Path

from canvision_edge.simulation.conveyor import NEVER_NS

STATION_PORT, REQUEST_PORT, MODBUS_PORT = 15556, 15557, 15020
DEADLINE_MS = 100
MAX_AGE_MS = 250
SCORE_UNIT = 2**-24  # a score is its can's number times this, so a verdict tells whose it is


class Ledger:
    """Columns of numbers. Only the simulated hardware and the audit read them.

    Attributes:
        defective: For each can, 1 or 0.
        in_view_ns: When it reached the cameras.
        at_sensor_ns: When it reached the gate sensor.
        passed: 1 once the station has published a pass, within the deadline, for its picture.
        pictured: For each of the PLC's ids, 1 more than the number of the can that was scored.
        misplaced: 1 if the ejector matched it to another can's verdict.
        camera_silent: One switch.
        station_clock_s: The station's wall clock, when it last took a picture.
    """

    def __init__(self, folder: Path, cans: int = 0) -> None:
        def column(name: str, length: int, value: int = 0) -> memoryview:
            if cans:
                (folder / name).write_bytes(array("q", [value]) * length)
            with (folder / name).open("r+b") as file:
                return memoryview(mmap.mmap(file.fileno(), 0)).cast("q")

        self.defective = column("defective", cans)
        self.in_view_ns = column("in_view", cans, NEVER_NS)
        self.at_sensor_ns = column("at_sensor", cans, NEVER_NS)
        self.passed = column("passed", cans)
        self.pictured = column("pictured", 2 * cans + 100)
        self.misplaced = column("misplaced", cans)
        self.camera_silent = column("camera_silent", 1)
        self.station_clock_s = column("station_clock", 1)
        self.clock_step_s = {name: column(f"{name}.step", 1) for name in ("station", "bridge")}
