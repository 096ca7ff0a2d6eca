"""What only simulated cans can show: printed cans, and detection against a defect's size.

python benchmarks/simulated.py WORK [--plot docs/images/size.png]
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from runs import GOOD_ONLY, MARKS, Run, print_table, results

from canvision_edge.core import Box
from canvision_edge.learning.evaluation import HIT_MARGIN_PX
from canvision_edge.simulation.cans import Can, Flaw, render
from canvision_edge.simulation.photos import write_photos
from canvision_edge.vision.inspector import Inspector
from canvision_edge.vision.model import load_model

_CAMERA_FRAME = (1456, 1088)
_SIZES_MM = (0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 3.0)
_TRIES = 15
_PLACES = ("Anywhere", "Between patches", "Can's edge", "Frame's edge")


def write_set(folder: Path, **options: object) -> None:
    """Render a set's ``train`` and ``test`` folders, unless they are there."""
    for split, good, defective, seed in ("train", 100, 75, 1), ("test", 200, 100, 2):
        if not (folder / split).exists():
            write_photos(
                folder / split, "side", good=good, defective=defective, seed=seed, **options
            )


def finds_pinhole(inspector: Inspector, size_mm: float, place: str, seed: int) -> bool:
    """Whether a camera frame of a can with one pinhole is rejected, with a box on the pinhole."""
    rng = np.random.default_rng(seed)
    x_mm, y_mm = rng.uniform(-28, 28), rng.uniform(-45, 45)
    if place == "Can's edge":
        x_mm = -34.0
    elif place == "Frame's edge":
        y_mm = -47.0

    def shoot():  # noqa: ANN202
        flaw = Flaw("pinhole", "side", size_mm=size_mm, x_mm=x_mm, y_mm=y_mm)
        return render(Can(defects=(flaw,)), "side", np.random.default_rng(seed), size=_CAMERA_FRAME)

    shot = shoot()
    if place == "Between patches" and shot.marks:
        left, top, across, _ = inspector.examine(shot.image).window
        cell_px = across / inspector.model.framing.cells.shape[1]
        past = (middle(shot.marks[0].box) - (left, top)) % cell_px
        x_mm, y_mm = np.array([x_mm, y_mm]) - past / shot.px_per_mm
        shot = shoot()
    if not shot.marks:
        return False
    image, point = shot.image, middle(shot.marks[0].box)
    if place == "Frame's edge":  # the can slides until its rim is 4 mm from the frame's top
        slide = round(point[1] - 14 * shot.px_per_mm)
        image, point = (
            np.pad(image, ((0, slide), (0, 0), (0, 0)), "edge")[slide:],
            point - (0, slide),
        )
    return any(
        (abs(middle(defect.box) - point) <= np.divide(defect.box[2:], 2) + HIT_MARGIN_PX).all()
        for defect in inspector.inspect(image).defects
    )


def middle(box: Box) -> np.ndarray:
    """A box's centre."""
    return np.add(box[:2], np.divide(box[2:], 2))


def detection_by_size(inspector: Inspector, plot: Path | None) -> None:
    """Print and plot the share of pinholes that are found as defects."""
    found = {
        place: [
            np.mean([finds_pinhole(inspector, size, place, seed) for seed in range(_TRIES)])
            for size in _SIZES_MM
        ]
        for place in _PLACES
    }
    rows = ([place, *(f"{share:.0%}" for share in shares)] for place, shares in found.items())
    print_table("Pinholes found", ["Place", *(f"{size} mm" for size in _SIZES_MM)], rows)
    if plot:
        _, axes = plt.subplots(figsize=(6, 3.4), layout="constrained")
        for (place, shares), marker in zip(found.items(), "os^x", strict=True):
            axes.plot(_SIZES_MM, np.multiply(shares, 100), marker=marker, label=place)
        axes.set(xlabel="Pinhole diameter, mm (8 pixels each)", ylabel="Found, %")
        axes.set_title("Simulated 1456×1088 frames")
        axes.legend()
        plt.savefig(plot, dpi=110)


def main() -> None:
    """Render the sets, train with the defaults, and print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    work, data = arguments.work, arguments.work / "simulated"
    write_set(data / "printed", printed=True)
    write_set(data / "camera", size=_CAMERA_FRAME)
    camera = Run("camera", MARKS, limit=True)
    runs = [Run("printed", mode, limit=True) for mode in (MARKS, GOOD_ONLY)] + [camera]
    print_table(
        "Simulated cans at the default limit",
        ["Set", "Labels", "AUROC", "False rejects of 200", "Escapes of 100"],
        (
            [run.name, run.mode, r["auroc"], r["false_rejects"], r["escapes"]]
            for run, r in results(runs, data, work).items()
        ),
    )
    detection_by_size(Inspector(load_model(camera.path(work, ".cvmodel"))), arguments.plot)


if __name__ == "__main__":
    main()
