"""Changing how cans are judged: limits, regions, teaching, and rolling back."""

from collections.abc import Iterator

import flask
import numpy as np
from pydantic import Field
from werkzeug.exceptions import Conflict, NotFound

from canvision_edge.core.rules import FalseRejectRate, Region
from canvision_edge.history import Scores, Search
from canvision_edge.station.recipes import Recipe, RecipeName, RecipeNumber, ViewPlan
from canvision_edge.teaching.changes import Proposal
from canvision_edge.teaching.lessons import MOST_CANS
from canvision_edge.vision.limit import GoodScores
from canvision_edge.web import pictures
from canvision_edge.web.site import Form, actor, jpeg, posted, reply, site
from canvision_edge.web.users import Role

routes = flask.Blueprint("recipes", __name__, url_prefix="/api")

# The limit moves by its false-reject rate, so that a score of 1 is always the limit.
_RATES = (0.2, 0.1, 0.05, 0.02, 0.01, 5e-3, 2.5e-3, 1e-3, 5e-4, 2e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6)
_NO_SCORES = Scores(np.zeros(0, np.int64), np.zeros(0))
_SHOWN = 12


class _Rules(Form):
    view: str
    revision: int
    false_reject_rate: FalseRejectRate | None = None
    ignore: tuple[Region, ...] | None = Field(default=None, max_length=50)


class _Product(Form):
    name: RecipeName
    number: RecipeNumber
    cans: int = Field(ge=20, le=MOST_CANS)


class _Apply(Form):
    job: str
    override: str = Field(default="", max_length=500)


@routes.get("/recipes")
def recipes() -> flask.Response:
    """All, each with its latest revisions."""
    return reply(
        [
            {"name": each.name, "number": each.number, "revision": each.revision}
            | {"revisions": each.revisions[: -_SHOWN - 1 : -1]}
            for each in site().recipes.all()
        ]
    )


@routes.get("/recipe")
def recipe_in_use() -> flask.Response:
    """Its rules, and what the page must know of its models."""
    recipe, views = site().recipe(), {}
    for name, plan in recipe.plan.views.items():
        model = site().recipes.model(plan.model)
        views[name] = {"rules": plan.rules, "frame": model.framing.frame, "kinds": model.kinds}
    return reply({"name": recipe.name, "revision": recipe.revision, "views": views})


@routes.get("/recipe/<view>.jpg")
def usual_can(view: str) -> flask.Response:
    """A good can in its usual place, or with ``?window``, only the part that is scored."""
    model = site().recipes.model(_view(site().recipe(), view).model)
    picture = pictures.usual_can(model)
    if "window" in flask.request.args:
        picture = model.framing.cut(picture, model.framing.home)
    return jpeg(pictures.encode(picture))


@routes.get("/limits")
def limits() -> flask.Response:
    """Each view's recent scores, and what each other limit would have done with them."""
    recipe, views = site().recipe(), {}
    recent = site().history.scores(Search(recipe=recipe.name, revision=str(recipe.revision)))
    for name, plan in recipe.plan.views.items():
        good, scores = site().recipes.model(plan.model).good_scores, recent.get(name, _NO_SCORES)
        rate = plan.rules.false_reject_rate or good.false_reject_rate
        steps = list(_steps(good, rate, scores))
        counts, edges = scores.histogram(top=max(2, 1.1 * _limit(good, rate, _RATES[-1])))
        views[name] = {"rate": rate, "counts": counts, "edges": edges, "steps": steps}
    return reply({"revision": recipe.revision, "views": views})


def _limit(good: GoodScores, now: float, then: float) -> float:
    """The limit for another false-reject rate, as a score of today."""
    return (good.limit(then) - good.typical) / (good.limit(now) - good.typical)


