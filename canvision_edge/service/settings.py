"""Read a TOML file into frozen, validated settings."""

import json
import os
import tomllib
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo

from canvision_edge.core import ConfigError
from canvision_edge.service.mistakes import explain

_Model = TypeVar("_Model", bound=BaseModel)


class Settings(BaseModel):
    """A table of a configuration file. An unknown key is a mistake."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _locate(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "", os.path.expanduser(path))  # noqa: PTH111 - never raises


def _check_exists(found: Path) -> Path:
    if not os.path.exists(found):  # noqa: PTH110 - never raises
        raise ValueError(
            f"cannot find {found}. Give a full path, or one from this file's folder, with / "
            "between its parts"
        )
    return found


LocalPath = Annotated[Path, AfterValidator(_locate)]
"""A file or folder. A relative path starts from the folder of the configuration file."""

ExistingPath = Annotated[LocalPath, AfterValidator(_check_exists)]


def load_settings(path: Path, model: type[_Model]) -> _Model:
    """Read and validate a configuration file.

    Raises:
        ConfigError: It names every mistake, with its key and the remedy.
    """
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(
            f"Cannot read {path}: {error.strerror}. Give the path of a TOML file that you can read."
        ) from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(
            f"{path} is not valid TOML: {error}. Write each key once, as key = value, with text "
            'in "straight quotes", a point in decimals and / in paths.'
        ) from error
    try:
        # Strict, so that `true` is no number. As JSON, where an array may still be a tuple.
        return model.model_validate_json(
            json.dumps(table, default=str), strict=True, context=path.absolute().parent
        )
    except ValidationError as error:
        mistakes = explain(error, model.model_json_schema())
        raise ConfigError("\n  ".join([f"{path} needs correcting:", *mistakes])) from error
