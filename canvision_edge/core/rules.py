"""What an engineer may set for a view without training again."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

DEFAULT_FALSE_REJECT_RATE = 0.0025
"""Per view, so that a can with two views gets 0.5%."""

FalseRejectRate = Annotated[float, Field(ge=1e-6, le=0.2)]
Region = tuple[NonNegativeInt, NonNegativeInt, PositiveInt, PositiveInt]
"""x, y, width and height in pixels of the frame, with the can in its usual place."""


class Zone(BaseModel):
    """A region with its own limit, on the scale where the view's limit is 1."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    box: Region
    limit: float = Field(gt=0)


class ViewRules(BaseModel):
    """How strictly a view is judged. Regions move with the can when it is located.

    Attributes:
        false_reject_rate: Replaces the rate that the model was trained with.
        ignore: Regions in which no defect is looked for.
        zones: Regions with their own limit. Where they overlap, the last one holds.
        min_defect_px: A blemish whose longer side is below this is tolerated.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    false_reject_rate: FalseRejectRate | None = None
    ignore: tuple[Region, ...] = ()
    zones: tuple[Zone, ...] = ()
    min_defect_px: float = Field(default=0, ge=0)
