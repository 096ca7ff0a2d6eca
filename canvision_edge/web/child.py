"""Where the page's process begins. It loads nothing large until Ctrl-C can no longer reach it."""

import multiprocessing
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from canvision_edge.core import CanvisionError
from canvision_edge.web.link import Remote, receive

_NICENESS = 10
_PING_S = 5


def main(pipe: Connection, listener: socket.socket) -> None:
    """Serve the page until the station ends or sends SIGTERM."""
    if sys.platform != "win32":
        os.setpgrp()  # a session of its own would get a share of the processor of its own
    signal.signal(signal.SIGTERM, lambda *_: _end())
    remote, settings = Remote(pipe), receive(pipe)
    from canvision_edge.web.app import serve

    if sys.platform == "linux":  # so that a thread that wakes here never displaces the station's
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        with suppress(OSError):  # and so that the kernel takes memory from here first
            Path("/proc/self/oom_score_adj").write_text("500")
    if sys.platform != "win32":
        os.nice(_NICENESS)
    threading.Thread(target=_follow, args=(remote,), daemon=True).start()
    serve(listener, remote, settings)


def _follow(remote: Remote) -> None:
    """Show the station that this process lives, and do not outlive it."""
    station = multiprocessing.parent_process()
    while station and station.is_alive():
        with suppress(CanvisionError):
            remote("snapshot")
        station.join(_PING_S)
    _end()


def _end() -> None:
    """With any teaching that it has started. All that it writes is safe against a kill."""
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(0)
