"""Who may log in to the page. There is no user until someone adds one."""

import secrets
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field
from werkzeug.security import check_password_hash, generate_password_hash

from canvision_edge.core import CanvisionError
from canvision_edge.core.files import write_atomically
from canvision_edge.wire.messages import Name

FILE = "users.json"
PASSWORD_LENGTHS = range(8, 129)
UserName = Annotated[Name, Field(min_length=1)]

_RESERVED = {"configuration", "plc", "station"}  # the audit log's names for what is no person


class Role(StrEnum):
    """Quality may do all that an operator may, and loosen inspection."""

    OPERATOR = "operator"
    QUALITY = "quality"


class User(BaseModel):
    """``password`` is a salted scrypt hash."""

    model_config = ConfigDict(frozen=True)

    name: UserName
    role: Role
    password: str


class _File(BaseModel):
    version: Literal[1] = 1
    users: list[User] = Field(default_factory=list)


class Users:
    """Those of a data folder. Every call reads the file, so a change holds at once."""

    def __init__(self, data: Path) -> None:
        self._path = data / FILE

    def all(self) -> dict[str, User]:
        """By name."""
        try:
            users = _File.model_validate_json(self._path.read_bytes()).users
        except FileNotFoundError:
            return {}
        except (OSError, ValueError) as error:
            raise CanvisionError(
                f"{self._path} cannot be read, or is from a newer release. Check its owner, or "
                "remove it and add the users again."
            ) from error
        return {user.name: user for user in users}

    def add(self, name: str, role: Role, password: str) -> None:
        """Add a user, or replace the one of this name."""
        if name.strip().lower() in _RESERVED or not name.strip():
            raise CanvisionError(f'The audit log needs the name "{name}". Choose another.')
        if len(password) not in PASSWORD_LENGTHS or not password.isprintable():
            raise CanvisionError("A password has 8 to 128 printable characters. Choose another.")
        user = User(name=name, role=role, password=generate_password_hash(password))
        self._save(self.all() | {name: user})

    def remove(self, name: str) -> None:
        """Remove a user, whose sessions end."""
        users = self.all()
        if not users.pop(name, None):
            raise CanvisionError(f'There is no user "{name}". See `canvision-edge user list`.')
        self._save(users)

    def verify(self, name: str, password: str) -> User | None:
        """The user, if the password is theirs. An unknown name takes as long."""
        user = self.all().get(name)
        return user if check_password_hash(user.password if user else _decoy(), password) else None

    def _save(self, users: dict[str, User]) -> None:
        content = _File(users=list(users.values())).model_dump_json(indent=1)
        write_atomically(self._path, content.encode())
        self._path.chmod(0o600)


@cache
def _decoy() -> str:
    return generate_password_hash(secrets.token_hex())
