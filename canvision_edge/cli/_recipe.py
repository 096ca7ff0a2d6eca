"""What ``canvision-edge recipe`` does."""

from pathlib import Path

import click

from canvision_edge.cli._checked import checked
from canvision_edge.cli._place import Place, who
from canvision_edge.core.rules import ViewRules
from canvision_edge.service.settings import load_settings
from canvision_edge.station.config import RigConfig, ViewName
from canvision_edge.station.folder import InUseError, Memory, claim
from canvision_edge.station.recipes import (
    Plan,
    Recipe,
    RecipeError,
    RecipeName,
    RecipeNumber,
    Recipes,
    ViewPlan,
)
from canvision_edge.station.setup import DEFAULT_NUMBER, DEFAULT_RECIPE
from canvision_edge.teaching.changes import Changes, Proposal
from canvision_edge.vision.model import load_model
from canvision_edge.wire import DEFAULT_ENDPOINT, Endpoint
from canvision_edge.wire.switch import switch_recipe


class Book:
    """A station's recipes, whether it is running or not."""

    def __init__(
        self,
        path: Path | None,
        data: Path | None,
        endpoint: str | None = None,
        keys: Path | None = None,
    ) -> None:
        self._place = place = Place(path, data)
        self._recipes = Recipes(place.data)
        self._changes = Changes(self._recipes, place.history)
        own = place.config.publish if place.config else DEFAULT_ENDPOINT
        self._endpoint = checked("--station", endpoint or own, Endpoint)
        self._keys = keys

    def show(self) -> None:
        """Print them."""
        click.echo("  number  revision  name")
        for recipe in self._recipes.survey():
            if isinstance(recipe, RecipeError):
                click.echo(f"Warning: {recipe}", err=True)
                continue
            star = "*" if self._is_in_use(recipe) else " "
            click.echo(f"{star} {recipe.number:>6}  {recipe.revision:>8}  {recipe.name}")

    def add(self, name: str, number: int, models: dict[str, Path], source: Path | None) -> None:
        """From a station file, or from models with no rules and the station's calibration."""
        name, number = checked("NAME", name, RecipeName), checked("--number", number, RecipeNumber)
        if number == DEFAULT_NUMBER or name == DEFAULT_RECIPE:
            raise RecipeError('Recipe 1, "default", is the station\'s own file. Choose another.')
        config = self._place.config
        calibration = config.calibration_in_use if config else None
        plan = self._plan(self._recipes.plan({}, calibration), models, source)
        self._changes.add(name, number, plan, by=who())
        click.echo(f"Added recipe {number}, {name}.")

    def update(
        self,
        name: str,
        models: dict[str, Path],
        source: Path | None,
        override: str,
        *,
        dry_run: bool,
    ) -> None:
        """Keep whatever is not given."""
        recipe = self._recipes.find(name)
        plan = self._plan(recipe.plan, models, source)
        _show(proposal := self._changes.propose(recipe, plan, lambda *_: None))
        if not dry_run:
            self._commit(proposal, override)

    def roll_back(self, name: str, override: str) -> None:
        """Undo the last change."""
        _show(proposal := self._changes.propose_rollback(self._recipes.find(name), lambda *_: None))
        self._commit(proposal, override)

    def switch(self, name: str) -> None:
        """A name that does not exist is refused here, and does not stop the line."""
        recipe, data = self._recipes.find(name), self._place.data
        try:
            with claim(data):
                Memory.load(data).model_copy(update={"recipe": str(recipe.number)}).save(data)
                self._place.history.audit(who(), "switch recipe", {"recipe": recipe.name})
                click.echo(f"The station is stopped. It will start with {recipe.name}.")
        except InUseError:
            self._load(recipe)

    def _load(self, recipe: Recipe) -> None:
        switch_recipe(self._endpoint, self._keys, recipe.number, recipe.revision, who())
        click.echo(f"The station is using {recipe.name}, revision {recipe.revision}.")

    def _commit(self, proposal: Proposal, override: str) -> None:
        recipe = self._changes.commit(proposal, by=who(), override=override)
        click.echo(f"Stored revision {recipe.revision} of {recipe.name}.")
        try:
            with claim(self._place.data):
                return
        except InUseError:
            if self._is_in_use(recipe):
                self._load(recipe)

    def _is_in_use(self, recipe: Recipe) -> bool:
        return Memory.load(self._place.data).recipe in {recipe.name, str(recipe.number)}

    def _plan(self, plan: Plan, models: dict[str, Path], source: Path | None) -> Plan:
        if not (models or source):
            raise click.UsageError("Give --model VIEW=MODEL or --from FILE.")
        if source:
            config = load_settings(source, RigConfig)
            plan = self._recipes.plan(config.sources, config.calibration_in_use)
        views = dict(plan.views)
        for view, model in models.items():
            load_model(model)  # so that a refusal names this file, and not its copy
            rules = views[view].rules if checked("--model", view, ViewName) in views else None
            views[view] = ViewPlan(model=self._recipes.keep(model), rules=rules or ViewRules())
        if (wanted := self._station_views()) and views.keys() != set(wanted):
            raise RecipeError(
                f"The station has the views {', '.join(wanted)}, and this would have "
                f"{', '.join(views)}. Give one model for each of the station's."
            )
        return Plan(views=views, calibration=plan.calibration)

    def _station_views(self) -> list[str]:
        """None are known of a data folder on which no station has run."""
        if config := self._place.config:
            return list(config.views)
        defaults = [each for each in self._recipes.all() if each.number == DEFAULT_NUMBER]
        return [view for recipe in defaults for view in recipe.plan.views]


def _show(proposal: Proposal) -> None:
    for difference in proposal.differences:
        click.echo(difference)
    for label, good in ("Good photos", True), ("Known defects", False):
        count = proposal.count(good=good)
        click.echo(f"{label}: {count.photos}. Passed before: {count.before}. Now: {count.after}.")
    for trial in proposal.escapes:
        click.echo(f"Would pass the known defect {trial.can_id!r}, {trial.view}.")
