"""A report's main figures, for a terminal."""

from canvision_edge.learning.proof.figures import PerShift, Rate
from canvision_edge.learning.proof.numbers import amount, decimal, percent
from canvision_edge.learning.proof.report import Report


def summarise(report: Report) -> str:
    """A few lines, without the warnings."""
    figures, line = report.figures, report.line
    photos = f"{figures.good} good and {figures.defective} defective (split: {report.split})"
    rows = [
        ("Photos", photos),
        ("False rejects", _rate(report.false_rejects)),
        ("Escapes", _rate(report.escapes)),
        *((f"  {name}", _rate(kind.escapes)) for name, kind in report.kinds.items()),
    ]
    if figures.auroc is not None:
        rows.append(("AUROC", decimal(figures.auroc)))
    if figures.boxed:
        hits = f"{percent(figures.hit_rate)} of {figures.boxed} marked rejects"
        rows.append(("Box on the mark", hits))
    rows += [
        ("In a shift", f"{amount(line.cans)} cans, {percent(line.defective_share)} defective"),
        ("  false rejects", _cans(report.false_rejects_per_shift)),
        ("  escapes", _cans(report.escapes_per_shift)),
    ]
    width = max(len(name) for name, _ in rows) + 2
    return "\n".join(f"{name:{width}}{text}" for name, text in rows)


def _rate(rate: Rate | None) -> str:
    if rate is None:
        return "not measured"
    bounds = f"95% interval {percent(rate.low)} to {percent(rate.high)}"
    if rate.parts < rate.photos:
        bounds += f"; different cans: {rate.parts}"
    return f"{rate.count} of {rate.photos}: {percent(rate.rate)} ({bounds})"


def _cans(cans: PerShift | None) -> str:
    if cans is None:
        return "not measured"
    return f"{amount(cans.expected)} ({amount(cans.low)} to {amount(cans.high)})"
