"""What training read, what it measured on unseen photos, and what it could not measure."""

from collections.abc import Mapping, Sequence

from canvision_edge.learning.framing import VISIBLE_PX
from canvision_edge.learning.metrics import auroc, upper_bound
from canvision_edge.learning.photos import Photo
from canvision_edge.learning.reading import Material
from canvision_edge.learning.suspects import Suspect
from canvision_edge.learning.twin import Trial
from canvision_edge.vision.limit import CONFIDENCE, parts_to_prove
from canvision_edge.vision.model import Model

Report = dict[str, list[str]]
"""Headings, each with its lines."""


def make_report(
    model: Model,
    material: Material,
    trials: Sequence[Trial],
    suspects: Mapping[Photo, Suspect],
) -> Report:
    """Describe a model, given what its twins made of photos that they did not see."""
    report = {"Read": _read(material), "Model": _model(model)}
    report["Measured on photos kept out of the fit"], report["Not measured"] = _measured(
        model, trials
    )
    report["Left out"], report["Kept, but worth a look"] = list(material.unreadable), []
    report["Kept, but worth a look"] += [
        f"{photo.sample.path} has marks only outside the located can, where nothing is scored. "
        "If they are right, train with --whole-frame."
        for photo in material.photos
        if photo.sample.marks and photo.marks is None
    ]
    for photo, (why, left_out) in suspects.items():
        heading = "Left out" if left_out else "Kept, but worth a look"
        report[heading].append(f"{photo.sample.path} is labelled good, but {why}.")
    return {heading: lines for heading, lines in report.items() if lines}


def _read(material: Material) -> list[str]:
    good = [photo for photo in material.photos if photo.good]
    marked = sum(photo.marks is not None for photo in material.photos)
    unmarked = len(material.photos) - len(good) - marked
    lines = [f"{len(good)} good photos of {len({photo.sample.part for photo in good})} parts."]
    if marked or unmarked:
        lines.append(f"{marked} defective photos with marks, and {unmarked} labelled as a whole.")
        lines.append(f"Kinds: {', '.join(material.kinds)}.")
    return lines


def _model(model: Model) -> list[str]:
    framing = model.framing
    what = "The can is located in each frame, and" if framing.locator else "The whole frame is"
    return [
        f"{what} scored at {framing.window[0]}×{framing.window[1]} pixels.",
        (
            f"The smallest defect that this size shows is about {VISIBLE_PX / framing.scale:.0f} "
            f"pixels long, in a photo of {framing.frame[0]}×{framing.frame[1]}."
        ),
        f"Pretrained weights: {model.training['weights']}.",
    ]


def _measured(model: Model, trials: Sequence[Trial]) -> tuple[list[str], list[str]]:
    scores = model.good_scores
    rate = scores.false_reject_rate
    limit = scores.limit(rate)
    good = [trial for trial in trials if trial.photo.good]
    defective = [trial for trial in trials if not trial.photo.good]

    def rejected(trial: Trial) -> bool:
        return trial.evidence > limit or bool(model.guard.refusal(trial.measures, defective=False))

    wronged = [trial.photo.sample.part for trial in good if rejected(trial)]
    parts = len({trial.photo.sample.part for trial in good})
    measured = [
        f"False rejects: {len(wronged)} of {len(good)} good photos, at the limit for {rate:.2%}.",
        (
            f"With {CONFIDENCE:.0%} confidence, their {parts} parts prove a rate of at most "
            f"{upper_bound(len(set(wronged)), parts):.2%}."
        ),
    ]
    missing = []
    if not scores.proves(rate):
        missing.append(
            f"The limit is unproven: it is estimated from cross-validated scores. Proving "
            f"{rate:.2%} takes about {parts_to_prove(rate) * 4 // 3 + 1:,} good parts."
        )
    if defective:
        escapes = sum(not rejected(trial) for trial in defective)
        area = auroc(*([trial.evidence for trial in group] for group in (good, defective)))
        measured += [
            f"Escapes at that limit: {escapes} of {len(defective)} defective photos.",
            f"AUROC: {area:.3f}.",
        ]
        missing.append("Detection of kinds of defect that these photos do not show.")
    else:
        missing.append("Detection and escapes: no defective photo was kept out of the fit.")
    return measured, missing
