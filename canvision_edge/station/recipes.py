"""Recipes on disk: each a JSON file of revisions, which name models and calibrations by hash."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from canvision_edge.core import CanvisionError
from canvision_edge.core.files import write_atomically
from canvision_edge.core.rules import ViewRules
from canvision_edge.vision.model import Model, load_model
from canvision_edge.wire.messages import Name

FORMAT_VERSION = 1
MOST_RECIPES = 999
_LOCK_S = 10
_KEPT_MODELS = 8  # so that a change of rules, or back to the last product, loads nothing


def _check_name(name: str) -> str:
    if not name or name != name.strip() or name.isdigit():
        raise ValueError("should have a letter, and no space at either end")
    return name


RecipeName = Annotated[Name, AfterValidator(_check_name)]
RecipeNumber = Annotated[int, Field(ge=1, le=MOST_RECIPES)]
_Hash = Annotated[str, Field(pattern="^[0-9a-f]{24}$")]


class RecipeError(CanvisionError):
    """A recipe is missing or damaged, or cannot be changed."""


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class ViewPlan(_Part):
    """A view's model, by the hash of its file, and its rules."""

    model: _Hash
    rules: ViewRules = ViewRules()


class Plan(_Part):
    """All that bears on a verdict."""

    views: dict[str, ViewPlan]
    calibration: _Hash | None = None


class Revision(_Part):
    """One state of a recipe. Rolling it back returns to revision ``replaces``."""

    plan: Plan
    by: str
    note: str
    at_s: float
    replaces: int | None


class Recipe(_Part):
    """One product. Revisions count from 1, and the last is the one in force."""

    version: Literal[1] = 1
    name: RecipeName
    number: RecipeNumber
    revisions: tuple[Revision, ...] = Field(min_length=1)

    @property
    def revision(self) -> int:
        """The number of the revision in force."""
        return len(self.revisions)

    @property
    def plan(self) -> Plan:
        """That of the revision in force."""
        return self.revisions[-1].plan


class Recipes:
    """Those in a station's data folder. Any thread or process may have one; calls use the disk."""

    def __init__(self, data: Path) -> None:
        self.folder = data / "recipes"
        self._load = lru_cache(_KEPT_MODELS)(load_model)

    def all(self) -> list[Recipe]:
        """Those that can be read, by number."""
        found = []
        for path in sorted(self.folder.glob("[0-9][0-9][0-9].json")):
            with suppress(RecipeError):
                found.append(_read(path))
        return found

    def find(self, name: str) -> Recipe:
        """The recipe with this name, or with this number in digits."""
        if name.isdecimal() and self.has(int(name)):
            return _read(self._path(int(name)))
        recipes = self.all()
        for recipe in recipes:
            if recipe.name == name:
                return recipe
        known = ", ".join(f"{recipe.number} ({recipe.name})" for recipe in recipes[:20])
        raise RecipeError(f'There is no recipe "{name}". Choose one of: {known or "none yet"}.')

    def has(self, number: int) -> bool:
        """Whether a recipe has this number, be it readable or not."""
        return self._path(number).exists()

    def check_free(self, name: str, number: int) -> None:
        """Fail as ``add`` would."""
        if self.has(number):
            raise RecipeError(f"Recipe number {number} is taken. Choose another.")
        if any(recipe.name == name for recipe in self.all()):
            raise RecipeError(f'There is already a recipe "{name}". Choose another name.')

    def add(self, name: str, number: int, plan: Plan, *, by: str, note: str = "") -> Recipe:
        """Make a new recipe."""
        first = Revision(plan=plan, by=by, note=note, at_s=time.time(), replaces=None)
        with self._locked():
            self.check_free(name, number)
            return self._write(Recipe(name=name, number=number, revisions=(first,)))

    def revise(
        self, recipe: Recipe, plan: Plan, *, by: str, note: str = "", is_rollback: bool = False
    ) -> Recipe:
        """Add a revision, unless someone else has since ``recipe`` was read."""
        replaces: int | None = recipe.revision
        if is_rollback and (restored := recipe.revisions[-1].replaces):
            replaces = recipe.revisions[restored - 1].replaces  # so the next goes further back
        revision = Revision(plan=plan, by=by, note=note, at_s=time.time(), replaces=replaces)
        with self._locked():
            if _read(self._path(recipe.number)).revision != recipe.revision:
                raise RecipeError("The recipe has been changed meanwhile. Look at it again.")
            return self._write(
                recipe.model_copy(update={"revisions": (*recipe.revisions, revision)})
            )

    def plan(self, views: Mapping[str, tuple[Path, ViewRules]], calibration: Path | None) -> Plan:
        """Keep copies of these models and this calibration, and return the plan that names them."""
        rules = set(ViewRules.model_fields)
        return Plan(
            views={
                name: ViewPlan(model=self.keep(model), rules=given.model_dump(include=rules))
                for name, (model, given) in views.items()
            },
            calibration=self.keep(calibration) if calibration else None,
        )

    def keep(self, source: Path) -> str:
        """Keep a copy of a file, and return its hash."""
        try:
            content = source.read_bytes()
            name = hashlib.sha256(content).hexdigest()[:24]
            if not self.file(name).exists() or self.file(name).read_bytes() != content:
                write_atomically(self.file(name), content)
        except OSError as error:
            raise RecipeError(
                f"Cannot read {error.filename}: {error.strerror}. Check that it is there, and that "
                "this user may read it."
            ) from error
        return name

    def file(self, name: str) -> Path:
        """The copy with this hash."""
        return self.folder / "files" / name

    def model(self, name: str) -> Model:
        """The model with this hash."""
        return self._load(self.file(name))

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:03}.json"

    def _write(self, recipe: Recipe) -> Recipe:
        write_atomically(self._path(recipe.number), recipe.model_dump_json(indent=1).encode())
        return recipe

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with FileLock(self.folder / ".lock", timeout=_LOCK_S):
                yield
        except OSError as error:
            raise RecipeError(
                f"Cannot change the recipes in {self.folder}: {error.strerror or 'they are busy'}. "
                "Check that the disk has room, and that this user may write there."
            ) from error


def _read(path: Path) -> Recipe:
    try:
        content = json.loads(path.read_bytes())
        if content["version"] > FORMAT_VERSION:
            raise RecipeError(f"{path} is from a newer release. Upgrade canvision-edge.")
        return Recipe.model_validate(content)
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise RecipeError(f"The recipe {path} cannot be read. Restore a backup.") from error
