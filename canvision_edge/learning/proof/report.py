"""Everything that a trial on labelled photos found."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from canvision_edge.core import DatasetError
from canvision_edge.core.progress import Progress
from canvision_edge.core.rules import ViewRules
from canvision_edge.datasets import Label, read_dataset
from canvision_edge.learning.evaluation import Evaluation
from canvision_edge.learning.proof import figures
from canvision_edge.learning.proof.doubts import doubts
from canvision_edge.learning.proof.figures import Kind, PerShift, Rate
from canvision_edge.learning.proof.judging import Choice, Judged, choose_photos, judge_photos
from canvision_edge.learning.proof.line import Line
from canvision_edge.vision.inspector import Inspector
from canvision_edge.vision.model import Model


@dataclass(frozen=True)
class Report:
    """A model's results on labelled photos. docs/evaluation.md defines each figure.

    Attributes:
        made: When, in local time.
        model: The model's id.
        data: The folder of photos.
        split: Which of its photos were tried.
        rules: The view's rules, with the false-reject rate that the limit was set for.
        line: What the figures per shift assume.
        false_rejects: None without good photos.
        escapes: None without defective photos.
        false_rejects_per_shift: Good cans thrown out.
        escapes_per_shift: Defective cans passed.
        figures: AUROC, and how well the boxes fit.
        kinds: The results for each kind of defect.
        in_training: How many of the photos the model was trained on. None if it does not say.
        warnings: Why the figures may mislead.
        left_out: Files that were not scored, and why.
        photos: Each photo's labels and finding.
    """

    made: datetime
    model: str
    data: Path
    split: Choice
    rules: ViewRules
    line: Line
    false_rejects: Rate | None
    escapes: Rate | None
    false_rejects_per_shift: PerShift | None
    escapes_per_shift: PerShift | None
    figures: Evaluation
    kinds: dict[str, Kind]
    in_training: int | None
    warnings: tuple[str, ...]
    left_out: tuple[str, ...]
    photos: tuple[Judged, ...] = field(repr=False)

    def save(self, path: str | Path) -> tuple[Path, Path]:
        """Write ``NAME.html`` and ``NAME.json``, given either name or a folder for both.

        Raises:
            CanvisionError: They cannot be written.
        """
        from canvision_edge.learning.proof.saving import save_report

        return save_report(self, Path(path))


def try_model(
    model: Model,
    data: Path,
    rules: ViewRules,
    line: Line,
    *,
    split: Choice | None,
    unseen_only: bool,
    progress: Progress,
) -> Report:
    """Inspect a folder's labelled photos, and compare the findings with the labels.

    Raises:
        DatasetError: No photo can be scored.
    """
    inspector, dataset = Inspector(model, rules), read_dataset(data)
    split, samples = choose_photos(dataset, split)
    photos, unread = judge_photos(inspector, samples, progress("Inspecting", len(samples)))
    if not photos:
        raise DatasetError(f"None of the photos can be read. {unread[0].message}")
    left_out = [problem.message for problem in (*unread, *dataset.problems)]
    if unlabelled := sum(sample.label is Label.UNLABELLED for sample in dataset.samples):
        left_out.insert(0, f"Photos with no class folder and no label file: {unlabelled}.")
    if unseen_only and (seen := sum(photo.seen for photo in photos)):
        if seen == len(photos):
            raise DatasetError("The model was trained on all of these photos. Take new ones.")
        left_out.insert(0, f"Photos that the model was trained on: {seen}.")
        photos = [photo for photo in photos if not photo.seen]

    good, defective = (figures.labelled(photos, label) for label in (Label.GOOD, Label.DEFECTIVE))
    false_rejects = figures.error_rate(good) if good else None
    escapes = figures.error_rate(defective) if defective else None
    rate = rules.false_reject_rate or model.good_scores.false_reject_rate
    tried = {photo.sample.path for photo in photos}
    return Report(
        made=datetime.now().astimezone(),
        model=model.id,
        data=data,
        split=split,
        rules=rules.model_copy(update={"false_reject_rate": rate}),
        line=line,
        false_rejects=false_rejects,
        escapes=escapes,
        false_rejects_per_shift=figures.per_shift(
            false_rejects, line.cans * (1 - line.defective_share)
        ),
        escapes_per_shift=figures.per_shift(escapes, line.cans * line.defective_share),
        figures=figures.measure(photos),
        kinds={
            kind: Kind(figures.error_rate(shown), figures.measure(good + shown))
            for kind, shown in figures.by_kind(defective).items()
        },
        in_training=sum(photo.seen for photo in photos) if model.photos else None,
        warnings=(
            *doubts(model, dataset, split, photos),
            *(warning.message for warning in dataset.warnings if warning.path in tried),
        ),
        left_out=tuple(left_out),
        photos=tuple(photos),
    )
