"""A change to a recipe: proposed, tried on the labelled cans, and only then put in force."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from canvision_edge.core import CanvisionError, ConfigError
from canvision_edge.core.rules import ViewRules
from canvision_edge.history import Can, History
from canvision_edge.station.recipes import Plan, Recipe, RecipeError, Recipes, ViewPlan, hash_of
from canvision_edge.station.setup import DEFAULT_NUMBER, DEFAULT_RECIPE
from canvision_edge.teaching.comparison import (
    OnPhoto,
    Trial,
    inspector_of,
    labelled,
    rate_of,
    try_on_labelled,
)
from canvision_edge.vision.inspector import Inspector
from canvision_edge.vision.model import load_model

_Difference = tuple[str, bool]  # in words, and whether it may pass a can that was rejected


class OverrideError(CanvisionError):
    """The change would pass a known defect."""


@dataclass(frozen=True, slots=True)
class Passes:
    """How many photos were tried, and how many of them pass before and after."""

    photos: int
    before: int
    after: int


@dataclass(frozen=True, slots=True)
class Proposal:
    """A plan for a recipe, and what it would change.

    Attributes:
        recipe: As it was when the plan was tried.
        plan: The candidate.
        differences: In words.
        loosens: It may pass a can that is now rejected. Any new model may.
        trials: The labelled photos of the views that change.
        escapes: The known defects that it would pass. A change that only tightens has none.
        known_defects: The labels that it was tried on.
        is_rollback: It undoes the revision in force.
    """

    recipe: Recipe
    plan: Plan
    differences: tuple[str, ...]
    loosens: bool
    trials: tuple[Trial, ...]
    escapes: tuple[Trial, ...]
    known_defects: frozenset[tuple[int, str]]
    is_rollback: bool = False

    def count(self, *, good: bool) -> Passes:
        """Of the good photos, or of the known defects."""
        trials = [trial for trial in self.trials if trial.good == good]
        before, after = sum(t.passed_before for t in trials), sum(t.passes for t in trials)
        return Passes(len(trials), before, after)


class Changes:
    """The one way in which the page and the command line change a recipe."""

    def __init__(self, recipes: Recipes, history: History) -> None:
        self._recipes, self._history = recipes, history

    def propose(self, recipe: Recipe, plan: Plan, on_photo: OnPhoto) -> Proposal:
        """Try a plan. It changes nothing.

        Raises:
            CanvisionError: The plan cannot be used, or is the one in force.
        """
        if plan == recipe.plan:
            raise RecipeError("That is what the recipe has now, so there is nothing to change.")
        known = self._known_defects(recipe)
        differences: list[_Difference] = []
        trials: list[Trial] = []
        escapes: list[Trial] = []
        if plan.calibration != recipe.plan.calibration:
            differences.append(("Another calibration, which stored photos cannot show", True))
        for view, new in plan.views.items():
            if (old := recipe.plan.views.get(view)) == new:
                continue
            before, after = self._in_force(old), inspector_of(self._recipes, new)
            found = list(_differences(old or new, new, before, after))
            differences += [(f"{view}: {words}", loosens) for words, loosens in found]
            tried = try_on_labelled(self._history, recipe.name, view, (before, after), on_photo)
            trials += tried
            if any(loosens for _, loosens in found):
                escapes += [trial for trial in tried if trial.passes and not trial.good]
        words = tuple(words for words, _ in differences)
        loosens = any(loosens for _, loosens in differences)
        return Proposal(recipe, plan, words, loosens, tuple(trials), tuple(escapes), known)

    def propose_rollback(self, recipe: Recipe, on_photo: OnPhoto) -> Proposal:
        """Try the revision that the one in force replaced."""
        if (earlier := recipe.revisions[-1].replaces) is None:
            raise RecipeError(f'"{recipe.name}" is as it was first made: nothing to roll back.')
        proposal = self.propose(recipe, recipe.revisions[earlier - 1].plan, on_photo)
        return replace(proposal, is_rollback=True)

    def commit(self, proposal: Proposal, *, by: str, override: str = "") -> Recipe:
        """Audit the change, and make it the recipe's latest revision.

        Args:
            proposal: From this object.
            by: Who asks.
            override: Why known defects may pass.
        """
        recipe, escapes = proposal.recipe, proposal.escapes
        if self._known_defects(recipe) - proposal.known_defects:
            raise RecipeError("A defect has been labelled since this was tried. Try it again.")
        if escapes and not override.strip():
            raise OverrideError(
                f"This would pass {len(escapes)} of the known defects. Give a reason to override."
            )
        if self._recipes.find(str(recipe.number)).revision != recipe.revision:
            raise RecipeError("The recipe has been changed since this was tried. Try it again.")
        detail: dict[str, object] = {"recipe": recipe.name, "revision": recipe.revision + 1}
        if escapes:
            cans = [trial.can_id for trial in escapes]
            self._history.audit(by, "override", detail | {"reason": override, "passes": cans})
        action = "roll back" if proposal.is_rollback else "change recipe"
        self._history.audit(by, action, detail | {"changes": proposal.differences})
        note = "Rolled back. " * proposal.is_rollback + "; ".join(proposal.differences)
        return self._recipes.revise(
            recipe, proposal.plan, by=by, note=note, is_rollback=proposal.is_rollback
        )

    def add(self, name: str, number: int, plan: Plan, *, by: str, note: str = "") -> Recipe:
        """Check that a new recipe's models load, audit it, and store it."""
        self._recipes.check_free(name, number)
        models = {view: inspector_of(self._recipes, p).model.id for view, p in plan.views.items()}
        self._history.audit(by, "add recipe", {"recipe": name, "number": number, "models": models})
        return self._recipes.add(name, number, plan, by=by, note=note)

    def check_file(self, path: Path, sources: Mapping[str, tuple[Path, ViewRules]]) -> None:
        """Try what a station's file changes in the default recipe. It writes nothing.

        Raises:
            ConfigError: It would pass a known defect. Trouble with the data folder raises nothing.
        """
        escapes = []
        for view, (model, rules) in sources.items():
            with suppress(CanvisionError, OSError):
                escapes += self._escapes(view, model, rules)
        if escapes:
            raise ConfigError(
                f"The new models or rules in {path} would pass {len(escapes)} of the known "
                "defects. Put the old ones back, or override this with: canvision-edge recipe "
                f"update {DEFAULT_RECIPE} --from {path} --config {path} --override REASON"
            )

    def _escapes(self, view: str, model: Path, rules: ViewRules) -> list[Can]:
        recipe = self._recipes.find(str(DEFAULT_NUMBER))
        old, new = recipe.plan.views.get(view), ViewPlan.of(hash_of(model.read_bytes()), rules)
        if new in (old, recipe.configured and recipe.configured.views.get(view)):
            return []
        known = [can for can, label in labelled(self._history, recipe.name, view) if not label.good]
        if not known:
            return []
        after = Inspector(load_model(model), rules)
        found = _differences(old or new, new, self._in_force(old), after)
        if not any(loosens for _, loosens in found):
            return []
        photo = self._history.photo
        return [can for can in known if after.inspect(photo(can.id, view).image()).reason is None]

    def _in_force(self, plan: ViewPlan | None) -> Inspector | None:
        with suppress(CanvisionError):  # a change may be the cure for a damaged model
            return inspector_of(self._recipes, plan) if plan else None
        return None

    def _known_defects(self, recipe: Recipe) -> frozenset[tuple[int, str]]:
        return frozenset(
            (can.id, view)
            for view in recipe.plan.views
            for can, label in labelled(self._history, recipe.name, view)
            if not label.good
        )


def _differences(
    old: ViewPlan, new: ViewPlan, before: Inspector | None, after: Inspector
) -> Iterator[_Difference]:
    if before is None or old.model != new.model:
        yield f"model {before.model.id if before else 'none'} → {after.model.id}", True
    if (rate := rate_of(after, new)) != (was := rate_of(before or after, old)):
        # Not by the rates: a proved limit may lie above the estimate for a lower rate.
        limit = after.model.good_scores.limit
        way = "looser" if (is_looser := limit(rate) > limit(was)) else "stricter"
        way = "the same" if limit(rate) == limit(was) else way
        yield f"{way} limit, for {100 * was:g}% → {100 * rate:g}% false rejects", is_looser
    for region in sorted(set(new.rules.ignore) - set(old.rules.ignore)):
        yield f"ignore the region {list(region)}", True
    for region in sorted(set(old.rules.ignore) - set(new.rules.ignore)):
        yield f"inspect the region {list(region)} again", False
    if new.rules.zones != old.rules.zones:
        yield f"zones {[(list(zone.box), zone.limit) for zone in new.rules.zones]}", True
    if (size := new.rules.min_defect_px) != (was := old.rules.min_defect_px):
        yield f"tolerate blemishes under {size:g} px, not {was:g}", size > was
