"""The station's request channel: it resends verdicts, and takes triggers and orders."""

import threading
import time
from collections import Counter
from collections.abc import Callable

from canvision_edge.wire.curve import Socket
from canvision_edge.wire.messages import (
    Answer,
    CanVerdict,
    Order,
    Refusal,
    Resend,
    TriggerRequest,
    clock_ms,
    parse_request,
)

KEPT_VERDICTS = 4096
RESENT_AT_ONCE = 64
MESSAGES_A_SECOND = 1000  # for each client: its requests, and the verdicts resent to it
_POLL_MS = 100
_REFUSAL_PAUSE_S = 0.0002  # a flood then backs up in its sender, and takes little of a core


class Responder(threading.Thread):
    """Answers every request. The verdict path shares no lock with it.

    Args:
        socket: A bound ROUTER, which only this thread uses while it runs.
        station: The station's name.
        run_id: Requests that name another run are refused.
        trigger: Reports a can by its id, and says whether there was room for it.

    Attributes:
        obey: Takes a change of recipe or lot without waiting for it, or says why not.
    """

    def __init__(
        self, socket: Socket, station: str, run_id: str, trigger: Callable[[str], bool] | None
    ) -> None:
        super().__init__(name="requests", daemon=True)
        self._socket = socket
        self._station = station
        self._run_id = run_id
        self._trigger = trigger
        self.obey: Callable[[Order], Refusal | None] = lambda _: Refusal.NO_RECIPES
        self._kept: dict[int, bytes] = {}
        self._seq = 0
        self._spent: Counter[bytes] = Counter()
        self._second = 0
        self._closed = False

    def remember(self, seq: int, body: bytes) -> None:
        """Keep the newest verdict for resending."""
        self._kept[seq] = body
        self._kept.pop(seq - KEPT_VERDICTS, None)
        self._seq = seq

    def close(self) -> None:
        """Stop answering, and give up the socket."""
        self._closed = True
        self.join()

    def run(self) -> None:
        """Answer until closed. A ROUTER drops what a client does not read, and never waits."""
        while not self._closed:
            if not self._socket.poll(_POLL_MS):
                continue
            client, *frames = self._socket.recv_multipart()
            seq = self._seq
            token, refused = self._serve(client, frames, seq)
            answer = Answer(
                station=self._station,
                run_id=self._run_id,
                seq=seq,
                token=token,
                clock_ms=clock_ms(),
                refused=refused,
            )
            self._socket.send_multipart((client, *answer.frames()))
            if refused in {Refusal.FLOOD, Refusal.MALFORMED}:
                time.sleep(_REFUSAL_PAUSE_S)

    def _serve(self, client: bytes, frames: list[bytes], seq: int) -> tuple[int, Refusal | None]:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._spent = second, Counter()
        self._spent[client] += 1
        try:
            request = parse_request(frames)
        except ValueError:
            return 0, Refusal.MALFORMED
        if self._spent[client] > MESSAGES_A_SECOND:
            return request.token, Refusal.FLOOD
        if request.run_id != self._run_id:
            return request.token, Refusal.OTHER_RUN
        if isinstance(request, TriggerRequest):
            return request.token, self._fire(request)
        if not isinstance(request, Resend):
            return request.token, self.obey(request)
        self._resend(client, request, seq)
        return request.token, None

    def _resend(self, client: bytes, request: Resend, newest: int) -> None:
        for seq in range(request.after + 1, min(request.after + RESENT_AT_ONCE, newest) + 1):
            if body := self._kept.get(seq):
                self._spent[client] += 1
                self._socket.send_multipart((client, CanVerdict.topic, body))

    def _fire(self, request: TriggerRequest) -> Refusal | None:
        if self._trigger is None:
            return Refusal.NO_TRIGGERS
        if clock_ms() > request.not_after_ms:
            return Refusal.EXPIRED
        return None if self._trigger(request.can_id) else Refusal.BUSY
