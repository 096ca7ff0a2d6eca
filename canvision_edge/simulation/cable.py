"""Simulated GPIO: a socket between the belt and a program, which may be another process."""

import select
import socket
import struct
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from canvision_edge.devices.gpio import Edge

_TIME = "time"  # no pin: it says that every edge up to then has been sent
_LINES = (_TIME, "photo_eye", "belt", "sensor", "confirm", "acknowledge", "eject", "health")
_RECORD = struct.Struct("<qB?")
_PATIENCE_S = 0.1


class _End:
    def __init__(self) -> None:
        self._partial = b""

    def _receive(self, wire: socket.socket) -> list[Edge]:
        with suppress(OSError):
            self._partial += wire.recv(2**16, socket.MSG_DONTWAIT)
        whole = len(self._partial) - len(self._partial) % _RECORD.size
        records, self._partial = self._partial[:whole], self._partial[whole:]
        return [Edge(_LINES[line], on, at_ns) for at_ns, line, on in _RECORD.iter_unpack(records)]


def _pack(edges: Iterable[Edge]) -> bytes:
    return b"".join(_RECORD.pack(e.at_ns, _LINES.index(e.name), e.active) for e in edges)


class Cable(_End):
    """The belt's end. As on a Pi, edges wait for a frozen program, and outputs outlast a dead one.

    Attributes:
        levels: Of inputs and outputs alike.
    """

    def __init__(self) -> None:
        super().__init__()
        self.levels = dict.fromkeys(_LINES[1:], False)
        self._lock = threading.Lock()
        self._wire: socket.socket | None = None
        self._unsent = b""

    def plug(self) -> socket.socket:
        """The other end, for the :class:`Header` of a program that is about to start."""
        self.close()
        with self._lock:
            self._wire, other = socket.socketpair()
            self._unsent = _pack(Edge(name, on, 0) for name, on in self.levels.items())
            self._partial = b""
        return other

    def drive(self, edges: Iterable[Edge], until_ns: int | None = None) -> None:
        """Set inputs, and say how far time has come. A level that is no change is left out."""
        with self._lock:
            for edge in edges:
                if self.levels[edge.name] != edge.active:
                    self.levels[edge.name] = edge.active
                    self._unsent += _pack([edge])
            if until_ns is not None:
                self._unsent += _pack([Edge(_TIME, active=False, at_ns=until_ns)])
            if self._wire and self._unsent:
                with suppress(OSError):
                    sent = self._wire.send(self._unsent, socket.MSG_DONTWAIT)
                    self._unsent = self._unsent[sent:]

    def changed_outputs(self) -> set[str]:
        """Bring ``levels`` up to date, and name those that the program has changed."""
        with self._lock:
            edges = self._receive(self._wire) if self._wire else []
            changed = set()
            for edge in edges:
                if self.levels[edge.name] != edge.active:
                    self.levels[edge.name] = edge.active
                    changed.add(edge.name)
        return changed

    def close(self) -> None:
        """Unplug it."""
        with self._lock:
            if self._wire:
                self._wire.close()
            self._wire = None


class Header(_End):
    """The program's end: its inputs and outputs. Edges from before it was made are not reported."""

    def __init__(self, wire: socket.socket) -> None:
        super().__init__()
        self._wire = wire
        self._levels = dict.fromkeys(_LINES, False)
        self._outputs: dict[str, bool] = {}
        self._edges: list[Edge] = []
        self._now_ns = time.monotonic_ns()
        while self._fill(0):
            pass
        self.read(0)

    def wait(self) -> int:
        """Wait for the belt's next step, and return its time."""
        self._fill(_PATIENCE_S)
        return self._now_ns

    def read(self, timeout_s: float) -> list[Edge]:
        """The edges since the last call."""
        self._fill(0 if self._edges else timeout_s)
        edges, self._edges = self._edges, []
        self._levels.update((edge.name, edge.active) for edge in edges)
        return edges

    def is_active(self, name: str) -> bool:
        """The level after the edges that have been read."""
        return self._levels[name]

    def lost_edges(self, name: str) -> int:  # noqa: ARG002
        """A cable loses none."""
        return 0

    def set(self, name: str, *, active: bool) -> None:
        """Drive one output."""
        if self._outputs.get(name) != active:
            self._outputs[name] = active
            self._wire.sendall(_pack([Edge(name, active, 0)]))

    def _fill(self, timeout_s: float) -> bool:
        select.select([self._wire], [], [], timeout_s)
        records = self._receive(self._wire)
        for record in records:
            if record.name == _TIME:
                self._now_ns = record.at_ns
            else:
                self._edges.append(record)
        return bool(records)
