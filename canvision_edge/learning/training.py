"""From labelled samples to a model with its limit."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np
import torch

from canvision_edge.core import DatasetError
from canvision_edge.core.rules import DEFAULT_FALSE_REJECT_RATE
from canvision_edge.datasets.samples import Label, Sample
from canvision_edge.learning.folds import make_folds, proof_photos
from canvision_edge.learning.guarding import fit_guard, least_detail
from canvision_edge.learning.photos import Photo
from canvision_edge.learning.reading import read_material
from canvision_edge.learning.recipe import Recipe, choose_recipe
from canvision_edge.learning.report import Report, make_report
from canvision_edge.learning.suspects import find_suspects
from canvision_edge.learning.twin import Trial, Twin, fit_twin
from canvision_edge.learning.weights import fetch_weights
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.limit import GoodScores, parts_to_prove
from canvision_edge.vision.memory import keep_freed_memory
from canvision_edge.vision.model import Model
from canvision_edge.vision.resize import resize
from canvision_edge.vision.threads import use_one_thread

Progress = Callable[[str, int], Callable[[], None]]
"""Given a stage's name and its number of steps, returns what to call after each step."""

_DETAIL_PHOTOS = 100


@dataclass(frozen=True)
class Options:
    """What a user may choose. ``canvision-edge train --help`` describes each."""

    good_only: bool = False
    false_reject_rate: float = DEFAULT_FALSE_REJECT_RATE
    seed: int = 0
    weights: str | None = None
    smallest_defect_px: float | None = None
    locate: bool = True


def _quietly(_stage: str, _steps: int) -> Callable[[], None]:
    return lambda: None


def train(
    samples: Sequence[Sample],
    options: Options,
    progress: Progress = _quietly,
    adjust: Callable[[Recipe], Recipe] = lambda recipe: recipe,
) -> tuple[Model, Report]:
    """Train a model for one view.

    Args:
        samples: Labelled photos.
        options: The user's choices.
        progress: Told of each stage.
        adjust: Changes the recipe that the photos call for, for experiments.
    """
    use_one_thread()  # twins run side by side, which is faster than sharing each between cores
    torch.set_num_threads(1)
    keep_freed_memory()
    if options.good_only:
        samples = [sample for sample in samples if sample.label is Label.GOOD]
    material = read_material(
        samples,
        options.smallest_defect_px,
        locate=options.locate,
        on_photo=progress("Reading photos", len(samples)),
    )
    weights = fetch_weights(options.weights)
    photos, rng = material.photos, np.random.default_rng(options.seed)
    good = [photo for photo in photos if photo.good]
    pretrained = weights.tensors is not None and "conv1.weight" not in weights.tensors
    recipe = adjust(choose_recipe(len(photos) - len(good), pretrained=pretrained))
    blank = least_detail(good[:: len(good) // _DETAIL_PHOTOS + 1], material.framing)

    def fit(stage: str, kept_out: Sequence[Sequence[Photo]]) -> list[tuple[Twin, list[Trial]]]:
        def work(unseen: Sequence[Photo], on_step: Callable[[], None]) -> tuple[Twin, list[Trial]]:
            left = set(unseen)
            seen = [photo for photo in photos if photo not in left]
            twin = fit_twin(material, seen, recipe, weights.tensors, options.seed, on_step)
            return twin, twin.try_photos(unseen, blank)

        return _side_by_side(work, kept_out, progress(stage, recipe.steps * len(kept_out)))

    proof = proof_photos(photos, parts_to_prove(options.false_reject_rate), rng)
    fits = fit("Training", [proof, *([] if proof else make_folds(photos, recipe.folds, rng))])
    twin = fits[0][0]
    trials = [trial for _, tried in fits for trial in tried] or twin.try_photos(photos, blank)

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
            false_reject_rate=options.false_reject_rate,
            photos=tuple(trial.evidence for trial in sound),
            parts=tuple(worst_of_parts.values()) if proof else (),
        ),
        resize(read_image(sound[len(sound) // 2].photo.sample.path), material.framing.canvas),
        {
            "release": version("canvision-edge"),
            "seed": options.seed,
            "weights": weights.name,
            "good_photos": len(good),
            "defective_photos": len(photos) - len(good),
        },
    )
    return model, make_report(model, material, trials, suspects, weights.note)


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
