"""Time to score one view, beside the peers: one thread each, taking turns in one run.

    python benchmarks/speed.py DATA WORK [--plot docs/images/speed.png]

It times the default models of accuracy.py, and trains those that WORK lacks. Ours is timed from the
decoded photo to the finding, boxes included. A peer is timed from a tensor that is already resized
and normalised to its score, which favours the peer.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median
from typing import Any

import cv2
import matplotlib.pyplot as plt
import torch
from accuracy import SEEDS, Tables
from peers import PADIM, PATCHCORE, RESNET, as_tensor, fit_peer, resnet
from runs import GOOD_ONLY, MARKS, Run, print_table, results

from canvision_edge.datasets import read_dataset
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.inspector import Inspector
from canvision_edge.vision.model import load_model
from canvision_edge.vision.threads import use_one_thread

_CAMERA_PIXELS = 1456 * 1088
_PHOTOS = 40
_ROUNDS = 3


def times_ms(score: Callable[[Any], object], inputs: list[Any]) -> list[float]:
    """How long each input takes, after one to warm up."""
    score(inputs[0])
    times = []
    for each in inputs:
        start = time.perf_counter()
        score(each)
        times.append((time.perf_counter() - start) * 1000)
    return times


def time_model(model: Path, folder: Path, padim: Callable[[Any], object]) -> list[float]:
    """Median times: ours, PaDiM's, their ratio, and ours on photos enlarged to a camera's size."""
    inspector, samples = Inspector(load_model(model)), read_dataset(folder).samples
    images = [read_image(sample.path) for sample in samples[:: len(samples) // _PHOTOS + 1]]
    zooms = [(_CAMERA_PIXELS * 3 / image.size) ** 0.5 for image in images]
    frames = [cv2.resize(i, None, fx=z, fy=z) for i, z in zip(images, zooms, strict=True)]
    tensors = [as_tensor(image) for image in images[:4]]
    ours, large, theirs = [], [], []
    for _ in range(_ROUNDS):
        theirs += times_ms(padim, tensors)
        ours += times_ms(inspector.inspect, images)
        large += times_ms(inspector.inspect, frames)
    return [median(ours), median(theirs), median(theirs) / median(ours), median(large)]


def draw(points: dict[str, tuple[float, float, str]], path: Path) -> None:
    """Plot each method's milliseconds and AUROC, marked by the labels that it had."""
    _, axes = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
    for mode, marker, label in (MARKS, "s", "With marks"), (GOOD_ONLY, "o", "Good only"):
        spots = [(ms, area) for ms, area, each in points.values() if each == mode]
        axes.scatter(*zip(*spots, strict=True), marker=marker, label=label)
    for name, (ms, area, _) in points.items():
        axes.annotate(name.strip(), (ms, area), xytext=(6, -3), textcoords="offset points")
    axes.set(xscale="log", xlabel="Time for one view on one x86 thread, ms", ylabel="Mean AUROC")
    axes.margins(x=0.25, y=0.1)
    axes.legend(loc="lower left")
    plt.savefig(path, dpi=110)


def main() -> None:
    """Print each model's median time, and how many times as fast as PaDiM it is."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    data, work = arguments.data, arguments.work
    tables = Tables(data, work, [])
    runs = list(results(tables.default_runs, data, work))
    use_one_thread()
    torch.set_num_threads(1)
    # PaDiM's time does not depend on its training photos. PatchCore's is least with few.
    few = read_dataset(data / runs[0].name / "train").samples
    few = [sample for sample in few if not sample.kind][:10]
    padim, patchcore = (fit_peer(peer, few) for peer in (PADIM, PATCHCORE))

    times = {r: time_model(r.path(work, ".cvmodel"), data / r.name / "test", padim) for r in runs}
    header = ["Set", "Labels", "ms", "PaDiM, ms", "Times as fast", "At 1.6 megapixels, ms"]
    rows = ([r.name, r.mode, *(f"{t:.1f}" for t in found)] for r, found in times.items())
    print_table("Median time for one view", header, rows)
    tensors = [as_tensor(read_image(sample.path)) for sample in few]
    peers = {
        PADIM: median(found[1] for found in times.values()),
        PATCHCORE: median(times_ms(patchcore, tensors)),
        RESNET: median(times_ms(torch.no_grad()(resnet().eval()), tensors)),
    }
    print_table("The peers", ["Peer", "ms"], ([name, round(ms)] for name, ms in peers.items()))
    if arguments.plot:
        points = {
            peer: (peers[peer], mean(areas.values()), MARKS if peer == RESNET else GOOD_ONLY)
            for peer, areas in tables.peer_areas().items()
        }
        for mode, name in (MARKS, "canvision-edge"), (GOOD_ONLY, "canvision-edge "):
            ours = [run for run in runs if run.mode == mode]
            seeded = [Run(r.name, mode, s, limit=not s) for r in ours for s in SEEDS]
            area = mean(found["auroc"] for found in results(seeded, data, work).values())
            points[name] = median(times[run][0] for run in ours), area, mode
        draw(points, arguments.plot)


if __name__ == "__main__":
    main()
