"""A subscriber's two sockets to one station."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress

import zmq

from canvision_edge.wire.client import connect, understand
from canvision_edge.wire.curve import Socket
from canvision_edge.wire.endpoints import request_endpoint
from canvision_edge.wire.messages import Answer, Heartbeat, Message, Resend
from canvision_edge.wire.sequence import HEARTBEAT_SILENCE_NS, Sequencer

_ASK_EVERY_NS = 100_000_000
_READ_AT_ONCE = 256


class Link:
    """Feeds a sequencer, and asks the station for what it lacks.

    A socket that falls silent is replaced, since TCP does not notice a peer that has lost power.
    ZeroMQ's own heartbeats would prove only that the peer's I/O thread lives.
    """

    def __init__(
        self,
        context: zmq.Context[Socket],
        endpoint: str,
        options: Mapping[int, bytes],
        max_age_ms: float,
    ) -> None:
        self._context = context
        self._endpoint = endpoint
        self._options = options
        self.sequencer = Sequencer(endpoint, max_age_ms, time.monotonic_ns())
        self._heard_ns = self._answered_ns = self._asked_ns = 0
        self._may_ask_early = False
        self._heartbeat: Heartbeat | None = None
        self._published = self._subscribe()
        self._requests: Socket | None = None

    @property
    def sockets(self) -> list[Socket]:
        """Those to wait on."""
        return [self._published, self._requests] if self._requests else [self._published]

    def read(self, socket: Socket) -> None:
        """Take in what has come on one of its sockets."""
        for message in _drain(socket):
            now_ns = time.monotonic_ns()
            if socket is self._published:
                self.sequencer.published(message, now_ns)
                self._heard_ns = now_ns
                if isinstance(message, Heartbeat):
                    self._follow(message)
            else:
                self.sequencer.answered(message, now_ns)
                if isinstance(message, Answer):
                    self._answered_ns, self._may_ask_early = now_ns, message.refused is None

    def tend(self) -> None:
        """Replace silent sockets, and ask when that is due. Call it after reading."""
        now_ns = time.monotonic_ns()
        if now_ns - self._heard_ns > HEARTBEAT_SILENCE_NS:
            self._published.close()
            self._published = self._subscribe()
        if self._requests and now_ns - self._answered_ns > HEARTBEAT_SILENCE_NS:
            self._hang_up()
        if self._requests is None or self._heartbeat is None:
            return
        after, has_gap = self.sequencer.wanted()
        if now_ns - self._asked_ns >= _ASK_EVERY_NS or (has_gap and self._may_ask_early):
            self._asked_ns, self._may_ask_early = now_ns, False
            request = Resend(run_id=self._heartbeat.run_id, token=now_ns, after=after)
            with suppress(zmq.Again):
                self._requests.send_multipart(request.frames(), zmq.NOBLOCK)

    def close(self) -> None:
        """Disconnect."""
        for socket in self.sockets:
            socket.close()

    def _subscribe(self) -> Socket:
        socket = self._context.socket(zmq.SUB)
        socket.subscribe(b"")
        connect(socket, self._endpoint, self._options)
        self._heard_ns = time.monotonic_ns()
        return socket

    def _follow(self, heartbeat: Heartbeat) -> None:
        if self._heartbeat and heartbeat.run_id != self._heartbeat.run_id:
            self._hang_up()
        self._heartbeat = heartbeat
        endpoint = request_endpoint(self._endpoint, heartbeat.request_port)
        if self._requests is None and not endpoint.endswith(":*"):
            self._requests = self._context.socket(zmq.DEALER)
            connect(self._requests, endpoint, self._options)
            self._answered_ns, self._asked_ns = time.monotonic_ns(), 0

    def _hang_up(self) -> None:
        if self._requests:
            self._requests.close()
        self._requests = None


def _drain(socket: Socket) -> Iterator[Message]:
    with suppress(zmq.Again):
        for _ in range(_READ_AT_ONCE):
            if message := understand(socket.recv_multipart(zmq.NOBLOCK)):
                yield message
