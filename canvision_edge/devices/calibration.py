"""The calibration file, and the part of it that captured photos and models carry with them."""

import base64
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import cv2
import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    NonNegativeFloat,
    PlainSerializer,
    PlainValidator,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from canvision_edge.core import ConfigError, DatasetError
from canvision_edge.core.files import write_atomically
from canvision_edge.core.rules import Region
from canvision_edge.devices.sensor import Controls
from canvision_edge.vision.arrays import Image
from canvision_edge.vision.look import Look, changes

FORMAT_VERSION = 1
CONDITIONS_FILE = "captured-under.cvcal"
"""Lies beside captured photos, and holds their ``Conditions``."""

RECORD = "calibration"
"""The key in ``Model.training`` of the conditions under which its photos were captured."""

_GEOMETRY_TOLERANCE = 0.03
_File = TypeVar("_File", bound="_Stored")


def _decode(value: Any) -> Image:  # noqa: ANN401
    if isinstance(value, str) and (content := base64.b64decode(value)):
        value = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)
    if not isinstance(value, np.ndarray):
        raise ValueError("not a picture")  # noqa: TRY004 - pydantic reports only this kind
    return value


def png_base64(image: Image) -> str:
    """An image as text."""
    return base64.b64encode(cv2.imencode(".png", image)[1].tobytes()).decode()


_Picture = Annotated[Image, PlainValidator(_decode), PlainSerializer(png_base64)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class _Stored(_Part):
    version: int = FORMAT_VERSION

    def save(self, path: Path) -> None:
        """Write it as JSON, whole or not at all."""
        write_atomically(path, self.model_dump_json(indent=1).encode())


class Conditions(_Stored):
    """What a model depends on: the pictures that a calibration gives, however it gets them."""

    view: str
    mode: str
    size: tuple[PositiveInt, PositiveInt]
    mm_per_px: PositiveFloat
    flat_field: bool
    look: Look

    def changes_from(self, before: "Conditions") -> list[str]:
        """In words, each difference that would spoil a model trained under ``before``."""
        found = changes(
            ("the region's width", self.size[0], before.size[0], _GEOMETRY_TOLERANCE),
            ("the region's height", self.size[1], before.size[1], _GEOMETRY_TOLERANCE),
            ("mm per pixel", self.mm_per_px, before.mm_per_px, _GEOMETRY_TOLERANCE),
        )
        if self.mode != before.mode:
            found.append(f"the camera is {self.mode}, and was {before.mode}")
        if self.flat_field != before.flat_field:
            found.append(f"flat-field correction is now {'on' if self.flat_field else 'off'}")
        return found + self.look.changes_from(before.look)


class ViewCalibration(_Part):
    """All that was found for one view.

    Attributes:
        device: The camera's name in the configuration.
        area: The view's part of the frame. The boxes below are in its pixels.
        mode: That of the camera's frames.
        controls: None for a camera that cannot be locked.
        flat: The flat field, if a card was shown.
        belt: The empty belt, small and uncorrected.
        can: A standing can, small and corrected.
        can_box: Where that can stood.
        look: How it looked.
        region: What the daemon cuts out.
        delay_ms: From the trigger until a can is due in the region.
    """

    device: str
    area: Region
    mode: str
    controls: Controls | None
    flat: _Picture | None
    belt: _Picture
    can: _Picture
    can_box: Region
    look: Look
    region: Region
    mm_per_px: PositiveFloat
    delay_ms: NonNegativeFloat

    @model_validator(mode="after")
    def _boxes_fit(self) -> Self:
        for x, y, width, height in (self.region, self.can_box):
            if x + width > self.area[2] or y + height > self.area[3]:
                raise ValueError("a box reaches outside the area")
        return self

    def conditions(self, view: str) -> Conditions:
        """The part that a model depends on."""
        return Conditions(
            view=view,
            mode=self.mode,
            size=self.region[2:],
            mm_per_px=self.mm_per_px,
            flat_field=self.flat is not None,
            look=self.look,
        )


class Calibration(_Stored):
    """The file that ``calibrate`` writes."""

    views: dict[str, ViewCalibration]


def load(path: Path, kind: type[_File]) -> _File:
    """Read a calibration, or the conditions of captured photos.

    Raises:
        ConfigError: It is missing, damaged, or from a newer release.
    """
    try:
        content = json.loads(path.read_bytes())
        if content["version"] > FORMAT_VERSION:
            raise ConfigError(f"{path} is from a newer release. Upgrade canvision-edge.")
        return kind.model_validate(content)
    except OSError as error:
        raise ConfigError(
            f"Cannot read the calibration {path}: {error.strerror}. Run `canvision-edge calibrate`."
        ) from error
    except (KeyError, TypeError, ValueError) as error:
        raise ConfigError(
            f"The calibration {path} is damaged. Copy it again, or run `canvision-edge calibrate`."
        ) from error


def captured_under(files: Iterable[Path]) -> Conditions | None:
    """The conditions that ``capture`` left among the files of a data set, if any.

    Raises:
        DatasetError: The photos come from different views or calibrations.
    """
    found = [(path, load(path, Conditions)) for path in files if path.name == CONDITIONS_FILE]
    for path, conditions in found[1:]:
        first_path, first = found[0]
        if first.view != conditions.view or conditions.changes_from(first):
            raise DatasetError(
                f"{first_path.parent} and {path.parent} were captured from different views or "
                "calibrations. A model serves one of each, so name only one of the folders."
            )
    return found[0][1] if found else None
