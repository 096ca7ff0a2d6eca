"""The plainest receiving end of the wire."""

import zmq

from canvision_edge.wire.messages import Message, parse


class Listener:
    """Receives a station's messages as they come.

    It notices neither gaps nor stale verdicts, so it suits a display and not a gate.
    """

    def __init__(self, endpoint: str) -> None:
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.SUB)
        self._socket.linger = 0
        self._socket.subscribe(b"")
        self._socket.connect(endpoint)

    def receive(self, timeout_s: float) -> Message | None:
        """The next message, or None if there is none in time or its topic is unknown."""
        if not self._socket.poll(round(timeout_s * 1000)):
            return None
        topic, body = self._socket.recv_multipart()
        return parse(topic, body)

    def close(self) -> None:
        """Disconnect."""
        self._socket.close()
        self._context.term()
