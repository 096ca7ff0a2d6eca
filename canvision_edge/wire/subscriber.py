"""The receiving end that a gate can trust."""

import math
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import Self

import zmq

from canvision_edge.wire.curve import client_options
from canvision_edge.wire.endpoints import DEFAULT_ENDPOINT
from canvision_edge.wire.link import Link
from canvision_edge.wire.outcome import Outcome, Status

DEFAULT_MAX_AGE_MS = 500.0
_TEND_S = 0.02


class Subscriber:
    """Yields exactly one :class:`Outcome` for each can, in each station's order.

    It has no thread of its own: it works while one thread iterates over it or calls
    :meth:`receive`. It waits for stations that are down, and follows them through restarts.

    Args:
        *endpoints: The stations. With none, the default one on this machine.
        keys: This client's folder from ``canvision-edge keys``. A station that has other keys,
            or none, needs a subscriber of its own.
        max_age_ms: A pass is a reject unless it is provably younger than this when it is handed
            over, counted from the can's trigger.
    """

    def __init__(
        self,
        *endpoints: str,
        keys: str | PathLike[str] | None = None,
        max_age_ms: float = DEFAULT_MAX_AGE_MS,
    ) -> None:
        if not 0 < max_age_ms < math.inf:
            raise ValueError("max_age_ms should be a number above 0.")
        options = {} if keys is None else client_options(Path(keys))
        with ExitStack() as stack:
            context = stack.enter_context(zmq.Context())
            self._links = [
                stack.enter_context(closing(Link(context, endpoint, options, max_age_ms)))
                for endpoint in dict.fromkeys(endpoints or [DEFAULT_ENDPOINT])
            ]
            self._open = stack.pop_all()
        self._turns = deque(self._links)
        self._polled_s = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Outcome]:
        while True:
            if outcome := self.receive(1):
                yield outcome

    def receive(self, timeout_s: float) -> Outcome | None:
        """The next outcome, or None if there is none in time."""
        end_s = time.monotonic() + timeout_s
        if time.monotonic() - self._polled_s > _TEND_S:
            self._poll(0)
        while (outcome := self._pop()) is None:
            left_s = end_s - time.monotonic()
            self._poll(min(max(left_s, 0), _TEND_S))
            if left_s <= 0:
                return self._pop()
        return outcome

    @property
    def stations(self) -> list[Status]:
        """Each station's status, in the order given. One that is silent is not ``ready``."""
        now_ns = time.monotonic_ns()
        return [link.sequencer.status(now_ns) for link in self._links]

    def close(self) -> None:
        """Disconnect."""
        self._open.close()

    def _pop(self) -> Outcome | None:
        for _ in self._links:
            self._turns.rotate()
            if outcome := self._turns[0].sequencer.pop(time.monotonic_ns()):
                return outcome
        return None

    def _poll(self, timeout_s: float) -> None:
        owners = {socket: link for link in self._links for socket in link.sockets}
        poller = zmq.Poller()
        for socket in owners:
            poller.register(socket, zmq.POLLIN)
        for socket, _ in poller.poll(math.ceil(timeout_s * 1000)):
            if not socket.closed:  # a new run's heartbeat closes the old run's request socket
                owners[socket].read(socket)
        for link in self._links:
            link.tend()
        self._polled_s = time.monotonic()
