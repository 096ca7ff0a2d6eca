"""What another model, limit or region would do to the stored, labelled cans."""

from collections.abc import Callable
from dataclasses import dataclass

from canvision_edge.core import Finding
from canvision_edge.history import Can, History, Label
from canvision_edge.station.recipes import Recipes, ViewPlan
from canvision_edge.vision.inspector import Inspector

MOST_GOOD_CANS = 300
"""The latest good photos that are compared, for each view. Every known defect is."""

OnPhoto = Callable[[str, int, int], None]
"""Is told what is being done, how much of it has been, and how much there is."""


@dataclass(frozen=True, slots=True)
class Trial:
    """One labelled photo, judged both ways. ``before`` is None if the old model cannot load."""

    id: int
    can_id: str
    view: str
    good: bool
    before: Finding | None
    after: Finding

    @property
    def passed_before(self) -> bool:
        """Whether the revision in force passes it."""
        return self.before is not None and self.before.reason is None

    @property
    def passes(self) -> bool:
        """Whether the candidate does."""
        return self.after.reason is None


def labelled(history: History, recipe: str, view: str) -> list[tuple[Can, Label]]:
    """The cans of a recipe that have a label on this view, newest first."""
    return [
        (can, each.label)
        for can in history.labelled(recipe=recipe, view=view)
        for each in can.views
        if each.name == view and each.label
    ]


def try_on_labelled(
    history: History,
    recipe: str,
    view: str,
    inspectors: tuple[Inspector | None, Inspector],
    on_photo: OnPhoto,
) -> list[Trial]:
    """Judge a view's labelled photos by the old inspector and the new.

    The old one judges again, since a stored photo is a JPEG and scores a little differently.
    """
    cans = labelled(history, recipe, view)
    good = [pair for pair in cans if pair[1].good]
    cans = [pair for pair in cans if not pair[1].good] + good[:MOST_GOOD_CANS]
    old, new = inspectors
    trials = []
    for done, (can, label) in enumerate(cans):
        on_photo(f"Judging the labelled cans: {view}", done, len(cans))
        image = history.photo(can.id, view).image()
        before = old.inspect(image) if old else None
        trials.append(Trial(can.id, can.can_id, view, label.good, before, new.inspect(image)))
    return trials


def inspector_of(recipes: Recipes, plan: ViewPlan) -> Inspector:
    """A view of a stored recipe, ready to judge."""
    return Inspector(recipes.model(plan.model), plan.rules)


def rate_of(inspector: Inspector, plan: ViewPlan) -> float:
    """The false-reject rate that sets the view's limit."""
    return plan.rules.false_reject_rate or inspector.model.good_scores.false_reject_rate
