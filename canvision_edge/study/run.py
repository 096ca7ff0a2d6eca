"""Runs the study's stages, and keeps their results in a folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from canvision_edge.core import ConfigError, DatasetError, ModelError
from canvision_edge.core.files import check_writable, write_atomically
from canvision_edge.core.progress import Progress
from canvision_edge.datasets.samples import Sample
from canvision_edge.study import methods
from canvision_edge.study.localisation import Method, check_marked, localise
from canvision_edge.study.plots import draw_plots
from canvision_edge.study.representations import USUAL_MIXTURES, ingredients
from canvision_edge.study.results import PROPOSED, Results
from canvision_edge.study.sides import Sides, read_sides
from canvision_edge.study.tables import write_tables
from canvision_edge.study.vgg import WEIGHTS
from canvision_edge.study.whole import compare_on_photos
from canvision_edge.vision.model import Model
from canvision_edge.vision.threads import use_one_thread

_RESULTS, _TABLES = "results.json", "study.md"


@dataclass(frozen=True)
class Plan:
    """What to run. ``canvision-edge study --help`` describes each."""

    stages: Sequence[str]
    splits: int
    seed: int
    mixtures: Sequence[str]
    model: Model | None
    vgg_weights: str | None


def run_study(
    samples: Sequence[Sample], root: Path, out: Path, plan: Plan, progress: Progress
) -> Results:
    """Run the stages, and write tables and plots after each. Other stages' results are kept.

    A stage that these photos or this machine cannot serve is recorded under ``not_run``.
    """
    mixtures = list(
        dict.fromkeys("+".join(ingredients(m)) for m in plan.mixtures or USUAL_MIXTURES)
    )
    check_writable(out / _RESULTS)
    use_one_thread()
    sides = read_sides(samples, plan.seed, progress)
    if plan.model:
        methods.check_default(plan.model, sides)
    results = _earlier(out, Results(data=sides.digest(), seed=plan.seed, split=sides.describe()))

    if "photos" in plan.stages:
        on_step = progress("Whole photos", len(mixtures) * plan.splits)
        results.photos = compare_on_photos(
            sides.photos, sides.material.framing, mixtures, plan.splits, plan.seed, on_step
        )
        _save(results, out)
    rows = _patch_methods(sides, out, plan, progress)
    for stage, name, fit in rows:
        if stage in plan.stages:
            results.not_run.pop(name, None)
            results.patches.pop(name, None)
            try:
                check_marked(sides)
                method = fit()
            except (DatasetError, ModelError) as error:
                results.not_run[name] = str(error)
            else:
                on_photo = progress(f"Testing {name}", len(sides.test))
                results.patches[name] = localise(method, sides, root, on_photo)
            results.patches = {n: results.patches[n] for _, n, _ in rows if n in results.patches}
            _save(results, out)
    return results


def _patch_methods(
    sides: Sides, out: Path, plan: Plan, progress: Progress
) -> list[tuple[str, str, Callable[[], Method]]]:
    """Each method's stage, its name, and what trains it."""
    seed, weights = plan.seed, plan.vgg_weights or WEIGHTS
    paper, default = out / "paper.cvmodel", out / "default.cvmodel"
    return [
        ("paper", PROPOSED, lambda: methods.paper_method(sides, seed, paper, progress)),
        ("svm", "HOG-SVM", lambda: methods.svm_method(sides, "hog", seed)),
        ("svm", "Haar-SVM", lambda: methods.svm_method(sides, "haar", seed)),
        ("vgg", "VGG-16", lambda: methods.vgg_method(sides, weights, seed, progress)),
        (
            "default",
            "Default model",
            lambda: methods.default_method(sides, plan.model, seed, default, progress),
        ),
    ]


def _earlier(out: Path, fresh: Results) -> Results:
    """The results that the folder holds, or else ``fresh``."""
    path, remedy = out / _RESULTS, "Name another folder with --out, or delete that file."
    try:
        earlier = Results.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return fresh
    except (OSError, ValidationError) as error:
        raise ConfigError(f"{path} cannot be read as a study's results. {remedy}") from error
    if (earlier.data, earlier.seed) != (fresh.data, fresh.seed):
        raise ConfigError(f"{path} holds a study of other photos, labels or seed. {remedy}")
    return earlier


def _save(results: Results, out: Path) -> None:
    write_atomically(out / _RESULTS, results.model_dump_json().encode())
    plots = draw_plots(results)
    for name, png in plots.items():
        write_atomically(out / name, png)
    links = "".join(f"\n![ROC curves]({name})\n" for name in plots)
    write_atomically(out / _TABLES, (write_tables(results) + links).encode())
