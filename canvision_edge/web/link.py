"""The pipe over which the page's process calls the station. It loads no large library."""

import pickle
import threading
from multiprocessing.connection import Connection
from typing import Any

from canvision_edge.core import CanvisionError

_PATIENCE_S = 8


class SilentError(CanvisionError):
    """The station does not answer."""

    def __init__(self) -> None:
        super().__init__("The station does not answer. See `systemctl status canvision-edge`.")


def send(pipe: Connection, message: object) -> None:
    """Pictures go straight from their own memory, so the GIL is held for no copy of them."""
    buffers: list[pickle.PickleBuffer] = []
    head = pickle.dumps(message, protocol=5, buffer_callback=buffers.append)
    pipe.send((head, len(buffers)))
    for buffer in buffers:
        pipe.send_bytes(buffer.raw())


def receive(pipe: Connection) -> Any:  # noqa: ANN401
    """What ``send`` sent."""
    head, count = pipe.recv()
    buffers = [pipe.recv_bytes() for _ in range(count)]
    return pickle.loads(head, buffers=buffers)  # noqa: S301 - only the station has the other end


class Remote:
    """The station's ``Desk``, as the page's threads reach it."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._turn = threading.Lock()
        self._unanswered = 0

    def __call__(self, method: str, /, *arguments: object, **options: object) -> Any:  # noqa: ANN401
        """Call a method, named by its path from the desk, like ``keeper.switch``.

        Raises:
            CanvisionError: The method raised it, or the station is silent.
        """
        if not self._turn.acquire(timeout=_PATIENCE_S):
            raise SilentError
        try:
            self._catch_up(0)  # while an answer is owed, nothing more is asked
            send(self._pipe, (method, arguments, options))
            self._unanswered += 1
            answer = self._catch_up(_PATIENCE_S)
        except (OSError, EOFError) as error:
            raise SilentError from error
        finally:
            self._turn.release()
        if isinstance(answer, CanvisionError):
            raise answer
        return answer

    def _catch_up(self, timeout_s: float) -> object:
        answer = None
        while self._unanswered:
            if not self._pipe.poll(timeout_s):
                raise SilentError
            answer = receive(self._pipe)
            self._unanswered -= 1
        return answer
