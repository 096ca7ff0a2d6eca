"""Turns a stored recipe into views."""

from collections.abc import Mapping
from pathlib import Path

from canvision_edge.devices import Camera
from canvision_edge.station.recipes import Recipe, RecipeError, Recipes
from canvision_edge.station.rig import Rig
from canvision_edge.station.scorers import load_view
from canvision_edge.station.setup import Setup

_UNKNOWN = "unknown"


class Loader:
    """One thread calls it.

    Args:
        recipes: Where the files are.
        cameras: By view.
        rig: That of the live cameras, which a recipe's calibration changes.
    """

    def __init__(self, recipes: Recipes, cameras: Mapping[str, Camera], rig: Rig | None) -> None:
        self._recipes, self._cameras = recipes, cameras
        self._rig = rig if rig and rig.cameras else None
        self._calibration: str | None = _UNKNOWN

    def disturbs(self, recipe: Recipe) -> bool:
        """Whether loading it changes the cameras under the recipe in use."""
        return self._rig is not None and recipe.plan.calibration != self._calibration

    def calibrate(self, path: Path | None) -> None:
        """Set the cameras as this file says."""
        self._calibration = _UNKNOWN
        if self._rig:
            self._rig.recalibrate(path)

    def load(self, recipe: Recipe) -> Setup:
        """Set the cameras for a recipe, and load its models.

        Raises:
            CanvisionError: It does not suit this station, or a file is damaged.
        """
        plan, file = recipe.plan, self._recipes.file
        if plan.views.keys() != self._cameras.keys():
            raise RecipeError(
                f"It has the views {', '.join(plan.views)}, but this station has "
                f"{', '.join(self._cameras)}. Add it again, with a model for each."
            )
        if self.disturbs(recipe):
            self.calibrate(file(plan.calibration) if plan.calibration else None)
            self._calibration = plan.calibration
        cameras = {**self._cameras, **(self._rig.cameras if self._rig else {})}
        calibration = self._rig.calibration if self._rig else {}
        views = {}
        for name, camera in cameras.items():
            model, rules = self._recipes.model(plan.views[name].model), plan.views[name].rules
            views[name] = load_view(name, camera, model, rules, calibration.get(name))
        return Setup(views, recipe.name, recipe.number, recipe.revision)
