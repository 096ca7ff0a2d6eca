"""A pymodbus server that serves only listed addresses, and hangs up on a client that misbehaves."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from ipaddress import IPv4Address, IPv4Network
from typing import cast

from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.server.requesthandler import ServerRequestHandler
from pymodbus.simulator import DataType, SimData, SimDevice

from canvision_edge.core import CanvisionError
from canvision_edge.gate.config import ModbusConfig
from canvision_edge.gate.registers import CONTROL_ADDRESS, CONTROL_COUNT, REPORT_ADDRESS, Report
from canvision_edge.service.log import Log

_READS_AND_WRITES = {3, 4, 6, 16, 22, 23}
_MOST_CLIENTS = 16
_IDLE_S = 60
_MOST_BYTES_AT_ONCE = 520  # two of the longest requests
_MOST_BYTES_A_WINDOW = 8192
_WINDOW_S = 0.1
_WARN_EVERY_S = 10
_IGNORE_S = 0.5  # before hanging up, or a client that comes straight back keeps the bridge busy
_MOST_IGNORED = 64

Access = Callable[[list[int], int, list[int] | None], Awaitable[None]]
"""Is given all the registers, to bring up to date, and the address and values of any write."""


class _Connection(ServerRequestHandler):
    def __init__(self, owner: "Server") -> None:
        super().__init__(owner, None, None, None)
        self._owner = owner
        self._peer = ""
        self._is_refused = False
        self._window = self._spent_bytes = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._peer = (transport.get_extra_info("peername") or ["0.0.0.0"])[0]  # noqa: S104
        if any(IPv4Address(self._peer) in network for network in self._owner.allowed):
            super().connection_made(transport)
        else:
            self._refuse(transport, "not listed in allow")

    def data_received(self, data: bytes) -> None:
        if self._is_refused:
            return
        if (window := int(time.monotonic() / _WINDOW_S)) != self._window:
            self._window, self._spent_bytes = window, 0
        self._spent_bytes += len(data)
        if len(data) > _MOST_BYTES_AT_ONCE or self._spent_bytes > _MOST_BYTES_A_WINDOW:
            self._refuse(self.transport, "sends too much")
        else:
            super().data_received(data)

    def pause_writing(self) -> None:
        self._refuse(self.transport, "does not read its responses")

    def _refuse(self, transport: asyncio.BaseTransport, why: str) -> None:
        self._is_refused = True
        self._owner.refuse(cast("asyncio.Transport", transport), self._peer, why)


class Server(ModbusTcpServer):
    """Answers to every unit id."""

    def __init__(self, config: ModbusConfig, access: Access, log: Log) -> None:
        logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # its writes to stderr could block
        self.allowed = [IPv4Network(network) for network in config.allow]
        self._config = config
        self._access = access
        self._log = log
        self._refusals = self._ignored = 0
        self._quiet_until_s = 0.0
        rest = REPORT_ADDRESS + len(Report._fields) - CONTROL_COUNT
        blocks = [
            SimData(CONTROL_ADDRESS, count=CONTROL_COUNT, datatype=DataType.REGISTERS),
            SimData(CONTROL_COUNT, count=rest, datatype=DataType.REGISTERS, readonly=True),
        ]
        super().__init__(
            SimDevice(0, blocks, action=self._act),
            address=(config.listen, config.port),
            max_connections=_MOST_CLIENTS,
            max_silence=_IDLE_S,
        )

    async def start(self) -> int:
        """Listen, and return the port."""
        try:
            listener = await self.call_create()  # `listen` would hide the cause of a failure
        except OSError as error:
            raise CanvisionError(
                f"Cannot listen on {self._config.listen}:{self._config.port}: {error.strerror}. "
                "Set `listen` to an address of this machine, and `port` to a free one. "
                "A port below 1024 needs the systemd unit."
            ) from error
        self.transport, self.is_listener = listener, True
        return int(listener.sockets[0].getsockname()[1])

    def callback_new_connection(self) -> ServerRequestHandler:
        """A guarded connection."""
        return _Connection(self)

    def refuse(self, transport: asyncio.Transport, peer: str, why: str) -> None:
        """Read no more from a client, and soon hang up. A flood of these cannot fill the log."""
        transport.pause_reading()
        self._ignored += 1
        self.loop.call_later(_IGNORE_S * (self._ignored <= _MOST_IGNORED), self._abort, transport)
        self._refusals += 1
        if time.monotonic() >= self._quiet_until_s:
            self._quiet_until_s = time.monotonic() + _WARN_EVERY_S
            self._log.warning("client refused", address=peer, why=why, so_far=self._refusals)

    def _abort(self, transport: asyncio.Transport) -> None:
        self._ignored -= 1
        transport.abort()

    async def _act(
        self,
        function: int,
        _first_address: int,
        address: int,
        _count: int,
        registers: list[int],
        values: list[int] | list[bool] | None,
    ) -> ExcCodes | None:
        if function not in _READS_AND_WRITES:
            return ExcCodes.ILLEGAL_FUNCTION
        await self._access(registers, address, list(values) if values else None)
        return None
