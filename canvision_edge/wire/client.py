"""What every client socket needs."""

from collections.abc import Mapping
from typing import Any

import zmq

from canvision_edge.core import ConfigError
from canvision_edge.wire.endpoints import DEFAULT_ENDPOINT
from canvision_edge.wire.messages import Message, parse

_LONGEST_FRAME_BYTES = 2**20


def connect(socket: zmq.Socket[Any], endpoint: str, options: Mapping[int, bytes]) -> None:
    """Connect in the background, or close the socket if that can never work."""
    socket.linger = 0
    socket.maxmsgsize = _LONGEST_FRAME_BYTES
    for option, value in options.items():
        socket.setsockopt(option, value)
    try:
        socket.connect(endpoint)
    except zmq.ZMQError as error:
        socket.close()
        raise ConfigError(
            f"Cannot connect to {endpoint}: {zmq.strerror(error.errno or 0)}. "
            f"Give the station's address and port, like {DEFAULT_ENDPOINT}."
        ) from error


def understand(frames: list[bytes]) -> Message | None:
    """The message, or None. A verdict that cannot be read then shows as a gap."""
    try:
        topic, body = frames
        return parse(topic, body)
    except ValueError:
        return None
