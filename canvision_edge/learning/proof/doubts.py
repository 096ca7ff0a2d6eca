"""Reasons why a report's figures may mislead. Each names some of the photos, and the remedy."""

from collections.abc import Iterator, Sequence

from canvision_edge.datasets.samples import Dataset, Label
from canvision_edge.learning.proof.figures import is_wrong, labelled
from canvision_edge.learning.proof.judging import Choice, Judged
from canvision_edge.vision.model import Model

_MOST_NAMED = 3


def doubts(
    model: Model, dataset: Dataset, split: Choice, photos: Sequence[Judged]
) -> Iterator[str]:
    """The warnings for these photos of a data set, gravest first."""
    if seen := [photo for photo in photos if photo.seen]:
        yield (
            f"The model was trained on {len(seen)} of these {len(photos)} photos, so the results "
            f"look too good: {_some(seen)}. Use new photos, or leave these out with --unseen-only."
        )
    if not model.photos:
        yield (
            "This model does not record its training photos, so nothing shows that these are new "
            "to it. Train it again to have that checked."
        )
    taught = {sample.part for sample in dataset.for_training() if sample.split != split}
    shared = [photo for photo in photos if photo.sample.part in taught and not photo.seen]
    if shared and split in {"test", "val"}:
        yield (
            f"Going by names and copies, cans from outside the {split} split recur in "
            f"{len(shared)} of its photos: {_some(shared)}. If the model was trained on those "
            "cans, the results look too good. Keep each can's photos in one split."
        )
    if not labelled(photos, Label.GOOD):
        yield "False rejects were not measured, because no photo is good. Add good photos."
    if not labelled(photos, Label.DEFECTIVE):
        yield "Detection was not measured, because no photo is defective. Add defective photos."
    if unjudged := [photo for photo in photos if photo.finding.score is None]:
        yield (
            f"The model could not judge {len(unjudged)} of the photos: {_some(unjudged)}. They "
            "count as rejected, as on the line, though no defect was found. "
            f"For the first: {unjudged[0].finding.detail}."
        )
    if presumed := [photo for photo in photos if photo.sample.presumed_good]:
        rejected = list(filter(is_wrong, presumed))
        yield (
            f"Empty labels are all that makes {len(presumed)} of the photos good, and exports do "
            f"lose marks. The model rejects {len(rejected)} of them"
            + (f": {_some(rejected)}. Check their labels." if rejected else ".")
        )


def _some(photos: Sequence[Judged]) -> str:
    names = ", ".join(photo.sample.path.name for photo in photos[:_MOST_NAMED])
    return names + (f" and {len(photos) - _MOST_NAMED} more" if len(photos) > _MOST_NAMED else "")
