"""Who is logged in. Sessions are kept in memory, so they end with the page's process."""

import secrets
import threading
import time
from collections import deque
from collections.abc import Callable

from werkzeug.exceptions import TooManyRequests, Unauthorized

from canvision_edge.web.users import User, Users

IDLE_S = 900
_MOST_SESSIONS = 100
_FAILURES_A_MINUTE = 5  # from one address
_ALL_FAILURES_A_MINUTE = 30


class Sessions:
    """Any thread may call it."""

    def __init__(self, users: Users, clock: Callable[[], float] = time.monotonic) -> None:
        self._users, self._clock = users, clock
        self._open: dict[str, tuple[User, float]] = {}  # by token: who, and when they last acted
        self._failures: deque[tuple[float, str]] = deque(maxlen=_ALL_FAILURES_A_MINUTE)
        self._one_login = threading.Lock()  # a hash takes 32 MB, and guesses must be counted

    def log_in(self, name: str, password: str, address: str) -> str:
        """A new session's token."""
        with self._one_login:
            recent = [who for at_s, who in self._failures if self._clock() - at_s < 60]
            if recent.count(address) >= _FAILURES_A_MINUTE or len(recent) == self._failures.maxlen:
                raise TooManyRequests("Too many wrong passwords. Wait a minute.")
            if (user := self._users.verify(name, password)) is None:
                self._failures.append((self._clock(), address))
                raise Unauthorized("The name or the password is wrong.")
            for token in list(self._open)[:-_MOST_SESSIONS]:
                self.log_out(token)
            self._open[token := secrets.token_urlsafe()] = user, self._clock()
            return token

    def log_out(self, token: str) -> None:
        """End a session."""
        self._open.pop(token, None)

    def user(self, token: str, *, acts: bool = False) -> User | None:
        """Whose session it is. Only acting keeps one open, since a panel watches for ever."""
        user, acted_s = self._open.get(token, (None, 0))
        if user is None:
            return None
        if self._clock() - acted_s > IDLE_S or self._users.all().get(user.name) != user:
            self.log_out(token)
            return None
        if acts:
            self._open[token] = user, self._clock()
        return user
