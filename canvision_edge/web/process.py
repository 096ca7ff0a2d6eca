"""The station's side of the page: it holds the port, starts the process, and answers it."""

import multiprocessing
import socket
import threading
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from operator import attrgetter
from pathlib import Path

from canvision_edge.core import CanvisionError
from canvision_edge.service.log import Log
from canvision_edge.station.config import DeskConfig
from canvision_edge.station.desk import Desk
from canvision_edge.web import child
from canvision_edge.web.link import receive, send

_HUNG_S = 120
_RESTART_S = (1, 30)  # the first pause, and the longest
_END_S = 2


@dataclass(frozen=True, slots=True)
class PageSettings:
    """What the page's process is told when it starts."""

    station: str
    data: Path
    config: DeskConfig


def listen(address: str) -> socket.socket:
    """A socket on HOST:PORT. It outlives the page's process, so a restart refuses no browser."""
    host, _, port = address.rpartition(":")
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), int(port)), family=family)
    except OSError as error:
        raise CanvisionError(
            f"Cannot serve the page on {address}: {error.strerror}. Give an address of this "
            "machine, and a free port above 1023."
        ) from error


class PageProcess(threading.Thread):
    """Keeps the page's process running. Whatever becomes of that, no verdict waits for it.

    Attributes:
        serving: Set once the page has loaded.
    """

    def __init__(
        self, listener: socket.socket, desk: Desk, settings: PageSettings, log: Log
    ) -> None:
        super().__init__(name="page", daemon=True)
        self._listener, self._desk, self._settings, self._log = listener, desk, settings, log
        self._closed = threading.Event()
        self._process: BaseProcess | None = None
        self.serving = threading.Event()

    def close(self) -> None:
        """End the process."""
        self._closed.set()
        if process := self._process:
            process.terminate()
        self.join(_END_S)

    def run(self) -> None:
        """Start it again whenever it ends or hangs."""
        pause_s = _RESTART_S[0]
        while not self._closed.is_set():
            self.serving.clear()
            with suppress(OSError, EOFError):
                self._run_once()
            if not self._closed.is_set():
                pause_s = _RESTART_S[0] if self.serving.is_set() else 2 * pause_s
                pause_s = min(pause_s, _RESTART_S[1])
                self._log.error("the page has stopped, and will start again", in_s=pause_s)
                self._closed.wait(pause_s)

    def _run_once(self) -> None:
        context = multiprocessing.get_context("spawn")  # picamera2 does not survive a fork
        pipe, theirs = context.Pipe()
        process = context.Process(target=child.main, args=(theirs, self._listener), daemon=True)
        with closing(pipe):
            with closing(theirs):
                process.start()
            self._process = process
            try:
                self._log.debug("page started", pid=process.pid)
                send(pipe, self._settings)
                while not self._closed.is_set() and pipe.poll(_HUNG_S):
                    self._answer(pipe)
                    self.serving.set()
            finally:
                process.terminate()
                process.join(_END_S / 2)
                process.kill()

    def _answer(self, pipe: Connection) -> None:
        method, arguments, options = receive(pipe)
        try:
            answer = attrgetter(method)(self._desk)(*arguments, **options)
        except CanvisionError as error:
            answer = CanvisionError(str(error))
        except Exception as error:  # noqa: BLE001 - it is logged, and the thread goes on
            self._log.exception("a request from the page failed")
            answer = CanvisionError(f"The station failed: {error!r}. See its log.")
        send(pipe, answer)
