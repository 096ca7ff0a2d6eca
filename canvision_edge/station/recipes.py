"""Recipes on disk: each a JSON file of revisions, which name models and calibrations by hash."""

import hashlib
import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, Self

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


def number_in(name: str) -> int | None:
    """The recipe number that this spells, with or without zeros before it."""
    return int(match[1]) if (match := re.fullmatch("0*([0-9]{1,3})", name)) else None


class RecipeError(CanvisionError):
    """A recipe is missing or damaged, or cannot be changed."""


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class ViewPlan(_Part):
    """A view's model, by the hash of its file, and its rules."""

    model: _Hash
    rules: ViewRules = ViewRules()

    @classmethod
    def of(cls, model: str, rules: ViewRules) -> Self:
        """From a view's settings, of which it takes only the rules."""
        return cls(model=model, rules=rules.model_dump(include=set(ViewRules.model_fields)))


class Plan(_Part):
    """All that bears on a verdict."""

    views: dict[str, ViewPlan]
    calibration: _Hash | None = None


class Revision(_Part):
    """One state of a recipe. Rolling it back returns to revision ``replaces``.

    One that the station's file brought about has what that file said as ``configured``.
    """

    plan: Plan
    by: str
    note: str
    at_s: float
    replaces: int | None
    configured: Plan | None = None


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

    @property
    def configured(self) -> Plan | None:
        """What the station's file said when it last changed this recipe."""
        return next((r.configured for r in reversed(self.revisions) if r.configured), None)

    def following(self, plan: Plan) -> Plan:
        """The plan in force, with each view and the calibration that the file has changed."""
        if (was := self.configured) is None:
            return plan
        kept = {n: v for n, v in self.plan.views.items() if was.views.get(n) == plan.views.get(n)}
        return Plan(
            views={name: kept.get(name, view) for name, view in plan.views.items()},
            calibration=(self.plan if was.calibration == plan.calibration else plan).calibration,
        )


class Recipes:
    """Those in a station's data folder. Any thread or process may have one; calls use the disk."""

    def __init__(self, data: Path) -> None:
        self.folder = data / "recipes"
        self._load = lru_cache(_KEPT_MODELS)(lambda name: load_model(self.file(name)))

    def all(self) -> list[Recipe]:
        """Those that can be read, by number."""
        return [each for each in self.survey() if isinstance(each, Recipe)]

    def survey(self) -> Iterator[Recipe | RecipeError]:
        """Each recipe by number, or why it cannot be read."""
        for path in sorted(self.folder.glob("[0-9][0-9][0-9].json")):
            try:
                yield _read(path)
            except RecipeError as error:
                yield error

    def find(self, name: str) -> Recipe:
        """The recipe with this name, or with this number in digits."""
        if (number := number_in(name)) and self.has(number):
            return _read(self._path(number))
        recipes = self.all()
        for recipe in recipes:
            if recipe.name == name:
                return recipe
        known = ", ".join(f"{recipe.number} ({recipe.name})" for recipe in recipes[:20])
        raise RecipeError(f'There is no recipe "{name}". Choose one of: {known or "none yet"}.')

    def has(self, number: int) -> bool:
        """Whether a recipe has this number, be it readable or not."""
        try:
            return self._path(number).exists()
        except OSError:
            return True

    def check_free(self, name: str, number: int) -> None:
        """Fail as ``add`` would."""
        if self.has(number):
            raise RecipeError(f"Recipe number {number} is taken. Choose another.")
        if any(recipe.name == name for recipe in self.all()):
            raise RecipeError(f'There is already a recipe "{name}". Choose another name.')

    def add(
        self,
        name: str,
        number: int,
        plan: Plan,
        *,
        by: str,
        note: str = "",
        configured: Plan | None = None,
    ) -> Recipe:
        """Make a new recipe."""
        first = Revision(
            plan=plan, by=by, note=note, at_s=time.time(), replaces=None, configured=configured
        )
        with self._locked():
            self.check_free(name, number)
            return self._write(Recipe(name=name, number=number, revisions=(first,)))

    def revise(
        self,
        recipe: Recipe,
        plan: Plan,
        *,
        by: str,
        note: str = "",
        is_rollback: bool = False,
        configured: Plan | None = None,
    ) -> Recipe:
        """Add a revision, unless someone else has since ``recipe`` was read."""
        replaces: int | None = recipe.revision
        if is_rollback and (restored := recipe.revisions[-1].replaces):
            replaces = recipe.revisions[restored - 1].replaces  # so the next goes further back
        revision = Revision(
            plan=plan, by=by, note=note, at_s=time.time(), replaces=replaces, configured=configured
        )
        with self._locked():
            if _read(self._path(recipe.number)).revision != recipe.revision:
                raise RecipeError("The recipe has been changed meanwhile. Look at it again.")
            return self._write(
                recipe.model_copy(update={"revisions": (*recipe.revisions, revision)})
            )

    def plan(self, views: Mapping[str, tuple[Path, ViewRules]], calibration: Path | None) -> Plan:
        """Keep copies of these models and this calibration, and return the plan that names them."""
        return Plan(
            views={
                name: ViewPlan.of(self.keep(model), given) for name, (model, given) in views.items()
            },
            calibration=self.keep(calibration) if calibration else None,
        )

    def keep(self, source: Path) -> str:
        """Keep a copy of a file, and return its hash."""
        try:
            content = source.read_bytes()
            copy = self._copy(name := hash_of(content))
            if not copy.exists() or copy.read_bytes() != content:
                write_atomically(copy, content)
        except OSError as error:
            raise RecipeError(
                f"Cannot read {error.filename}: {error.strerror}. Check that it is there, and that "
                "this user may read it."
            ) from error
        return name

    def file(self, name: str) -> Path:
        """The copy with this hash.

        Raises:
            RecipeError: It is missing, or is no longer what was kept.
        """
        path = self._copy(name)
        with suppress(OSError):
            if hash_of(path.read_bytes()) == name:
                return path
        raise RecipeError(
            f"{path} is missing, damaged or replaced, so it is refused. Restore a backup, or give "
            "the recipe its model or calibration again with `canvision-edge recipe update`."
        )

    def model(self, name: str) -> Model:
        """The model with this hash."""
        return self._load(name)

    def _copy(self, name: str) -> Path:
        return self.folder / "files" / name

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


def hash_of(content: bytes) -> str:
    """The name by which a plan knows a file."""
    return hashlib.sha256(content).hexdigest()[:24]


def _read(path: Path) -> Recipe:
    try:
        content = json.loads(path.read_bytes())
        if content["version"] > FORMAT_VERSION:
            raise RecipeError(f"{path} is from a newer release. Upgrade canvision-edge.")
        recipe = Recipe.model_validate(content)
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise RecipeError(
            f"The recipe {path} cannot be read. Restore a backup, or remove that file and make "
            "the recipe again. A restart makes the default one."
        ) from error
    if recipe.number != int(path.stem):
        raise RecipeError(f"{path} holds recipe {recipe.number}. Remove it, or restore a backup.")
    return recipe
