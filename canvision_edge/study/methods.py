"""Trains each method of the second experiment on the training side."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from canvision_edge.core import ModelError
from canvision_edge.core.progress import Progress
from canvision_edge.learning.training import Options, train
from canvision_edge.study.autoencoder import spread_of
from canvision_edge.study.classifiers import fit_svm
from canvision_edge.study.localisation import Method, as_score, model_scores
from canvision_edge.study.patches import cut_patches, draw_patches
from canvision_edge.study.preset import describe_preset, fit_preset
from canvision_edge.study.representations import REPRESENTATIONS
from canvision_edge.study.sides import Sides
from canvision_edge.study.splits import Examples
from canvision_edge.study.vgg import EPOCHS, fit_vgg, load_vgg
from canvision_edge.vision.arrays import Floats
from canvision_edge.vision.model import Model, save_model
from canvision_edge.vision.paper import denoise


def paper_method(sides: Sides, seed: int, save_as: Path, progress: Progress) -> Method:
    """The model that ``train --preset paper`` makes. A patch's limit is a probability of a half."""
    model, _ = fit_preset(sides.material, Options(seed=seed), progress)
    save_model(model, save_as)
    return Method(
        f"{describe_preset(model)} Model {model.id}.",
        lambda photo: model_scores(model, photo, model.framing),
        float(as_score(model, np.array(math.log(2)))),
    )


def svm_method(sides: Sides, representation: str, seed: int) -> Method:
    """An SVM on one representation of each patch."""
    framing = sides.material.framing

    def describe(picture: Floats) -> Floats:
        return REPRESENTATIONS[representation](denoise(picture))

    patches = draw_patches(sides.material.photos, framing, describe, seed)
    centre, spread = patches.rows.mean(0), spread_of(patches.rows)
    scaled = replace(patches, rows=(patches.rows - centre) / spread)
    svm = fit_svm(scaled, np.random.default_rng(seed))
    return Method(
        f"Trained on {_count(patches)}.",
        lambda photo: svm((cut_patches(photo, framing, describe) - centre) / spread),
    )


def vgg_method(sides: Sides, weights: str, seed: int, progress: Progress) -> Method:
    """VGG-16 on each patch's colours."""
    network, framing = load_vgg(weights), sides.material.framing
    patches = draw_patches(sides.material.photos, framing, np.asarray, seed)
    vgg = fit_vgg(network, patches, seed, progress("Fine-tuning VGG-16", EPOCHS))
    return Method(
        f"From {Path(weights).name}, with four blocks frozen. The fifth, and a softmax in place of "
        f"the dense layers, had {EPOCHS} epochs on {_count(patches)}.",
        lambda photo: vgg(cut_patches(photo, framing, np.asarray)),
    )


def default_method(
    sides: Sides, model: Model | None, seed: int, save_as: Path, progress: Progress
) -> Method:
    """The given default model, or one trained now. A patch's limit is the model's own."""
    origin = "trained beforehand" if model else "trained by the study"
    if model is None:
        samples = [photo.sample for photo in sides.material.photos]
        model, _ = train(samples, Options(seed=seed), progress)
        save_model(model, save_as)
    return Method(
        f"Model {model.id}, {origin}, with the weights {model.training.get('weights')}.",
        lambda photo: model_scores(model, photo, sides.material.framing),
        limit=1,
    )


def check_default(model: Model, sides: Sides) -> None:
    """Raise ``ModelError`` unless a model may stand for the default on this split."""
    remedy = "Leave out --model, and the study trains one on its own training side."
    if model.preset != "default":
        raise ModelError(f"The model is of the preset {model.preset}, not the default. {remedy}")
    if seen := [photo.sample.path for photo in sides.test if photo.fingerprint in model.photos]:
        raise ModelError(
            f"The model was trained on {len(seen)} of the test photos, such as {seen[0]}. {remedy}"
        )


def _count(patches: Examples) -> str:
    return f"{patches.defective.sum():,} marked and {(~patches.defective).sum():,} sound patches"
