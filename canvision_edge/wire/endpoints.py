"""Where a station listens."""

import re
from typing import Annotated

from pydantic import AfterValidator

DEFAULT_ENDPOINT = "tcp://127.0.0.1:5556"
ANY_LOOPBACK_PORT = "tcp://127.0.0.1:*"


def _check_endpoint(endpoint: str) -> str:
    # ZeroMQ itself would take port 99999 for 34463.
    match = re.fullmatch(r"tcp://\S+:(?:\*|(?P<port>[0-9]{1,5}))|ipc://.+", endpoint)
    if match is None or int(match["port"] or 0) > 65535:
        raise ValueError(f"should be tcp://ADDRESS:PORT, like {DEFAULT_ENDPOINT}, or ipc://PATH")
    return endpoint


Endpoint = Annotated[str, AfterValidator(_check_endpoint)]


def is_local(endpoint: str) -> bool:
    """Whether only this machine can reach it."""
    return re.fullmatch(r"ipc://.+|tcp://(127(\.[0-9]+){3}|lo):[^:]+", endpoint) is not None


def request_endpoint(endpoint: str, port: int | None) -> str:
    """The request channel of the station that publishes on ``endpoint``."""
    if endpoint.startswith("ipc://"):
        return f"{endpoint}.requests"
    return f"{endpoint.rpartition(':')[0]}:{port or '*'}"
