"""A TCP relay on loopback that can fail as a network does: without closing anything."""

import selectors
import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

_POLL_S = 0.02


class Relay:
    """Forwards ports of one loopback address to the same ports of another."""

    def __init__(self, listen: str, target: str, ports: Iterable[int]) -> None:
        self._target = target
        self._open = ExitStack()
        self._selector = self._open.enter_context(selectors.DefaultSelector())
        for port in ports:
            listener = self._open.enter_context(socket.create_server((listen, port)))
            self._selector.register(listener, selectors.EVENT_READ, port)
        self._flowing = threading.Event()
        self._flowing.set()
        self._is_cut = self._is_closed = False
        self._peers: dict[socket.socket, socket.socket] = {}
        self._dead: set[socket.socket] = set()
        self._thread = threading.Thread(target=self._run, name="relay", daemon=True)
        self._thread.start()

    @contextmanager
    def stalled(self) -> Iterator[None]:
        """Forward nothing, and afterwards deliver all that has piled up."""
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    @contextmanager
    def cut(self) -> Iterator[None]:
        """Connections that exist in this time stay open, and never carry anything again."""
        self._is_cut = True
        self._dead.update(list(self._peers))
        try:
            yield
        finally:
            self._is_cut = False

    def close(self) -> None:
        """Close every socket."""
        self._is_closed = True
        self._thread.join()
        for end in self._peers:
            end.close()
        self._open.close()

    def _run(self) -> None:
        while not self._is_closed:
            ready = self._selector.select(_POLL_S)
            for key, _ in ready if self._flowing.wait(_POLL_S) else ():
                if not isinstance(key.fileobj, socket.socket) or key.fileobj.fileno() < 0:
                    continue
                if key.data:
                    self._accept(key.fileobj, key.data)
                else:
                    self._forward(key.fileobj)

    def _accept(self, listener: socket.socket, port: int) -> None:
        near, _ = listener.accept()
        try:
            far = socket.create_connection((self._target, port))
        except OSError:
            near.close()
            return
        for end, peer in ((near, far), (far, near)):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._selector.register(end, selectors.EVENT_READ)
            self._peers[end] = peer
            if self._is_cut:
                self._dead.add(end)

    def _forward(self, end: socket.socket) -> None:
        peer = self._peers[end]
        with suppress(OSError):
            if data := end.recv(2**16):
                if end not in self._dead:
                    peer.sendall(data)
                return
        for closing in (end,) if end in self._dead else (end, peer):
            if self._peers.pop(closing, None):
                self._selector.unregister(closing)
                closing.close()
