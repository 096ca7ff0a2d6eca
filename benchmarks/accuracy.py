"""Accuracy on real photos, beside the peers.

    python benchmarks/accuracy.py DATA WORK [TABLE...]

DATA holds a folder for each set, with ``train`` and ``test`` inside. WORK keeps models and results.
"""

import argparse
import time
from pathlib import Path
from statistics import mean

import numpy as np
from runs import GOOD_ONLY, MARKS, WHOLE_PHOTOS, Run, print_table, results

from canvision_edge.core.rules import DEFAULT_FALSE_REJECT_RATE
from canvision_edge.datasets import Label, read_dataset
from canvision_edge.learning.evaluation import evaluate
from canvision_edge.teaching.product import teach_product
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.inspector import Inspector
from canvision_edge.vision.model import load_model

SEEDS = (0, 1, 2)
_TABLES = ("defaults", "seeds", "peers", "unseen", "little", "ablation", "steadiness", "taught")
_STUDY_EFFORT = 0.5  # the comparisons below the main table train for half the usual steps


class Tables:
    """Each method in ``_TABLES`` prints one table."""

    def __init__(self, data: Path, work: Path, studied: list[str]) -> None:
        self._data, self._work, self._studied = data, work, studied
        self._sets = sorted(path.parent.name for path in data.glob("*/test"))
        self._kinds = {
            name: sorted({s.kind for s in read_dataset(data / name / "train").samples if s.marks})
            for name in self._sets
        }
        self.default_runs = [
            Run(name, mode, limit=True)
            for mode in (MARKS, GOOD_ONLY)
            for name in self._sets
            if mode == GOOD_ONLY or self._kinds[name]
        ]

    def defaults(self) -> None:
        """Everything that the default settings give, with seed 0."""
        found = results(self.default_runs, self._data, self._work)
        print_table(
            "At the default limit",
            [
                "Set",
                "Labels",
                "AUROC",
                "False rejects",
                "Escapes",
                "Hit rate",
                "Right kind",
                "Training, s",
                "Core-seconds",
                "Peak MB",
                "Model MB",
            ],
            (
                [
                    *(run.name, run.mode, r["auroc"]),
                    f"{r['false_rejects']} of {r['good']}",
                    f"{r['escapes']} of {r['defective']}",
                    r["hit_rate"],
                    r["kind_accuracy"] if run.mode == MARKS else None,
                    *(round(r[cost]) for cost in ("seconds", "core_seconds", "peak_mb")),
                    f"{r['model_mb']:.1f}",
                ]
                for run, r in found.items()
            ),
        )

    def seeds(self) -> None:
        """AUROC over three seeds."""
        runs = [Run(r.name, r.mode, s, limit=not s) for r in self.default_runs for s in SEEDS]
        found, rows = results(runs, self._data, self._work), []
        for mode in MARKS, GOOD_ONLY:
            areas = {(r.name, r.seed): v["auroc"] for r, v in found.items() if r.mode == mode}
            by_set = [[a for (each, _), a in areas.items() if each == name] for name in self._sets]
            by_seed = [mean(a for (_, each), a in areas.items() if each == seed) for seed in SEEDS]
            spread = ", ".join(f"{area:.3f}" for area in by_seed)
            rows.append([mode, *(mean(a) if a else None for a in by_set), mean(by_seed), spread])
        print_table("AUROC, mean of three seeds", ["Labels", *self._sets, "Mean", "By seed"], rows)

    def peers(self) -> None:
        """The AUROC of anomalib's models, and of a fine-tuned ResNet-18."""
        rows = (
            [peer, *map(areas.get, self._sets), mean(areas.values())]
            for peer, areas in self.peer_areas().items()
        )
        print_table("AUROC of the peers", ["Peer", *self._sets, "Mean"], rows)

    def peer_areas(self) -> dict[str, dict[str, float]]:
        """Each peer's AUROC on each set that it can learn from."""
        from peers import PADIM, PATCHCORE, RESNET, peer_auroc

        return {
            peer: {
                name: peer_auroc(peer, self._data / name, self._work)
                for name in self._sets
                if peer != RESNET or self._kinds[name]
            }
            for peer in (PADIM, PATCHCORE, RESNET)
        }

    def taught(self) -> None:
        """`teach product` with the encoder of the set before, beside full good-only training."""
        runs = [run for run in self.default_runs if run.mode == GOOD_ONLY]
        full, rows = results(runs, self._data, self._work), []
        for donor, run in zip(runs[-1:] + runs, runs, strict=False):
            base = load_model(donor.path(self._work, ".cvmodel"))
            train, test = (read_dataset(self._data / run.name / s) for s in ("train", "test"))
            good = [sample for sample in train.samples if sample.label is Label.GOOD]
            row = [run.name, donor.name, full[run]["auroc"]]
            for count in len(good), 50:
                chosen = [good[i] for i in np.random.default_rng(0).permutation(len(good))[:count]]
                start = time.process_time()
                inspector = Inspector(teach_product(base, chosen, DEFAULT_FALSE_REJECT_RATE)[0])
                seconds = time.process_time() - start
                found = [(s, inspector.inspect(read_image(s.path))) for s in test.samples]
                row.append(evaluate(found).auroc)
            rows.append([*row, f"{seconds:.1f}"])
        header = ["Set", "Encoder from", "Trained", "Taught", "Taught from 50", "Its core-seconds"]
        print_table("AUROC of a taught product", header, rows)

    def unseen(self) -> None:
        """AUROC on each kind when training never saw it."""
        name = max(self._sets, key=lambda name: len(self._kinds[name]))
        left = [Run(name, MARKS, without=kind, effort=_STUDY_EFFORT) for kind in self._kinds[name]]
        usual = [Run(name, mode, limit=True) for mode in (GOOD_ONLY, MARKS)]
        found = results(left + usual, self._data, self._work)
        print_table(
            f"AUROC on a kind of {name} that was left out",
            ["Kind", "Marks, without it", "Good only", "Marks, with it"],
            ([r.without, *(found[e]["by_kind"][r.without] for e in (r, *usual))] for r in left),
        )

    def little(self) -> None:
        """AUROC with few photos, or with labels for whole photos only."""
        columns = {
            "10 good": {"mode": GOOD_ONLY, "good": 10},
            "30 good": {"mode": GOOD_ONLY, "good": 30},
            "All good": {"mode": GOOD_ONLY, "limit": True},
            "And 5 marked": {"mode": MARKS, "defective": 5},
            "And all, as whole photos": {"mode": WHOLE_PHOTOS},
            "And all marked": {"mode": MARKS, "limit": True},
        }
        self._compare("AUROC from little", columns)

    def ablation(self) -> None:
        """AUROC with one part of the pipeline left out."""
        parts = (None, "HOG", "Haar", "stem", "reconstruction")
        columns = {
            f"No {part}" if part else "All": {
                "mode": MARKS,
                "without": part,
                "effort": _STUDY_EFFORT,
            }
            for part in parts
        }
        self._compare("AUROC with marks, one part left out", columns)
        whole = [Run(name, **columns["All"]) for name in self._studied]
        found = {r.name: v["readouts"] for r, v in results(whole, self._data, self._work).items()}
        rows = ([name, *areas.values()] for name, areas in found.items())
        print_table("The same models, read out otherwise", ["Set", *found[whole[0].name]], rows)

    def steadiness(self) -> None:
        """Verdicts that change when the test photos are disturbed."""
        results(self.default_runs, self._data, self._work)
        rng = np.random.default_rng(0)
        changes = {
            "Gain -15%": lambda image: image * 0.85,
            "Gain +15%": lambda image: image * 1.15,
            "Cast 4%": lambda image: image * (0.96, 1, 1.04),
            "Shift 12 px": lambda image: np.pad(image, ((0, 0), (12, 0), (0, 0)), "edge")[:, :-12],
            "Noise 2": lambda image: image + rng.normal(0, 2, image.shape),
        }
        rows = []
        for run in self.default_runs:
            inspector = Inspector(load_model(run.path(self._work, ".cvmodel")))
            if inspector.model.framing.locator is None:
                continue
            images = [
                read_image(s.path) for s in read_dataset(self._data / run.name / "test").samples
            ]
            before = [inspector.inspect(image).verdict for image in images]
            flips = [
                sum(
                    inspector.inspect(np.uint8(np.clip(change(image) + 0.5, 0, 255))).verdict != was
                    for image, was in zip(images, before, strict=True)
                )
                for change in changes.values()
            ]
            rows.append([run.name, run.mode, len(images), *flips])
        print_table("Verdicts that change", ["Set", "Labels", "Photos", *changes], rows)

    def _compare(self, title: str, columns: dict[str, dict]) -> None:
        grid = [[Run(name, **column) for column in columns.values()] for name in self._studied]
        found = results([run for row in grid for run in row], self._data, self._work)
        rows = ([row[0].name, *(found[run]["auroc"] for run in row)] for row in grid)
        print_table(title, ["Set", *columns], rows)


def main() -> None:
    """Print the tables that are asked for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("tables", nargs="*", default=_TABLES, help=f"of: {', '.join(_TABLES)}")
    parser.add_argument(
        "--study", nargs="+", default=["ball_screw", "magnetic_tile"], metavar="SET"
    )
    arguments = parser.parse_args()
    tables = Tables(arguments.data, arguments.work, arguments.study)
    for name in arguments.tables:
        getattr(tables, name)()


if __name__ == "__main__":
    main()
