"""Trains the paper's configuration as an ordinary model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from canvision_edge.core import ANOMALY, ConfigError, DatasetError
from canvision_edge.core.progress import Progress, quietly
from canvision_edge.datasets.samples import Sample
from canvision_edge.learning.photos import Photo
from canvision_edge.learning.reading import Material, read_material
from canvision_edge.learning.recipe import Recipe
from canvision_edge.learning.report import Report
from canvision_edge.learning.training import Options
from canvision_edge.learning.twin import Twin
from canvision_edge.learning.validation import validated_model
from canvision_edge.learning.weights import NO_WEIGHTS
from canvision_edge.study.autoencoder import fit_stack, spread_of
from canvision_edge.study.export import export_stack
from canvision_edge.study.laplace import fit_gp
from canvision_edge.study.patches import draw_patches
from canvision_edge.vision.model import Model
from canvision_edge.vision.paper import ExactHead, denoised_planes
from canvision_edge.vision.threads import use_one_thread

_LABEL_STEPS = 50
_RECIPE = Recipe(steps=3)  # patches, autoencoders, GP


def train_preset(
    samples: Sequence[Sample], options: Options, progress: Progress = quietly
) -> tuple[Model, Report]:
    """As ``learning.training.train``, with the paper's denoising, autoencoders and exact GP."""
    if options.good_only or options.weights not in {None, NO_WEIGHTS}:
        raise ConfigError(
            "The paper's preset learns from marked defects and has no pretrained weights. "
            "Leave out --good-only and --weights, or leave out --preset."
        )
    if not any(sample.marks for sample in samples):
        raise DatasetError(
            "The paper's preset learns from marked defects, and these photos have no marks. "
            "Mark some, or leave out --preset."
        )
    use_one_thread()
    material = read_material(
        samples,
        options.smallest_defect_px,
        locate=options.locate,
        on_photo=progress("Reading photos", len(samples)),
    )
    return fit_preset(material, options, progress)


def fit_preset(material: Material, options: Options, progress: Progress) -> tuple[Model, Report]:
    """The same from photos that have been read."""

    def fit(photos: Sequence[Photo], on_step: Callable[[], None]) -> Twin:
        rng = np.random.default_rng(options.seed)
        patches = draw_patches(photos, material.framing, denoised_planes, options.seed)
        on_step()
        centre, spread = patches.rows.mean(0), spread_of(patches.rows)
        stack = fit_stack((patches.rows - centre) / spread, patches.defective, _LABEL_STEPS, rng)
        stack = replace(stack, first=stack.first.unscaled(centre, spread))
        on_step()
        coded = replace(patches, rows=stack(patches.rows))
        gp = fit_gp(coded, rng)
        usual = np.median(gp.latent(coded.rows[~coded.defective])[1], keepdims=True)
        head = ExactHead(gp.points, gp.kernel, gp.slope, gp.root_curvature, usual)
        on_step()
        return Twin(material, _RECIPE, export_stack(stack), head, None)

    origin = {"seed": options.seed, "weights": NO_WEIGHTS}
    model, report = validated_model(
        material, _RECIPE, fit, options.false_reject_rate, origin, progress
    )
    report["Model"].append(f"{describe_preset(model)} Every box is named {ANOMALY}.")
    return replace(model, kinds=()), report


def describe_preset(model: Model) -> str:
    """What the fit found, in a sentence."""
    assert isinstance(model.head, ExactHead)  # noqa: S101
    variance, length, smoothness = model.head.kernel
    return (
        f"The paper's preset, with an exact GP on {len(model.head.points)} patches: "
        f"variance {variance:.0f}, range {length:.1f}, ν {smoothness}."
    )
