"""A station's data folder: who has it, and what it remembers over a restart."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict

from canvision_edge.core import CanvisionError
from canvision_edge.core.files import write_atomically
from canvision_edge.station.recipes import Recipes
from canvision_edge.station.setup import DEFAULT_NUMBER

HISTORY = "history"
"""The folder inside it that holds the history."""

MEMORY = "state.json"


class InUseError(CanvisionError):
    """A station is running on the folder."""


@contextmanager
def claim(data: Path) -> Iterator[None]:
    """Keep other stations off the folder. One that cannot be written needs no claim."""
    with ExitStack() as stack:
        with suppress(OSError):
            try:
                stack.enter_context(FileLock(data / ".station.lock", timeout=0))
            except Timeout as error:
                raise InUseError(
                    f"A station is running on {data}. Stop it, or choose another data folder."
                ) from error
        yield


class Memory(BaseModel):
    """What was last asked of a station.

    Attributes:
        recipe: A name or a number. It may have failed to load.
        lot: Empty if none is set.
        challenge_hold: Why a challenge check holds the station.
    """

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    recipe: str = str(DEFAULT_NUMBER)
    lot: str = ""
    challenge_hold: str | None = None

    @classmethod
    def load(cls, data: Path) -> Self:
        """That of a folder. If it is damaged or lost, no one knows that the station may run."""
        try:
            return cls.model_validate_json((data / MEMORY).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            if not Recipes(data).has(DEFAULT_NUMBER):  # which a station stores after its memory
                return cls()
        except (OSError, ValueError):
            pass
        return cls(
            challenge_hold=f"{data / MEMORY} cannot be read, so the recipe, the lot and the "
            "last challenge check are not known. Check them, and acknowledge this."
        )

    def save(self, data: Path) -> None:
        """Write it whole, or on a full disk over the old one, which takes no new block."""
        content = self.model_dump_json(indent=1).encode()
        try:
            write_atomically(data / MEMORY, content)
        except CanvisionError as error:
            try:
                with (data / MEMORY).open("r+b") as file:
                    file.write(content)
                    file.truncate()
                    os.fsync(file.fileno())
            except OSError:
                raise error from None
