"""One line: a belt in this process, and a station and a bridge in processes of their own."""

import os
import subprocess
import sys
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.campaign.ledger import MAX_AGE_MS, MODBUS_PORT, REQUEST_PORT, STATION_PORT, Ledger
from canvision_edge.simulation.cable import Cable
from canvision_edge.simulation.conveyor import Conveyor
from canvision_edge.simulation.network import Relay
from canvision_edge.simulation.plc import Plc
from canvision_edge.simulation.wiring import EjectorWiring, ejector_config

GATES = ("plc", "encoder", "delay")
HERE = Path(__file__).parent


@dataclass
class Program:
    """One of our processes. Its log goes to a file, and its wall clock is its own."""

    folder: Path
    name: str
    arguments: list[str]
    cable: Cable | None = None
    process: subprocess.Popen[bytes] = field(init=False)

    def start(self) -> None:
        """As systemd would."""
        environment = os.environ | {
            "LD_PRELOAD": str(self.folder / "clockstep.so"),
            "CLOCK_STEP_FILE": str(self.folder / f"{self.name}.step"),
            "OPENBLAS_NUM_THREADS": "1",
        }
        with ExitStack() as stack:
            pins = [stack.enter_context(self.cable.plug()).fileno()] if self.cable else []
            self.process = subprocess.Popen(
                [sys.executable, "-m", *self.arguments, *map(str, pins)],
                stderr=stack.enter_context((self.folder / f"{self.name}.log").open("ab")),
                pass_fds=pins,
                env=environment,
                cwd=HERE.parents[1],
            )

    def kill(self) -> None:
        """With no chance to tidy up."""
        self.process.kill()
        self.process.wait()


class Line:
    """Starts everything, and leaves it to ``stack`` to stop it."""

    def __init__(
        self, stack: ExitStack, folder: Path, gate: str, cans: int, step_s: float, without: str
    ) -> None:
        self.gate = gate
        self.ledger = Ledger(folder, cans)
        shim = ["-o", folder / "clockstep.so", HERE / "clockstep.c", "-ldl"]
        subprocess.run(["cc", "-shared", "-fPIC", *shim], check=True)  # noqa: S607
        # Loopback addresses of its own, so that its ports are still free after a restart.
        here, there = (f"127.{1 + os.getpid() // 256 % 250}.{os.getpid() % 256}.{n}" for n in "12")
        self.relay = stack.enter_context(closing(Relay(here, there, [STATION_PORT, REQUEST_PORT])))
        endpoint = f"tcp://{here}:{STATION_PORT}"
        self.station = Program(folder, "station", [f"{__package__}.station", str(folder), there])
        self.plc = Plc((here, MODBUS_PORT)) if gate == "plc" else None
        if self.plc:
            controls = self.plc
            (config := folder / "modbus.toml").write_text(
                f'subscribe = "{endpoint}"\nmax_age_ms = {MAX_AGE_MS}\n'
                f'listen = "{here}"\nport = {MODBUS_PORT}\nbuffered_results = 64\n'
            )
            arguments = ["canvision_edge", "modbus", f"--config={config}"]
            self.bridge = Program(folder, "bridge", arguments)
        else:
            controls = EjectorWiring(gate)
            settings = ejector_config(endpoint, gate, step_s, folder / "hold", MAX_AGE_MS)
            (folder / "ejector.json").write_text(settings.model_dump_json())
            arguments = [f"{__package__}.ejector", str(folder), without]
            self.bridge = Program(folder, "bridge", arguments, controls.ejector)
            self.station.cable = controls.station
        stack.callback(controls.close)
        self.belt = Conveyor(controls, self.ledger.in_view_ns, self.ledger.at_sensor_ns, step_s)
        for program in (self.station, self.bridge):
            program.start()
            stack.callback(program.kill)
