"""Trains and tests one model at a time, and keeps each result so that a long run can resume."""

import json
import resource
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from canvision_edge.datasets import Label, Sample, read_dataset
from canvision_edge.learning.evaluation import evaluate
from canvision_edge.learning.metrics import auroc
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.features import feature_planes
from canvision_edge.vision.inspector import Inspector
from canvision_edge.vision.model import Model, save_model
from canvision_edge.vision.preprocess import preprocess

MARKS, GOOD_ONLY, WHOLE_PHOTOS = "marks", "good-only", "whole-photos"
Result = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """One training on a set's ``train`` folder, judged on its ``test`` folder.

    Attributes:
        name: The set's folder.
        mode: Which labels training is given.
        seed: Training's seed.
        limit: False to skip the twins that set the limit. Only the AUROC then means anything.
        good: How many good photos training gets, if not all.
        defective: How many defective ones.
        without: A kind of defect, or a part of the pipeline, that is left out.
        effort: The share of the usual steps.
    """

    name: str
    mode: str
    seed: int = 0
    limit: bool = False
    good: int | None = None
    defective: int | None = None
    without: str | None = None
    effort: float = 1.0

    def path(self, work: Path, suffix: str) -> Path:
        """Where its model or result is kept."""
        return work / ("-".join(map(str, astuple(self))) + suffix)


def results(runs: Sequence[Run], data: Path, work: Path) -> dict[Run, Result]:
    """Each run's result. Those with a limit are timed, so they have the machine to themselves."""
    work.mkdir(parents=True, exist_ok=True)
    for timed in True, False:
        due = [
            r
            for r in dict.fromkeys(runs)
            if r.limit == timed and not r.path(work, ".json").exists()
        ]
        with ProcessPoolExecutor(1 if timed else None, max_tasks_per_child=1) as pool:
            list(pool.map(_perform, due, [data] * len(due), [work] * len(due)))
    return {run: json.loads(run.path(work, ".json").read_text()) for run in runs}


def print_table(title: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Print a Markdown table."""
    header = list(header)
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{c:.3f}" if isinstance(c, float) else "" if c is None else str(c) for c in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def _perform(run: Run, data: Path, work: Path) -> None:
    from canvision_edge.learning.recipe import Recipe
    from canvision_edge.learning.training import Options, train

    def adjust(recipe: Recipe) -> Recipe:
        return replace(
            recipe,
            folds=recipe.folds * run.limit,
            steps=round(recipe.steps * run.effort),
            reconstruction=recipe.reconstruction * (run.without != "reconstruction"),
        )

    _ablate(run.without)
    networks = _keep_networks()
    start = time.perf_counter()
    options = Options(good_only=run.mode == GOOD_ONLY, seed=run.seed)
    model, report = train(_training_samples(run, data), options, adjust=adjust)
    save_model(model, run.path(work, ".cvmodel"))
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF)

    inspector, test = Inspector(model), read_dataset(data / run.name / "test").samples
    found = [(sample, inspector.inspect(read_image(sample.path))) for sample in test]
    by_kind = {
        kind: evaluate([pair for pair in found if pair[0].kind in {kind, None}]).auroc
        for kind in {sample.kind for sample in test if sample.kind}
    }
    result = {
        **asdict(evaluate(found)),
        "by_kind": by_kind,
        "readouts": {} if run.limit else _readouts(model, networks[0].labeller, test),
        "seconds": seconds,
        "core_seconds": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss / 1024,
        "model_mb": run.path(work, ".cvmodel").stat().st_size / 1e6,
        "report": report,
    }
    run.path(work, ".json").write_text(json.dumps(result, indent=1))


def _training_samples(run: Run, data: Path) -> list[Sample]:
    samples = read_dataset(data / run.name / "train").for_training()
    chosen: list[Sample] = []
    for label, count in (Label.GOOD, run.good), (Label.DEFECTIVE, run.defective):
        group = [s for s in samples if s.label is label and run.without not in s.kinds]
        drawn = np.random.default_rng(run.seed).permutation(len(group))[:count]
        chosen += [group[index] for index in drawn]
    chosen.sort(key=lambda sample: sample.path)
    return [replace(s, marks=()) for s in chosen] if run.mode == WHOLE_PHOTOS else chosen


def _keep_networks() -> list[Any]:
    """A list that receives each network that this process goes on to train."""
    from canvision_edge.learning import training

    networks, fit = [], training.fit_autoencoder
    training.fit_autoencoder = lambda net, *rest: networks.append(net) or fit(net, *rest)
    return networks


def _readouts(model: Model, labeller: Any, test: Sequence[Sample]) -> dict[str, float]:  # noqa: ANN401
    """The AUROC of each half of the GP, and of the network's own last layer in its place."""
    weights = labeller.weight[0].detach().numpy()
    scores: dict[Label, list[list[float]]] = {Label.GOOD: [], Label.DEFECTIVE: []}
    for sample in test:
        picture = preprocess(read_image(sample.path), model.framing).picture
        codes = model.encoder(picture, feature_planes(picture))
        prediction = model.head.predict(codes)
        maps = codes[..., : len(weights)] @ weights, prediction.mean, prediction.novelty
        scores[sample.label].append([each[model.framing.cells].max() for each in maps])
    areas = map(auroc, *(np.transpose(group) for group in scores.values()))
    return dict(zip(("No GP", "GP mean alone", "GP variance alone"), areas, strict=True))


def _ablate(part: str | None) -> None:
    """Make one input all zeros, for the rest of this process."""
    from canvision_edge.learning.stems import Stem
    from canvision_edge.vision import features, guard

    if part in {"HOG", "Haar"}:
        planes = getattr(features, part.lower())
        setattr(features, part.lower(), lambda grey: planes(grey) * 0)
    elif part == "stem":
        forward = Stem.forward
        Stem.forward = lambda self, picture: forward(self, picture * 0)  # type: ignore[method-assign]
    if part == "Haar":  # the guard reads these planes
        guard.Guard.refusal = lambda *_, **__: None  # type: ignore[method-assign]
