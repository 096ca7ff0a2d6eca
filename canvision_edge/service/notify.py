"""Tell systemd that a service is ready, alive, reloading or stopping, as sd_notify(3) does."""

import os
import socket
import time
from contextlib import suppress

_PINGS_PER_TIMEOUT = 4


class Notifier:
    """Never blocks, and does nothing outside a unit of ``Type=notify``."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        self._ping_interval_s = int(os.environ.get("WATCHDOG_USEC", "0")) / 1e6 / _PINGS_PER_TIMEOUT
        self._next_ping_s = 0.0

    def ready(self) -> None:
        """Starting or reloading has ended. The first call arms the watchdog."""
        self._send("READY=1")

    def reloading(self) -> None:
        """A reload has begun. Call :meth:`ready` when it ends, however it ends."""
        self._send(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")

    def stopping(self) -> None:
        """The service is about to exit."""
        self._send("STOPPING=1")

    def status(self, text: str) -> None:
        """Set the line that ``systemctl status`` shows."""
        self._send(f"STATUS={' '.join(text.split())}")

    def alive(self) -> None:
        """Feed the watchdog. Call it from the loop whose progress matters, as often as you like."""
        if self._ping_interval_s and (now_s := time.monotonic()) >= self._next_ping_s:
            self._next_ping_s = now_s + self._ping_interval_s
            self._send("WATCHDOG=1")

    def _send(self, message: str) -> None:
        if self._address:
            # If systemd cannot be told, its own timeouts act. The service must carry on till then.
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.sendto(message.encode(errors="replace"), socket.MSG_DONTWAIT, self._address)
