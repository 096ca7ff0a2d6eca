"""The station's end of the wire."""

from contextlib import ExitStack
from pathlib import Path

import zmq

from canvision_edge.core import CanvisionError, ConfigError
from canvision_edge.wire.curve import Socket, guard
from canvision_edge.wire.endpoints import DEFAULT_ENDPOINT, request_endpoint
from canvision_edge.wire.messages import CanVerdict

_BACKLOG_MESSAGES = 10_000  # for each subscriber; one that falls further behind sees a gap in seq
_BACKLOG_REQUESTS = 256  # for each client, in each direction
_LINGER_MS = 3000
_LONGEST_FRAME_BYTES = 1024  # a peer that sends more is disconnected
_SUBSCRIPTIONS_AT_ONCE = 256


class Publisher:
    """Bound sockets that never wait for a client. One thread at a time may use each.

    Args:
        endpoint: Where to publish.
        keys: The station's folder of CURVE keys. Without it, anyone who can connect is served.
        request_port: The request channel's port, on the same address. Any free one if None.

    Attributes:
        endpoint: Where it is bound, with the port filled in if that was ``*``.
        requests: The request channel's socket, for a ``Responder``.
        request_port: Its port, or None for ``ipc``.
    """

    def __init__(
        self,
        endpoint: str = DEFAULT_ENDPOINT,
        *,
        keys: Path | None = None,
        request_port: int | None = None,
    ) -> None:
        self._verdict_prefixes: set[bytes] = set()
        with ExitStack() as stack:
            # An I/O thread for each socket, so that a flood of requests holds up no verdict.
            context = stack.enter_context(zmq.Context(io_threads=2))
            if keys is not None:
                stack.callback(guard(context, keys).stop)
            context.setsockopt(zmq.MAXMSGSIZE, _LONGEST_FRAME_BYTES)
            self._socket = stack.enter_context(context.socket(zmq.XPUB))
            self._socket.affinity = 1
            self._socket.sndhwm = _BACKLOG_MESSAGES
            self._socket.linger = _LINGER_MS
            self.endpoint = _bind(self._socket, endpoint)
            self.requests = stack.enter_context(context.socket(zmq.ROUTER))
            self.requests.affinity = 2
            self.requests.hwm = _BACKLOG_REQUESTS
            self.requests.linger = 0
            bound = _bind(self.requests, request_endpoint(endpoint, request_port))
            self.request_port = int(bound.rpartition(":")[2]) if bound.startswith("tcp") else None
            self._open = stack.pop_all()

    def send(self, frames: tuple[bytes, bytes]) -> None:
        """Queue a message for everyone who is subscribed to its topic now."""
        self._socket.send_multipart(frames, zmq.NOBLOCK)

    def read_subscriptions(self) -> bool:
        """Whether anyone subscribes to verdicts. Call it regularly, or the notices pile up."""
        for _ in range(_SUBSCRIPTIONS_AT_ONCE):
            if not self._socket.poll(0):
                break
            notice = self._socket.recv()
            joined, prefix = notice[:1] == b"\x01", notice[1:]
            if not joined:
                self._verdict_prefixes.discard(prefix)
            elif CanVerdict.topic.startswith(prefix):
                self._verdict_prefixes.add(prefix)
        return bool(self._verdict_prefixes)

    def close(self) -> None:
        """Deliver what is queued, waiting a few seconds at most for a stalled subscriber."""
        self._open.close()


def _bind(socket: Socket, endpoint: str) -> str:
    try:
        socket.bind(endpoint)
    except zmq.ZMQError as error:
        cause = f"Cannot publish on {endpoint}: {zmq.strerror(error.errno or 0)}."
        if error.errno == zmq.EADDRINUSE:
            raise CanvisionError(
                f"{cause} Stop the program that holds it, or choose another port."
            ) from error
        raise ConfigError(
            f"{cause} Give a numeric address of this machine, like {DEFAULT_ENDPOINT}, "
            "or a path in a folder that you can write to."
        ) from error
    return socket.getsockopt_string(zmq.LAST_ENDPOINT)
