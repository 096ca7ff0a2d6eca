"""The Modbus bridge: a subscriber on one side, the handshake's registers on the other."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from canvision_edge.gate.config import ModbusConfig
from canvision_edge.gate.handshake import Handshake
from canvision_edge.gate.registers import CONTROL_COUNT, REPORT_ADDRESS
from canvision_edge.gate.server import Server
from canvision_edge.gate.service import Service
from canvision_edge.service.log import Log
from canvision_edge.wire.trigger import TriggerClient

_RECEIVE_S = 0.05
_ASK_AGAIN_S = 1.0


class ModbusBridge:
    """Serves one station to one PLC."""

    def __init__(self, config: ModbusConfig, log: Log) -> None:
        self._config = config
        self._log = log
        self._handshake = Handshake(config)
        self._triggers = TriggerClient(config.keys)
        self._service = Service(log)
        self._asked: dict[str, tuple[str, float]] = {}  # of a recipe or lot: which, and when
        self.stop = self._service.stop

    def run(self) -> None:
        """Serve until ``stop`` is called."""
        asyncio.run(self._serve())

    async def _serve(self) -> None:
        loop = asyncio.get_running_loop()
        with (
            closing(self._triggers),
            self._config.subscriber() as subscriber,
            ThreadPoolExecutor(1) as reader,
            closing(Server(self._config, self._access, self._log)) as server,
        ):
            self._service.ready(listen=self._config.listen, port=await server.start())
            while not self._service.is_stopping:
                if outcome := await loop.run_in_executor(reader, subscriber.receive, _RECEIVE_S):
                    self._handshake.add(outcome)
                (station,) = subscriber.stations
                self._handshake.observe(station, time.monotonic_ns())
                self._triggers.follow(station)
                self._service.alive(station)
                if station.online:
                    await self._pass_on_orders()

    async def _pass_on_orders(self) -> None:
        """Ask for the PLC's recipe and lot until the station has them, also after its restart."""
        for name, wanted, ask in (
            ("lot", self._handshake.lot_to_ask, self._triggers.set_lot),
            ("recipe", self._handshake.recipe_to_ask, self._triggers.switch),
        ):
            asked, asked_s = self._asked.get(name, ("", 0))
            if wanted is None:
                self._asked.pop(name, None)
            elif wanted != asked or time.monotonic() - asked_s > _ASK_AGAIN_S:
                self._asked[name] = wanted, time.monotonic()
                await ask(wanted, "PLC", self._config.trigger_ms)

    async def _access(self, registers: list[int], address: int, values: list[int] | None) -> None:
        if values:
            control = list(self._handshake.control)
            control[address : address + len(values)] = values
            if (can_id := self._handshake.write(control)) is not None:
                await self._pass_on_orders()  # a lot that comes with a trigger is that can's
                # The write's response waits for this, so the next read has the acknowledgement.
                taken = await self._triggers.fire(str(can_id), self._config.trigger_ms)
                self._handshake.fired(can_id, taken=taken)
        registers[:CONTROL_COUNT] = self._handshake.control
        report = self._handshake.read(time.monotonic_ns())
        registers[REPORT_ADDRESS : REPORT_ADDRESS + len(report)] = report
