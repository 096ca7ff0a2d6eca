"""A report as one HTML file that needs no other, and no script."""

from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from canvision_edge.datasets.samples import Label
from canvision_edge.learning.evaluation import HIT_MARGIN_PX, rank
from canvision_edge.learning.metrics import curve
from canvision_edge.learning.proof.charts import Point, score_chart, trace
from canvision_edge.learning.proof.figures import by_kind, cans_to_show, labelled
from canvision_edge.learning.proof.numbers import amount, decimal, percent
from canvision_edge.learning.proof.pictures import galleries
from canvision_edge.learning.proof.report import Report


def render_page(report: Report) -> str:
    """The page. Whatever came from the user's files is escaped."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"amount": amount, "decimal": decimal, "percent": percent}
    good = labelled(report.photos, Label.GOOD)
    return templates.get_template("report.html").render(
        report=report,
        release=version("canvision-edge"),
        folder=report.data.resolve().name,
        hit_margin_px=HIT_MARGIN_PX,
        cans_to_show=cans_to_show,
        scores=score_chart(({Label.GOOD.value: good} if good else {}) | by_kind(report.photos)),
        curves=_curves(report),
        galleries=galleries(report.photos),
    )


def _curves(report: Report) -> dict[str, tuple[list[Point], Point | None]]:
    """Each curve, with the place on it of the model's own limit."""
    if not (report.false_rejects and report.escapes):
        return {}
    good, defective = (
        [rank(photo.finding) for photo in labelled(report.photos, label)]
        for label in (Label.GOOD, Label.DEFECTIVE)
    )
    points = curve(good, defective)
    caught, wronged = len(defective) - report.escapes.count, report.false_rejects.count
    recall = caught / len(defective)
    return {
        "roc": (trace(points.false_rejects, points.recall), (report.false_rejects.rate, recall)),
        "precision": (
            trace(points.recall, points.precision, steps=True),
            (recall, caught / (caught + wronged)) if caught + wronged else None,
        ),
    }
