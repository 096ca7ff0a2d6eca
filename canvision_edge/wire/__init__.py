"""What a station says over ZeroMQ, and the sockets at both ends. Loads no vision library."""

from canvision_edge.wire.endpoints import ANY_LOOPBACK_PORT, DEFAULT_ENDPOINT, Endpoint
from canvision_edge.wire.listener import Listener
from canvision_edge.wire.messages import (
    Alarm,
    CanVerdict,
    Counts,
    Fault,
    Heartbeat,
    Message,
    State,
    ViewVerdict,
)
from canvision_edge.wire.outcome import Lapse, Outcome, Status
from canvision_edge.wire.publisher import Publisher
from canvision_edge.wire.subscriber import Subscriber

__all__ = [
    "ANY_LOOPBACK_PORT",
    "DEFAULT_ENDPOINT",
    "Alarm",
    "CanVerdict",
    "Counts",
    "Endpoint",
    "Fault",
    "Heartbeat",
    "Lapse",
    "Listener",
    "Message",
    "Outcome",
    "Publisher",
    "State",
    "Status",
    "Subscriber",
    "ViewVerdict",
]
