"""Holds BLAS to one thread for a while, in a process that belongs to someone else."""

import threading
from contextlib import ExitStack

from threadpoolctl import ThreadpoolController


class _OneThread:
    """A context that threads may enter at once. The last to leave restores the former setting.

    A view is too small for BLAS's pool, which makes it several times slower on a busy machine.
    """

    def __init__(self) -> None:
        self._lock, self._inside, self._restore = threading.Lock(), 0, ExitStack()
        self._pools: ThreadpoolController | None = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._pools = self._pools or ThreadpoolController()  # slow to find, so kept
                self._restore.enter_context(self._pools.limit(limits=1, user_api="blas"))
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._restore.close()


one_blas_thread = _OneThread()
