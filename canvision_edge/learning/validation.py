"""Fits a model and its twins, and sets the limits from photos that each did not see."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from importlib.metadata import version
from typing import Any

import numpy as np

from canvision_edge.core import DatasetError
from canvision_edge.core.progress import Progress
from canvision_edge.learning.folds import make_folds, proof_photos
from canvision_edge.learning.guarding import fit_guard, least_detail
from canvision_edge.learning.photos import Photo
from canvision_edge.learning.reading import Material
from canvision_edge.learning.recipe import Recipe
from canvision_edge.learning.report import Report, make_report
from canvision_edge.learning.suspects import find_suspects
from canvision_edge.learning.twin import Trial, Twin
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.limit import GoodScores, parts_to_prove
from canvision_edge.vision.model import Model
from canvision_edge.vision.resize import resize

Fit = Callable[[Sequence[Photo], Callable[[], None]], Twin]
"""Fits to some photos, and calls its second argument after each of the recipe's steps."""


def validated_model(
    material: Material,
    recipe: Recipe,
    fit_one: Fit,
    false_reject_rate: float,
    origin: dict[str, Any],
    progress: Progress,
) -> tuple[Model, Report]:
    """A model whose limit and guard come from unseen photos.

    Args:
        material: The photos.
        recipe: Says how many twins to fit.
        fit_one: Fits the model, and each twin.
        false_reject_rate: What the limit is set for.
        origin: The ``seed`` and ``weights``, and whatever else the model should record.
        progress: Told of each stage.
    """
    photos, rng = material.photos, np.random.default_rng(origin["seed"])
    good = [photo for photo in photos if photo.good]
    blank = least_detail(photos, material.framing)

    def without(unseen: Sequence[Photo]) -> list[Photo]:
        left = set(unseen)
        return [photo for photo in photos if photo not in left]

    def tried(twin: Twin, unseen: Sequence[Photo]) -> list[Trial]:
        if not unseen:
            return []
        return twin.try_photos(unseen, least_detail(without(unseen), material.framing))

    def fit(stage: str, kept_out: Sequence[Sequence[Photo]]) -> list[tuple[Twin, list[Trial]]]:
        def work(unseen: Sequence[Photo], on_step: Callable[[], None]) -> tuple[Twin, list[Trial]]:
            twin = fit_one(without(unseen), on_step)
            return twin, tried(twin, unseen)

        return _side_by_side(work, kept_out, progress(stage, recipe.steps * len(kept_out)))

    proof = proof_photos(photos, parts_to_prove(false_reject_rate), rng)
    fits = fit("Training", [proof, *([] if proof else make_folds(photos, recipe.folds, rng))])
    twin = fits[0][0]
    trials = [trial for _, its_trials in fits for trial in its_trials]
    if not trials:  # with no twins, the guard's checks of detail can still meet unseen photos
        trials = [t for fold in make_folds(photos, Recipe.folds, rng) for t in tried(twin, fold)]

    guard = fit_guard(
        [trial.measures for trial in trials if trial.photo.good],
        [trial.measures for trial in trials if not trial.photo.good],
        blank,
    )
    suspects = find_suspects([trial for trial in trials if trial.photo.good], guard)
    left_out = {photo for photo, suspect in suspects.items() if suspect.left_out}
    if len(left_out) > len(good) / 2:
        photo = next(iter(suspects))
        raise DatasetError(
            f"Most of the good photos are unfit to learn from. For one, {photo.sample.path} "
            f"{suspects[photo].why}. Take them again."
        )
    if left_out and recipe.folds and not proof:
        trials = [trial for trial in trials if trial.photo not in left_out]
        twin = fit("Training without the doubtful photos", [list(left_out)])[0][0]
    else:  # a proof must count every photo that was drawn for it
        suspects = {photo: s._replace(left_out=False) for photo, s in suspects.items()}

    sound = sorted((trial for trial in trials if trial.photo.good), key=lambda t: t.evidence)
    worst_of_parts = {trial.photo.sample.part: trial.evidence for trial in sound}
    model = Model(
        material.framing,
        twin.onnx,
        twin.head,
        recipe.mean_weight,
        material.kinds,
        guard,
        GoodScores(
            false_reject_rate=false_reject_rate,
            photos=tuple(trial.evidence for trial in sound),
            parts=tuple(worst_of_parts.values()) if proof else (),
        ),
        resize(read_image(sound[len(sound) // 2].photo.sample.path), material.framing.canvas),
        {
            "release": version("canvision-edge"),
            **origin,
            "good_photos": len(good),
            "defective_photos": len(photos) - len(good),
        },
        photos=frozenset(photo.fingerprint for photo in photos),
        anchors=twin.anchors,
    )
    return model, make_report(model, material, trials, suspects)


def _side_by_side(
    work: Callable[[Sequence[Photo], Callable[[], None]], tuple[Twin, list[Trial]]],
    jobs: Sequence[Sequence[Photo]],
    on_step: Callable[[], None],
) -> list[tuple[Twin, list[Trial]]]:
    """Run jobs on a thread for each core. An error or Ctrl-C stops them all at their next step."""
    stopped = threading.Event()

    def step() -> None:
        if stopped.is_set():
            raise CancelledError
        on_step()

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        try:
            return list(pool.map(lambda job: work(job, step), jobs))
        finally:
            stopped.set()
