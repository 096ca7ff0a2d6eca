"""The station's end of the wire."""

import re
from typing import Annotated

import zmq
from pydantic import AfterValidator

from canvision_edge.core import CanvisionError, ConfigError
from canvision_edge.wire.messages import CanVerdict

DEFAULT_ENDPOINT = "tcp://127.0.0.1:5556"
ANY_LOOPBACK_PORT = "tcp://127.0.0.1:*"

_BACKLOG_MESSAGES = 10_000  # for each subscriber; one that falls further behind sees a gap in seq
_LINGER_MS = 3000
_LONGEST_SUBSCRIPTION_BYTES = 1024
_SUBSCRIPTIONS_AT_ONCE = 256


def _check_endpoint(endpoint: str) -> str:
    # ZeroMQ itself would take port 99999 for 34463.
    match = re.fullmatch(r"tcp://\S+:(?:\*|(?P<port>[0-9]{1,5}))|ipc://.+", endpoint)
    if match is None or int(match["port"] or 0) > 65535:
        raise ValueError(f"should be tcp://ADDRESS:PORT, like {DEFAULT_ENDPOINT}, or ipc://PATH")
    return endpoint


Endpoint = Annotated[str, AfterValidator(_check_endpoint)]


class Publisher:
    """A bound socket that never waits for a subscriber. One thread at a time may use it.

    Attributes:
        endpoint: Where it is bound, with the port filled in if that was ``*``.
    """

    def __init__(self, endpoint: str = DEFAULT_ENDPOINT) -> None:
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.XPUB)
        self._socket.sndhwm = _BACKLOG_MESSAGES
        self._socket.linger = _LINGER_MS
        self._socket.maxmsgsize = _LONGEST_SUBSCRIPTION_BYTES
        self._verdict_prefixes: set[bytes] = set()
        try:
            self._socket.bind(endpoint)
        except zmq.ZMQError as error:
            self.close()
            cause = f"Cannot publish on {endpoint}: {zmq.strerror(error.errno or 0)}."
            if error.errno == zmq.EADDRINUSE:
                raise CanvisionError(
                    f"{cause} Stop the program that holds it, or choose another port."
                ) from error
            raise ConfigError(
                f"{cause} Give a numeric address of this machine, like {DEFAULT_ENDPOINT}, "
                "or a path in a folder that you can write to."
            ) from error
        self.endpoint = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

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
        self._socket.close()
        self._context.term()
