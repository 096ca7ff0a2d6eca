"""The second experiment: which 32×32 patches of a test photo are defective?"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from canvision_edge.core import ANOMALY, DatasetError, Defect
from canvision_edge.learning.crops import UNSURE
from canvision_edge.learning.evaluation import is_hit
from canvision_edge.learning.photos import Photo
from canvision_edge.study.patches import patch_labels
from canvision_edge.study.results import Localised, measure_scores
from canvision_edge.study.sides import Sides
from canvision_edge.study.splits import ranking
from canvision_edge.vision.arrays import STRIDE_PX, Flags, Floats
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.model import Model
from canvision_edge.vision.preprocess import Framing, preprocess


class Method(NamedTuple):
    """A trained method.

    Attributes:
        ran: In words, exactly what was run.
        score: Gives one score for each patch on a photo's can.
        limit: A patch that scores more is called defective.
    """

    ran: str
    score: Callable[[Photo], Floats]
    limit: float = 0.5


def check_marked(sides: Sides) -> None:
    """Raise ``DatasetError`` unless both sides have marks."""
    if not all(
        any(p.marks is not None for p in side) for side in (sides.material.photos, sides.test)
    ):
        raise DatasetError(
            "Localisation needs marked defects on both sides of the split. Add boxes or masks."
        )


def localise(method: Method, sides: Sides, root: Path, on_photo: Callable[[], None]) -> Localised:
    """Score every patch of every test photo, and compare with the marks."""
    framing, rows = sides.material.framing, []
    for photo in sides.test:
        rows.append(method.score(photo))
        on_photo()
    scores, worst = np.array(rows), np.max(rows, axis=1)
    labels = np.array([patch_labels(photo, framing) for photo in sides.test])
    known = labels != UNSURE
    marked = np.array([bool(photo.sample.marks) for photo in sides.test])
    hits = np.array([_hits(photo, framing) for photo in sides.test if photo.sample.marks])
    names = (photo.sample.path.relative_to(root).as_posix() for photo in sides.test)
    return Localised(
        ran=method.ran,
        patches=measure_scores(scores[known], labels[known] == 1, method.limit),
        photo_auroc=ranking(worst, np.array([not photo.good for photo in sides.test])),
        hit_rate=hits[np.arange(len(hits)), scores[marked].argmax(1)].mean(),
        chance_hit_rate=hits.mean(),
        scores={_printable(name): score for name, score in zip(names, worst.tolist(), strict=True)},
    )


def model_scores(model: Model, photo: Photo, framing: Framing) -> Floats:
    """A model's scores, where 1 is its limit, at the patches of ``framing``. The guard has no say.

    A model with another framing gives each patch the score of its own nearest one.
    """
    view = preprocess(read_image(photo.sample.path), model.framing)
    scores = as_score(model, model.read(view.picture).evidence)
    scores[~model.framing.cells] = scores.min()
    places = (_middles(photo, framing) * model.framing.canvas - view.corner) // STRIDE_PX
    columns, rows = np.clip(places.astype(int), 0, np.subtract(scores.shape[::-1], 1)).T
    return np.asarray(scores[rows, columns])


def as_score(model: Model, evidence: Floats) -> Floats:
    """Evidence on the model's scale, from 0 for a typical good photo to 1 at the limit."""
    good = model.good_scores
    return (evidence - good.typical) / (good.limit(good.false_reject_rate) - good.typical)


def _middles(photo: Photo, framing: Framing) -> Floats:
    """Each patch's x and y, as shares of the photo's width and height."""
    cells = np.argwhere(framing.cells)[:, ::-1]
    return np.asarray(((cells + 0.5) * STRIDE_PX + photo.corner) / framing.canvas)


def _hits(photo: Photo, framing: Framing) -> Flags:
    """For each patch, whether a box centred on it would hit a mark."""
    points = np.rint(_middles(photo, framing) * (photo.sample.size or framing.frame)).astype(int)
    boxes = (Defect((x, y, 0, 0), ANOMALY, 0) for x, y in points.tolist())
    return np.array([any(is_hit(box, mark) for mark in photo.sample.marks) for box in boxes])


def _printable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()
