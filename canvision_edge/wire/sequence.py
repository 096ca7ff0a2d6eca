"""Turn a station's messages, lost, late or repeated, into one outcome for each can, in order.

Nothing here touches a socket or reads a clock.
"""

from collections import deque
from dataclasses import dataclass, field

from canvision_edge.core import Reason
from canvision_edge.wire.messages import Answer, CanVerdict, Heartbeat, Message
from canvision_edge.wire.offset import Offset
from canvision_edge.wire.outcome import Lapse, Outcome, Status

HEARTBEAT_SILENCE_NS = 1_500_000_000
ANSWER_SILENCE_NS = 500_000_000
_MOST_HELD = 4096  # for a caller that is slower than the line; older verdicts become missing
_LOOK_BACK_CANS = 32  # on first contact: ZeroMQ loses what is sent while a subscriber joins
_WORTH_ASKING_CANS = 256  # any further back is given up at once, to save the newest


@dataclass(slots=True)
class _Run:
    run_id: str
    next_seq: int = 1
    newest_seq: int = 0
    joined_seq: int = 0  # cans up to here may be from before the subscriber's time
    # Each value that newest_seq has had, and since when.
    noticed: deque[tuple[int, int]] = field(default_factory=lambda: deque(maxlen=_MOST_HELD))
    held: dict[int, CanVerdict] = field(default_factory=dict)
    offset: Offset | None = None
    heartbeat: Heartbeat | None = None
    heard_ns: int = 0

    def take(self, message: Message, now_ns: int) -> None:
        if message.seq > self.newest_seq:
            self.newest_seq = message.seq
            self.noticed.append((message.seq, now_ns))
        if isinstance(message, CanVerdict) and message.seq >= self.next_seq:
            self.held.setdefault(message.seq, message)
            self.held.pop(message.seq - _MOST_HELD, None)

    def waited_ns(self, now_ns: int) -> int:
        while self.noticed[0][0] < self.next_seq:
            self.noticed.popleft()
        return now_ns - self.noticed[0][1]


class Sequencer:
    """Follows one station through its restarts."""

    def __init__(self, endpoint: str, max_age_ms: float, now_ns: int) -> None:
        self._endpoint = endpoint
        self._max_age_ns = round(max_age_ms * 1e6)
        self._opened_ns = now_ns
        self._runs: deque[_Run] = deque()
        self._skipped = 0

    def published(self, message: Message, now_ns: int) -> None:
        """Take a message from the SUB socket. Only these come in order, so only they begin runs."""
        if not self._runs:
            self._skipped = max(message.seq - _LOOK_BACK_CANS, 0)
            joined_seq = message.seq - isinstance(message, CanVerdict)
            self._runs.append(_Run(message.run_id, self._skipped + 1, joined_seq=joined_seq))
        elif message.run_id != self._runs[-1].run_id:
            self._runs.append(_Run(message.run_id))
        run = self._runs[-1]
        run.take(message, now_ns)
        if isinstance(message, Heartbeat):
            run.heartbeat, run.heard_ns = message, now_ns

    def answered(self, message: Message, now_ns: int) -> None:
        """Take a message from the request channel. A token is the time that its request left."""
        if not self._runs or message.run_id != (run := self._runs[-1]).run_id:
            return
        run.take(message, now_ns)
        if isinstance(message, Answer) and self._opened_ns <= message.token <= now_ns:
            offset = Offset.measure(message.token, message.clock_ms, now_ns)
            run.offset = run.offset.narrowed(offset) if run.offset else offset

    def wanted(self) -> tuple[int, bool]:
        """The ``seq`` after which to ask for verdicts, and whether any is known to be missing."""
        run = self._runs[-1]
        after = max(run.next_seq - 1, run.newest_seq - _WORTH_ASKING_CANS)
        while after + 1 in run.held:
            after += 1
        return after, after < run.newest_seq

    def status(self, now_ns: int) -> Status:
        """The station as it is now."""
        if not self._runs:
            return Status(self._endpoint)
        run = self._runs[-1]
        online = (
            run.heartbeat is not None
            and now_ns - run.heard_ns < HEARTBEAT_SILENCE_NS
            and run.offset is not None
            and now_ns - run.offset.at_ns < ANSWER_SILENCE_NS
        )
        return Status(self._endpoint, online, run.heartbeat, run.offset, self._skipped)

    def pop(self, now_ns: int) -> Outcome | None:
        """The next can's outcome, as of now. None if there is no can, or it is worth waiting."""
        while self._runs:
            run = self._runs[0]
            is_over = len(self._runs) > 1
            if run.next_seq > run.newest_seq:
                if not is_over:
                    break
                self._runs.popleft()
                continue
            if self._is_worth_waiting(run, now_ns) and not is_over:
                break
            outcome = self._judge(run, now_ns)
            run.next_seq += 1
            when = outcome.triggered_ns
            if outcome.seq > run.joined_seq or (when and when[1] >= self._opened_ns):
                run.joined_seq = 0
                return outcome
            self._skipped += 1
        return None

    def _is_worth_waiting(self, run: _Run, now_ns: int) -> bool:
        waited_ns = run.waited_ns(now_ns)
        if run.next_seq in run.held:
            return run.offset is None and waited_ns < self._max_age_ns
        # Half, so that the cans behind a lost one are still fresh when it is given up.
        is_recent = run.newest_seq - run.next_seq < _WORTH_ASKING_CANS
        return is_recent and waited_ns < self._max_age_ns // 2

    def _judge(self, run: _Run, now_ns: int) -> Outcome:
        message = run.held.pop(run.next_seq, None)
        if message is None:
            return Outcome(self._endpoint, run.run_id, run.next_seq, Lapse.MISSING)
        when = None
        if run.offset is not None and message.triggered_ms is not None:
            when = run.offset.here_ns(message.triggered_ms)
        reason: Reason | Lapse | None = message.reason
        if reason is None and (when is None or now_ns - when[0] > self._max_age_ns):
            reason = Lapse.STALE
        return Outcome(self._endpoint, run.run_id, run.next_seq, reason, message, when)
