"""The production line that turns rates into cans."""

from pydantic import BaseModel, ConfigDict, Field, field_validator


class Line(BaseModel):
    """What the figures per shift assume.

    Attributes:
        cans_per_minute: The line's speed.
        shift_hours: How long it runs in a shift.
        defective_share: Of the cans that reach the station. Photos cannot tell this.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    cans_per_minute: float = Field(default=300, gt=0, le=100_000)
    shift_hours: float = Field(default=8, gt=0, le=168)
    defective_share: float = Field(default=0.001, gt=0, lt=1)

    @field_validator("defective_share", mode="before")
    @classmethod
    def _from_percentage(cls, share: object) -> object:
        return float(share[:-1]) / 100 if isinstance(share, str) and share.endswith("%") else share

    @property
    def cans(self) -> float:
        """In one shift."""
        return self.cans_per_minute * 60 * self.shift_hours
