"""Writes a report as JSON and as a page."""

import json
from dataclasses import asdict, replace
from pathlib import Path

from pydantic_core import to_jsonable_python

from canvision_edge.core import CanvisionError
from canvision_edge.core.files import check_writable, write_atomically
from canvision_edge.datasets.files import EVALUATION_FORMAT
from canvision_edge.learning.evaluation import box_fit
from canvision_edge.learning.proof.judging import Judged
from canvision_edge.learning.proof.page import render_page
from canvision_edge.learning.proof.report import Report


def report_files(path: Path) -> tuple[Path, Path]:
    """The page and the JSON file that `path` stands for, once they are known to be writable."""
    if path.suffix.lower() not in {".html", ".htm", ".json"}:
        path /= "evaluation.html"
    page = path.with_suffix(".html") if path.suffix.lower() == ".json" else path
    record = path.with_suffix(".json")
    check_writable(page)
    check_writable(record)
    # The user may never have typed this name, and it may be that of a label file.
    if record.exists() and EVALUATION_FORMAT.encode() not in record.read_bytes():
        raise CanvisionError(f"{record} exists and is no earlier report. Choose another name.")
    return page, record


def save_report(report: Report, path: Path) -> tuple[Path, Path]:
    """Write both files, and return their paths."""
    page, record = report_files(path)
    write_atomically(record, as_json(report).encode())
    write_atomically(page, render_page(report).encode(errors="replace"))
    return page, record


def as_json(report: Report) -> str:
    """The report's fields, by the same names."""
    summary = asdict(replace(report, photos=())) | {"photos": list(map(_photo, report.photos))}
    return json.dumps(
        {"format": EVALUATION_FORMAT, "version": 1, **summary},
        indent=1,
        default=lambda value: str(value) if isinstance(value, Path) else to_jsonable_python(value),
    )


def _photo(photo: Judged) -> dict[str, object]:
    sample, finding, seen = photo
    fit = box_fit(sample, finding)
    return {
        "image": sample.path,
        "label": sample.label,
        "kinds": sample.kinds,
        "part": sample.part,
        "in_training": seen,
        "verdict": finding.verdict,
        **asdict(finding),
        "hit": fit and fit.hit,
    }
