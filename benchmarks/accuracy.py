"""Accuracy on real photos, beside the peers.

    python benchmarks/accuracy.py DATA WORK [TABLE...]

DATA holds a folder for each set, with ``train`` and ``test`` inside. WORK keeps models and results.
"""

import argparse
from pathlib import Path
from statistics import mean

import numpy as np
from runs import GOOD_ONLY, MARKS, WHOLE_PHOTOS, Run, print_table, results

from canvision_edge.datasets import read_dataset
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.inspector import Inspector
from canvision_edge.vision.model import load_model

_SEEDS = (0, 1, 2)
_STUDY_EFFORT = 0.5  # the comparisons below the main table train for half the usual steps


class Tables:
    """Each public method prints one table."""

    def __init__(self, data: Path, work: Path, studied: list[str]) -> None:
        self._data, self._work, self._studied = data, work, studied
        self._sets = sorted(path.parent.name for path in data.glob("*/test"))
        self._kinds = {
            name: sorted({s.kind for s in read_dataset(data / name / "train").samples if s.marks})
            for name in self._sets
        }
        self._defaults = [
            Run(name, mode, limit=True)
            for mode in (MARKS, GOOD_ONLY)
            for name in self._sets
            if mode == GOOD_ONLY or self._kinds[name]
        ]

    def defaults(self) -> None:
        """Everything that the default settings give, with seed 0."""
        found = results(self._defaults, self._data, self._work)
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
        runs = [Run(r.name, r.mode, s, limit=not s) for r in self._defaults for s in _SEEDS]
        found, rows = results(runs, self._data, self._work), []
        for mode in MARKS, GOOD_ONLY:
            areas = {(r.name, r.seed): v["auroc"] for r, v in found.items() if r.mode == mode}
            by_set = [[a for (each, _), a in areas.items() if each == name] for name in self._sets]
            by_seed = [mean(a for (_, each), a in areas.items() if each == seed) for seed in _SEEDS]
            spread = ", ".join(f"{area:.3f}" for area in by_seed)
            rows.append([mode, *(mean(a) if a else None for a in by_set), mean(by_seed), spread])
        print_table("AUROC, mean of three seeds", ["Labels", *self._sets, "Mean", "By seed"], rows)

    def peers(self) -> None:
        """The AUROC of anomalib's models."""
        from peers import PADIM, PATCHCORE, peer_auroc

        rows = []
        for peer in PADIM, PATCHCORE:
            areas = [peer_auroc(peer, self._data / name, self._work) for name in self._sets]
            rows.append([peer, *areas, mean(areas)])
        print_table("AUROC of the peers", ["Peer", *self._sets, "Mean"], rows)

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
        results(self._defaults, self._data, self._work)
        rng = np.random.default_rng(0)
        changes = {
            "Gain -15%": lambda image: image * 0.85,
            "Gain +15%": lambda image: image * 1.15,
            "Cast 4%": lambda image: image * (0.96, 1, 1.04),
            "Shift 12 px": lambda image: np.pad(image, ((0, 0), (12, 0), (0, 0)), "edge")[:, :-12],
            "Noise 2": lambda image: image + rng.normal(0, 2, image.shape),
        }
        rows = []
        for run in self._defaults:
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
    names = [name for name in vars(Tables) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("tables", nargs="*", default=names, help=f"some of: {', '.join(names)}")
    parser.add_argument(
        "--study", nargs="+", default=["ball_screw", "magnetic_tile"], metavar="SET"
    )
    arguments = parser.parse_args()
    tables = Tables(arguments.data, arguments.work, arguments.study)
    for name in arguments.tables:
        getattr(tables, name)()


if __name__ == "__main__":
    main()
