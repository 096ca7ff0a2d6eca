"""The trigger and result handshakes with a PLC. Nothing here touches a socket or reads a clock."""

import re
from collections import deque
from collections.abc import Sequence

from canvision_edge.gate.config import ModbusConfig
from canvision_edge.gate.registers import (
    CONTROL_COUNT,
    REASONS,
    UNLISTED_KIND,
    Alarm,
    Control,
    Flag,
    Report,
    join,
    split,
)
from canvision_edge.wire import Lapse, Outcome, State, Status

_REMEMBERED_IDS = 64
_HEARTBEAT_NS = 100_000_000
_LONGEST_AGE_MS = 0xFFFF


class Handshake:
    """What the PLC has written, and what it reads.

    Attributes:
        control: The registers that the PLC writes.
    """

    def __init__(self, config: ModbusConfig) -> None:
        self._config = config
        self._kinds = {kind: code for code, kind in enumerate(config.defect_kinds, 1)}
        self._station = Status(config.subscribe)
        self.control = [0] * CONTROL_COUNT
        # A trigger that is already high when the bridge starts is for a can that has gone by.
        self._is_armed = False
        self._trigger_id = 0
        self._reply = Flag(0)
        self._recent_ids: deque[int] = deque(maxlen=_REMEMBERED_IDS)
        self._shown: Outcome | None = None
        self._waiting: deque[Outcome] = deque(maxlen=config.buffered_results - 1)
        self._overran = self._lost = False
        self._heartbeat = self._beat_ns = 0

    def observe(self, station: Status, now_ns: int) -> None:
        """Take the station's status. The heartbeat counts only while this is being called."""
        self._station = station
        if now_ns - self._beat_ns >= _HEARTBEAT_NS:
            self._heartbeat, self._beat_ns = self._heartbeat % 0xFFFF + 1, now_ns

    def add(self, outcome: Outcome) -> None:
        """Buffer a result. If there is no room, the oldest that is not on show is dropped."""
        if Control.ENABLE in self._bits:
            self._overran |= len(self._waiting) == self._waiting.maxlen
            self._lost |= isinstance(outcome.reason, Lapse)
            self._waiting.append(outcome)
            self._show_next()

    def write(self, control: Sequence[int]) -> int | None:
        """Take the PLC's registers. If that returns a can's id, trigger it and call `fired`."""
        before = self._bits
        self.control[: len(control)] = control
        bits = self._bits
        rose = bits & ~before
        if Control.ENABLE not in bits:
            self._waiting.clear()
            self._recent_ids.clear()
        if Control.ENABLE not in bits or Control.RESULT_ACK in rose:
            self._shown = None
        if Control.ENABLE not in bits or Control.CLEAR in rose:
            self._overran = self._lost = False
        self._show_next()
        if Control.TRIGGER not in bits:
            self._is_armed, self._trigger_id, self._reply = True, 0, Flag(0)
        return self._trigger(join(*control[1:3])) if Control.TRIGGER in rose else None

    def fired(self, can_id: int, *, taken: bool) -> None:
        """Say what became of a trigger, unless the PLC has given up on it."""
        if can_id == self._trigger_id and not self._reply:
            self._reply = Flag.TRIGGER_ACK if taken else Flag.TRIGGER_MISSED

    @property
    def recipe_to_ask(self) -> str | None:
        """The number of the recipe that the PLC wants, if the station is not using it."""
        return str(wanted) if (wanted := self.control[3]) not in {0, self._recipe} else None

    @property
    def lot_to_ask(self) -> str | None:
        """The lot that the PLC names, if the station's last heartbeat has another."""
        return str(wanted) if (wanted := join(*self.control[4:6])) not in {0, self._lot} else None

    def read(self, now_ns: int) -> Report:
        """The registers as they are now."""
        flags = (
            self._reply
            | Flag.READY * (self._is_ready and Control.TRIGGER not in self._bits)
            | Flag.RESULT_VALID * (self._shown is not None)
            | Flag.OVERRUN * self._overran
            | Flag.SHADOW * self._config.shadow
        )
        results = len(self._waiting) + (self._shown is not None)
        result = self._result(self._shown, now_ns) if self._shown else ()
        head = (int(flags), self._heartbeat, self._alarms(), results, *split(self._trigger_id))
        high, low = split(self._lot)
        return Report(*head, *result)._replace(recipe=self._recipe, lot_high=high, lot_low=low)

    @property
    def _recipe(self) -> int:
        beat = self._station.heartbeat if self._station.online else None
        return beat.recipe_number or 0 if beat and not beat.switching else 0

    @property
    def _lot(self) -> int:
        beat = self._station.heartbeat if self._station.online else None
        return _number(beat.lot) if beat else 0

    @property
    def _bits(self) -> Control:
        return Control(self.control[0] & 0xF)

    @property
    def _is_ready(self) -> bool:
        is_asked = Control.ENABLE in self._bits and self._is_armed
        return is_asked and self._station.ready and self.recipe_to_ask is None

    def _trigger(self, can_id: int) -> int | None:
        self._trigger_id = can_id
        # A write that is repeated after a broken connection would picture a later can.
        if not self._is_ready or can_id == 0 or can_id in self._recent_ids:
            self._reply = Flag.TRIGGER_MISSED
            return None
        self._recent_ids.append(can_id)
        return can_id

    def _show_next(self) -> None:
        if self._shown is None and self._waiting and Control.RESULT_ACK not in self._bits:
            self._shown = self._waiting.popleft()

    def _result(self, outcome: Outcome, now_ns: int) -> tuple[int, ...]:
        when = outcome.triggered_ns
        age_ms = max(now_ns - when[0], 0) / 1e6 if when else _LONGEST_AGE_MS
        reason = outcome.reason
        if reason is None and age_ms > self._config.max_age_ms:
            reason, self._lost = Lapse.STALE, True
        defect = outcome.defect
        return (
            *split(_number(outcome.can_id or "")),
            int(reason is None),
            REASONS[reason],
            self._kinds.get(defect.kind, UNLISTED_KIND) if defect else 0,
            *split(outcome.seq),
            min(round(age_ms), _LONGEST_AGE_MS),
        )

    def _alarms(self) -> int:
        station = self._station
        return (
            Alarm.STATION_SILENT * (not station.online)
            | Alarm.STATION_FAULT * (station.state is State.FAULT)
            | Alarm.LIMIT_UNPROVEN * bool(station.heartbeat and station.heartbeat.unproven_limits)
            | Alarm.VERDICT_LOST * self._lost
            | Alarm.STATION_HELD * (station.state is State.NOT_READY)
            | Alarm.STATION_ALARM * bool(station.heartbeat and station.heartbeat.alarms)
        )


def _number(name: str) -> int:
    """A name as the 32-bit number that it spells, or else 0."""
    return int(name) if re.fullmatch("[0-9]{1,10}", name) and int(name) < 2**32 else 0
