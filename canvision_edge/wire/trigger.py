"""Send triggers and orders to a station, from asyncio."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import zmq
import zmq.asyncio

from canvision_edge.wire.client import connect, understand
from canvision_edge.wire.curve import client_options
from canvision_edge.wire.endpoints import request_endpoint
from canvision_edge.wire.messages import Answer, LotRequest, RecipeRequest, Request, TriggerRequest
from canvision_edge.wire.outcome import Status

_SILENCE_NS = 1_000_000_000


class TriggerClient:
    """Triggers the station that a subscriber follows, and changes its recipe and lot."""

    def __init__(self, keys: Path | None) -> None:
        self._options = {} if keys is None else client_options(keys)
        self._context = zmq.asyncio.Context()
        self._socket: zmq.asyncio.Socket | None = None
        self._run_id: str | None = None
        self._status: Status | None = None
        self._unanswered_ns: int | None = None
        self._turn = asyncio.Lock()

    def follow(self, status: Status) -> None:
        """Be connected while the station is online, so that no can waits for a connection."""
        self._status = status
        heartbeat = status.heartbeat if status.online else None
        run_id = heartbeat.run_id if heartbeat else None
        is_dead = self._unanswered_ns and time.monotonic_ns() - self._unanswered_ns > _SILENCE_NS
        if self._turn.locked() or (run_id == self._run_id and not is_dead):
            return
        if self._socket is not None:
            self._socket.close()
        self._socket, self._run_id, self._unanswered_ns = None, run_id, None
        if heartbeat:
            self._socket = self._context.socket(zmq.DEALER)
            endpoint = request_endpoint(status.endpoint, heartbeat.request_port)
            connect(self._socket, endpoint, self._options)

    async def fire(self, can_id: str, within_ms: float) -> bool:
        """Whether the station says in time that it took the can. It refuses a late trigger."""
        if not (self._status and self._status.offset):
            return False
        not_after_ms = self._status.offset.there_ms(time.monotonic_ns()) + within_ms
        request = partial(TriggerRequest, can_id=can_id, not_after_ms=not_after_ms)
        return await self._ask(request, within_ms)

    async def switch(self, recipe: str, by: str, within_ms: float) -> bool:
        """Whether the station says in time that it will load a recipe. Heartbeats tell the rest."""
        return await self._ask(partial(RecipeRequest, recipe=recipe, by=by), within_ms)

    async def set_lot(self, lot: str, by: str, within_ms: float) -> bool:
        """Whether the station says in time that the next can is of this lot."""
        return await self._ask(partial(LotRequest, lot=lot, by=by), within_ms)

    async def _ask(self, compose: Callable[..., Request], within_ms: float) -> bool:
        token = time.monotonic_ns()
        with suppress(TimeoutError, zmq.Again):
            async with asyncio.timeout(within_ms / 1000), self._turn:
                if self._socket is None:
                    return False
                request = compose(run_id=self._run_id or "", token=token)
                self._unanswered_ns = self._unanswered_ns or token
                await self._socket.send_multipart(request.frames(), zmq.NOBLOCK)
                while True:
                    answer = understand(await self._socket.recv_multipart())
                    if isinstance(answer, Answer) and answer.token == token:
                        self._unanswered_ns = None
                        return answer.refused is None
        return False

    def close(self) -> None:
        """Disconnect."""
        self._context.destroy(linger=0)