def _steps(good: GoodScores, now: float, scores: Scores) -> Iterator[dict[str, object]]:
    for rate in sorted({*_RATES, now}, reverse=True):
        what_if = scores.what_if(limit := _limit(good, now, rate))
        changed = what_if.newly_rejected + what_if.newly_passed
        yield {
            "rate": rate,
            "limit": limit,
            "proven": good.proves(rate),
            "cans": what_if.cans,
            "rejected": what_if.rejected_then,
            "change": what_if.rejected_then - what_if.rejected_now,
            "examples": changed[:_SHOWN],
        }


@routes.post("/try/rules")
def try_rules() -> flask.Response:
    """Begin to try another limit or other regions."""
    by, asked, recipe = actor().name, posted(_Rules), site().recipe()
    if asked.revision != recipe.revision:
        raise Conflict("The recipe has been changed meanwhile. Open this screen again.")
    old = _view(recipe, asked.view)
    changes = asked.model_dump(include={"false_reject_rate", "ignore"}, exclude_none=True)
    new = ViewPlan(model=old.model, rules=old.rules.model_copy(update=changes))
    plan = recipe.plan.model_copy(update={"views": recipe.plan.views | {asked.view: new}})
    title = "New limit" if asked.ignore is None else "New regions"
    site().workshop.try_plan(title, recipe, plan, by)
    return reply()


@routes.post("/try/correction")
def try_correction() -> flask.Response:
    """Begin to teach the labelled cans."""
    by = actor().name
    site().workshop.correct(site().recipe(), by)
    return reply()


@routes.post("/try/product")
def try_product() -> flask.Response:
    """Begin to teach a new product from the next cans."""
    by, product = actor().name, posted(_Product)
    site().workshop.teach_product(site().recipe(), product.name, product.number, product.cans, by)
    return reply()


@routes.post("/rollback")
def roll_back() -> flask.Response:
    """Undo the last change to the recipe in use."""
    user = actor()
    site().workshop.roll_back(site().recipe(), user.name, may_loosen=user.role is Role.QUALITY)
    return reply()


@routes.get("/job")
def job() -> flask.Response:
    """How the latest job is going, or what it found."""
    if (latest := site().workshop.job) is None:
        return reply()
    # Whether it runs is read first, since its result is set before it ends.
    names = ("is_running", "id", "title", "by", "stage", "done", "total", "report", "error")
    facts = {name: getattr(latest, name) for name in (*names, "is_applied")}
    if isinstance(result := latest.result, Proposal):
        facts["proposal"] = _describe(result)
    elif result:
        facts["product"] = {"name": result.name, "number": result.number}
    return reply(facts)


def _describe(proposal: Proposal) -> dict[str, object]:
    changed = [t for t in proposal.trials if t.passes != t.passed_before]
    return {
        "recipe": proposal.recipe.name,
        "differences": proposal.differences,
        "loosens": proposal.loosens,
        "good": proposal.count(good=True),
        "defective": proposal.count(good=False),
        "escapes": len(proposal.escapes),
        "examples": list(dict.fromkeys([*proposal.escapes, *changed]))[:_SHOWN],
    }


@routes.post("/apply")
def apply() -> flask.Response:
    """Put the job's result in force. It must be the job that the user has looked at."""
    actor()
    asked, latest = posted(_Apply), site().workshop.job
    if latest is None or latest.id != asked.job or latest.is_running:
        raise Conflict("That change is no longer the one on trial. Look at it again.")
    user = actor(loosens=not isinstance(latest.result, Proposal) or latest.result.loosens)
    site().workshop.apply(latest, user.name, asked.override)
    return reply()


@routes.post("/discard")
def discard() -> flask.Response:
    """Cancel the job, or drop its result."""
    actor()
    site().workshop.discard()
    return reply()


def _view(recipe: Recipe, view: str) -> ViewPlan:
    if view not in recipe.plan.views:
        raise NotFound(f"There is no such view. Choose one of: {', '.join(recipe.plan.views)}.")
    return recipe.plan.views[view]
