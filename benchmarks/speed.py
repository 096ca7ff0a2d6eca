"""Time to score one view, beside anomalib: one thread each, taking turns in one run.

    python benchmarks/speed.py --model MODEL FOLDER [--model MODEL FOLDER ...]

Ours is timed from the decoded photo to the finding, boxes included. A peer is timed from a tensor
that is already resized and normalised to its score, which favours the peer.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import cv2
import torch
from peers import PADIM, PATCHCORE, as_tensor, fit_peer
from runs import print_table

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


def main() -> None:
    """Print each model's median time, and how many times as fast as PaDiM it is."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", nargs=2, type=Path, action="append", required=True, metavar=("MODEL", "FOLDER")
    )
    pairs = parser.parse_args().model
    use_one_thread()
    torch.set_num_threads(1)
    # PaDiM's time does not depend on its training photos. PatchCore's is least with few.
    few = read_dataset(pairs[0][1]).samples
    padim, patchcore = (fit_peer(peer, few) for peer in (PADIM, PATCHCORE))

    rows = []
    for model, folder in pairs:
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
        figures = median(ours), median(theirs), median(theirs) / median(ours), median(large)
        size = "×".join(map(str, inspector.model.framing.window))
        rows.append([model.stem, size, *(f"{figure:.1f}" for figure in figures)])
    header = ["Model", "Working size", "ms", "PaDiM, ms", "Times as fast", "At 1.6 megapixels, ms"]
    print_table("Median time for one view", header, rows)
    print(f"\nPatchCore: {median(times_ms(patchcore, tensors)):.0f} ms")


if __name__ == "__main__":
    main()
