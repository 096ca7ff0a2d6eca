"""Teaches a model the photos that it got wrong. The encoder and the limit stay as they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from canvision_edge.core import ANOMALY, DatasetError, ModelError, Reason
from canvision_edge.datasets import Dataset, Label, Sample, verify_photos
from canvision_edge.learning.crops import CropSampler, cell_labels
from canvision_edge.learning.photos import SYNTHETIC, Photo, prepare_photo
from canvision_edge.learning.reading import check_kinds
from canvision_edge.learning.recipe import Recipe
from canvision_edge.learning.report import Report
from canvision_edge.teaching.refit import refit_mean, with_kinds, with_points
from canvision_edge.vision.arrays import Floats, Integers
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.features import feature_planes
from canvision_edge.vision.head import Head
from canvision_edge.vision.inspector import Inspector
from canvision_edge.vision.model import Model
from canvision_edge.vision.patches import Patches, join_patches
from canvision_edge.vision.scorer import weigh
from canvision_edge.vision.threads import use_one_thread

MOST_POINTS = 512
"""Inducing points in a GP. Each correction adds some, and scoring slows with them."""

_COPIES = 3  # relit and moved a little, so that the next can like this one is right too
_ROUNDS = 6
_GOOD_POINTS = 8  # for each copy
_GOOD_SCORE, _DEFECT_SCORE = 0.8, 1.25  # a wrong photo is taught until it is this clear
_HELD_CELLS = 24  # of each photo that is right already


@dataclass(eq=False)
class _Lesson:
    """One picture's codes, with a label for each cell, and how much the fit heeds it."""

    codes: Floats
    labels: Integers
    good: bool
    urgency: float = 0


def check_teachable(model: Model) -> tuple[Head, Patches]:
    """The model's GP and anchors.

    Raises:
        ModelError: It has no anchors.
    """
    if model.anchors is None or not isinstance(model.head, Head):
        raise ModelError(
            f"Model {model.id} cannot be taught, because it was not made by the default training. "
            "Start from a model that `canvision-edge train` made with no --preset."
        )
    return model.head, model.anchors


def correct_model(model: Model, samples: Sequence[Sample]) -> tuple[Model, Report]:
    """Refit the GP to labelled photos. Those that it gets right help to hold it steady."""
    use_one_thread()
    head, anchors = check_teachable(model)
    labelled, left_out = _trusted(model, samples)
    marked = {mark.kind for sample in labelled for mark in sample.marks}
    kinds = (*model.kinds, *sorted(marked.difference(model.kinds, [ANOMALY])))
    check_kinds((*kinds, ANOMALY))
    wrong = _wrong(model, labelled)
    photos = [
        prepare_photo(sample, read_image(sample.path), model.framing, (*kinds, ANOMALY))
        for sample in labelled
        if wrong.get(sample) in {None, Reason.DEFECT}  # the guard's refusals are not the GP's
    ]
    lessons = [
        lesson
        for photo in photos
        if photo.good or photo.marks is not None
        for lesson in _lessons(model, photo, len(kinds), taught=photo.sample in wrong)
    ]
    corrected = model
    if any(lesson.urgency for lesson in lessons):
        head, anchors = _Teacher(model, with_kinds(head, len(kinds)), lessons).teach(anchors)
        corrected = replace(
            model,
            head=head,
            anchors=anchors,
            kinds=kinds,
            good_scores=model.good_scores.as_estimate(),
            photos=model.photos | {photo.fingerprint for photo in photos},
            training=model.training | {"corrected_from": model.id},
        )
    report = _report(len(labelled), wrong, _wrong(corrected, labelled))
    return corrected, report | ({"Left out": left_out} if left_out else {})


def _trusted(model: Model, samples: Sequence[Sample]) -> tuple[list[Sample], list[str]]:
    """The labelled photos that may be taught, and a message for each of the others."""
    labelled = tuple(sample for sample in samples if sample.label is not Label.UNLABELLED)
    if not labelled:
        raise DatasetError("No photo is labelled. Put good ones in good/, and box the defects.")
    read = verify_photos(Dataset(labelled))
    # An export that lost a box would otherwise teach the model to pass that defect.
    doubted = _wrong(model, [sample for sample in read.samples if sample.presumed_good])
    left_out = [problem.message for problem in read.problems] + [
        f"{sample.path} is rejected, and good only because its labels are empty. "
        "Box its defect, or if it has none, move it to a folder named good."
        for sample in doubted
    ]
    trusted = [sample for sample in read.samples if sample not in doubted]
    if not trusted:
        raise DatasetError(f"None of the photos can be taught. {left_out[0]}")
    return trusted, left_out


def _wrong(model: Model, samples: Sequence[Sample]) -> dict[Sample, Reason | None]:
    """The photos whose verdict disagrees with their label, each with its reason."""
    inspector = Inspector(model)
    reasons = {sample: inspector.inspect(read_image(sample.path)).reason for sample in samples}
    return {s: why for s, why in reasons.items() if (why is None) != (s.label is Label.GOOD)}


