"""The messages, as two frames: a topic and a JSON object.

A message does not depend on the socket that carries it, and ``run_id`` with ``seq`` names a
verdict, so the same frames can answer a request for one that was missed.
"""

import time
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from canvision_edge.core import Defect, Finding, Reason, Verdict

_ClockMs = Annotated[float, Field(ge=-1e15, le=1e15)]


def _check_printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("should be one line of printable text")
    return text


Name = Annotated[str, Field(max_length=64), AfterValidator(_check_printable)]
"""What people call a lot or a recipe, or are called themselves."""

Known = Literal["bad", "good"]
"""What a can of a challenge check is known to be."""


def clock_ms(at_ns: int | None = None) -> float:
    """A monotonic time, or now, as messages carry it. It means nothing on another machine."""
    return (time.monotonic_ns() if at_ns is None else at_ns) // 1000 / 1000


class _Part(BaseModel):
    # Unknown fields are ignored, so that a newer station can add some. Defects are validated
    # again because a dataclass accepts values that JSON cannot carry.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, revalidate_instances="always")


class _Outcome(_Part):
    verdict: Verdict
    reason: Reason | None
    score: float | None

    @model_validator(mode="after")
    def _pass_is_proved(self) -> Self:
        if self.verdict is Verdict.PASS and (self.reason is not None or self.score is None):
            raise ValueError("a pass needs a score and no reason")
        if self.verdict is Verdict.REJECT and self.reason is None:
            raise ValueError("a reject needs a reason")
        return self


class _Framed(_Part):
    topic: ClassVar[bytes]

    schema_version: Literal[1] = Field(default=1, alias="schema")

    def frames(self) -> tuple[bytes, bytes]:
        """The topic and the JSON."""
        return self.topic, self.model_dump_json(by_alias=True).encode()


class Message(_Framed):
    """What every message from a station carries."""

    station: str
    run_id: str
    seq: int = Field(ge=0)


class ViewVerdict(_Outcome):
    """The outcome for one view of a can."""

    name: str
    defects: tuple[Defect, ...] = ()
    detail: str | None = None

    @classmethod
    def of(cls, name: str, finding: Finding) -> Self:
        """Put a finding in the form that is sent.

        Raises:
            ValueError: A score is not finite, or a pass has none.
        """
        return cls(
            name=name,
            verdict=finding.verdict,
            reason=finding.reason,
            score=finding.score,
            defects=finding.defects,
            # A detail may quote a file name that is not valid Unicode.
            detail=finding.detail and finding.detail.encode(errors="replace").decode(),
        )


class CanVerdict(_Outcome, Message):
    """The outcome for one can. Its verdict, reason and score are those of its worst view."""

    topic = b"verdict"

    can_id: str
    latency_ms: float
    triggered_ms: _ClockMs | None = None
    views: tuple[ViewVerdict, ...]
    recipe: str | None = None
    revision: int = 0
    lot: str = ""
    challenge: Known | None = None


class State(StrEnum):
    """What a station is doing."""

    WAITING = "waiting"
    RUNNING = "running"
    FAULT = "fault"
    NOT_READY = "not_ready"
    STOPPING = "stopping"
    STOPPED = "stopped"


class Counts(_Part):
    """Verdicts since the run began. Cans of a challenge check count only in ``challenge``."""

    passed: int
    rejected: int
    reasons: dict[Reason, int]
    challenge: int = 0


class Fault(_Part):
    """Something that stops cans from being judged. ``view`` is None for the trigger."""

    view: str | None
    reason: Reason
    detail: str


class Alarm(_Part):
    """Something that needs a person, while inspection goes on. ``detail`` includes the remedy."""

    kind: str
    view: str | None = None
    detail: str


class Heartbeat(Message):
    """A sign of life. ``seq`` is that of the last verdict, or 0 before the first."""

    topic = b"heartbeat"

    state: State
    deadline_ms: float
    counts: Counts
    models: dict[str, str]
    unproven_limits: tuple[str, ...]
    faults: tuple[Fault, ...]
    request_port: int | None = Field(default=None, ge=1, le=65535)
    takes_triggers: bool = False
    lost_edges: int = 0
    recipe: str | None = None
    recipe_number: int | None = None
    revision: int = 0
    switching: bool = False
    lot: str = ""
    holds: dict[str, str] = Field(default_factory=dict)
    alarms: tuple[Alarm, ...] = ()


class Refusal(StrEnum):
    """Why a request was not carried out."""

    MALFORMED = "malformed"
    FLOOD = "flood"
    OTHER_RUN = "other_run"
    NO_TRIGGERS = "no_triggers"
    EXPIRED = "expired"
    BUSY = "busy"
    NO_RECIPES = "no_recipes"


class Answer(Message):
    """Ends the reply to a request. ``clock_ms`` was read after the request had come."""

    topic = b"answer"

    token: int
    clock_ms: _ClockMs
    refused: Refusal | None


class _Request(_Framed):
    run_id: str
    token: int = Field(ge=0, lt=2**63)


class Resend(_Request):
    """Asks for the verdicts whose ``seq`` is above ``after``."""

    topic = b"resend"

    after: int = Field(ge=0)


class TriggerRequest(_Request):
    """Says that a can is at the cameras. It lapses at ``not_after_ms`` on the station's clock."""

    topic = b"trigger"

    can_id: str = Field(min_length=1, max_length=64)
    not_after_ms: float


class RecipeRequest(_Request):
    """Asks for a recipe, by its name or its number in digits. ``by`` goes into the audit log."""

    topic = b"recipe"

    recipe: Name = Field(min_length=1)
    by: Name = "PLC"


class LotRequest(_Request):
    """Names the lot of the cans that are triggered from now on."""

    topic = b"lot"

    lot: Name
    by: Name = "PLC"


Order = RecipeRequest | LotRequest
Request = Resend | TriggerRequest | Order

MESSAGES = (CanVerdict, Heartbeat, Answer)
REQUESTS = (Resend, TriggerRequest, RecipeRequest, LotRequest)


def parse(topic: bytes, body: bytes) -> CanVerdict | Heartbeat | Answer | None:
    """The message in two frames, or None if the topic is unknown.

    Raises:
        ValueError: The body is not a valid message of its topic.
    """
    for kind in MESSAGES:
        if topic == kind.topic:
            return kind.model_validate_json(body)
    return None


def parse_request(frames: Sequence[bytes]) -> Request:
    """The request in these frames.

    Raises:
        ValueError: They are not one.
    """
    topic, body = frames
    for kind in REQUESTS:
        if topic == kind.topic:
            return kind.model_validate_json(body, strict=True)
    raise ValueError("unknown topic")