def _lessons(model: Model, photo: Photo, kinds: int, *, taught: bool) -> list[_Lesson]:
    framing = model.framing
    picture = photo.picture(framing)
    marks = np.zeros_like(framing.outline) if photo.marks is None else photo.marks
    pictures = [(picture, feature_planes(picture), cell_labels(marks))]
    if taught:
        sampler = CropSampler([photo], framing, Recipe(), np.random.default_rng(0))
        copies = (sampler.whole(photo) for _ in range(_COPIES))
        pictures += [(copy.picture, copy.planes, copy.labels) for copy in copies]
    lessons = []
    for picture, planes, labels in pictures:
        named = np.where(framing.cells, np.where(labels > kinds, SYNTHETIC, labels), 0).ravel()
        if photo.good or (named > 0).any():
            lessons.append(_Lesson(model.encoder(picture, planes), named, photo.good, int(taught)))
    return lessons


class _Teacher:
    """Raises the weight of each lesson until the GP has learnt it."""

    def __init__(self, model: Model, head: Head, lessons: list[_Lesson]) -> None:
        self._model, self._before, self._lessons = model, head, lessons
        self._on_can = np.flatnonzero(model.framing.cells)
        good = model.good_scores
        self._typical = good.typical
        self._span = good.limit(good.false_reject_rate) - good.typical

    def teach(self, anchors: Patches) -> tuple[Head, Patches]:
        """The new GP, and anchors that include what it was taught."""
        head = self._before
        for lesson in self._lessons:
            if lesson.urgency:
                head = self._add_points(head, lesson)
        start, chosen = head, {lesson: np.zeros(0, int) for lesson in self._lessons}
        for attempt in range(1, 1 + _ROUNDS):
            for lesson, places in chosen.items():
                worst = self._worst(head, lesson)[0]
                chosen[lesson] = np.union1d(places, worst[: _HELD_CELLS if lesson.good else 3])
            patches = {lesson: _patches(lesson, places) for lesson, places in chosen.items()}
            # However hard a good can is pressed, the known defects are held about as hard.
            firmness = max(lesson.urgency * lesson.good for lesson in chosen) / 8 + 1
            held = replace(anchors, weights=anchors.weights * firmness ** (anchors.labels > 0))
            head = refit_mean(start, held, join_patches(list(patches.values())))
            if not (unlearnt := [each for each in self._lessons if not self._learnt(head, each)]):
                break
            for lesson in unlearnt:
                lesson.urgency = 4**attempt
        kept = join_patches([anchors, *(p for lesson, p in patches.items() if lesson.urgency)])
        return head, replace(kept, codes=kept.codes.astype(np.float16))

    def _add_points(self, head: Head, lesson: _Lesson) -> Head:
        """Inducing points at a missed defect, or where a good can scores too high."""
        places, scores = self._worst(head, lesson)
        for place in places[scores > _GOOD_SCORE][:_GOOD_POINTS] if lesson.good else places[:1]:
            if len(head.inducing) >= MOST_POINTS:
                raise ModelError(
                    "These are more corrections than one model can take. Export the labelled "
                    "cans, add them to the training photos, and run `canvision-edge train`."
                )
            patch = _patches(lesson, np.array([place]))
            head = with_points(head, head.whiten(patch.codes, patch.places), good=lesson.good)
        return head

    def _worst(self, head: Head, lesson: _Lesson) -> tuple[Integers, Floats]:
        """The cells that decide a lesson, and their scores, highest first."""
        _, evidence = weigh(head.predict(lesson.codes), self._model.mean_weight)
        places = self._on_can if lesson.good else np.flatnonzero(lesson.labels > 0)
        scores = (evidence.ravel()[places] - self._typical) / self._span
        order = np.argsort(-scores)
        return places[order], scores[order]

    def _learnt(self, head: Head, lesson: _Lesson) -> bool:
        score = float(self._worst(head, lesson)[1][0])
        if lesson.good:
            return score <= (_GOOD_SCORE if lesson.urgency else 1)
        if lesson.urgency:
            return score >= _DEFECT_SCORE
        return score > 1 or self._worst(self._before, lesson)[1][0] <= 1


def _patches(lesson: _Lesson, places: Integers) -> Patches:
    codes = lesson.codes.reshape(len(lesson.labels), -1)[places]
    weights = np.full(len(places), max(lesson.urgency, 1.0))
    return Patches(codes, places, lesson.labels[places], weights)


def _report(
    count: int, before: dict[Sample, Reason | None], after: dict[Sample, Reason | None]
) -> Report:
    report = {"Corrected": [f"Wrong before: {len(before)} of {count} photos. Now: {len(after)}."]}
    for sample, reason in after.items():
        if reason is None and not sample.marks:
            why = "passes, and its defect has no box. Draw one"
        elif reason in {None, Reason.DEFECT}:
            why = "is too like photos with the opposite label. Check its label, or train again"
        else:
            why = f"cannot be judged ({reason}), which only new training can change"
        report.setdefault("Still wrong", []).append(f"{sample.path} {why}.")
    return report
