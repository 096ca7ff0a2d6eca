"""Drift on simulated cans: does each kind warn before false rejects double, and steady cans never?

python benchmarks/drift.py [--pool 2000] [--scored 100000] [--steady 100000] [--view side]

Each fault grows from nothing over RAMP_CANS cans, drawn from a pool of rendered good cans.
When the first warning comes, the whole pool is judged at that strength and compared with itself at
none. The steady run draws its cans from ``--scored`` different ones, each rendered and scored.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache

import cv2
import numpy as np

from canvision_edge.cli._demo import demo_model
from canvision_edge.simulation.cans import VIEWS, random_can, render
from canvision_edge.station.drift import Drift, DriftWatch
from canvision_edge.station.drift_signs import SignReader
from canvision_edge.vision.arrays import Floats, Image
from canvision_edge.vision.inspector import Inspector
from canvision_edge.vision.model import load_model
from canvision_edge.vision.threads import use_one_thread

RAMP_CANS = 5000
_SAMPLE = 100


@cache
def _spot(rows: int, columns: int, width: float) -> Floats:
    y, x = np.indices((rows, columns), np.float32)
    return np.exp(-((x - 0.45 * columns) ** 2 + (y - 0.4 * rows) ** 2) / 2 / (width * columns) ** 2)


def _smudge(frame: Image, strength: float, behind: Image, width: float) -> Image:
    cover = strength * _spot(*frame.shape[:2], width)
    return cv2.blendLinear(behind, frame, cover, 1 - cover)


def _move(frame: Image, degrees: float = 0, zoom: float = 0, shift: float = 0) -> Image:
    rows, columns = frame.shape[:2]
    motion = cv2.getRotationMatrix2D((columns / 2, rows / 2), degrees, 1 + zoom)
    motion[0, 2] += round(shift * columns)
    # Cubic, since linear interpolation would blur the frame as a real move does not.
    flags = cv2.INTER_CUBIC if degrees or zoom else cv2.INTER_NEAREST
    return cv2.warpAffine(frame, motion, (columns, rows), None, flags, cv2.BORDER_REPLICATE)


# For each fault, the warning that it should raise, and a frame at a strength from 0 to 1.
FAULTS: dict[str, tuple[Drift, Callable[[Image, float], Image]]] = {
    "Light falls by 60%": (Drift.LIGHT, lambda f, s: cv2.convertScaleAbs(f, alpha=1 - 0.6 * s)),
    "Film blurs by 2 px": (Drift.LENS, lambda f, s: cv2.GaussianBlur(f, (0, 0), 2 * s + 0.01)),
    "Speck shades by 50%": (Drift.LENS, lambda f, s: _smudge(f, s / 2, np.zeros_like(f), 0.02)),
    "Smudge blurs one place": (Drift.LENS, lambda f, s: _smudge(f, s, cv2.blur(f, (15, 15)), 0.12)),
    "Camera shifts by 15%": (Drift.CAMERA, lambda f, s: _move(f, shift=0.15 * s)),
    "Camera turns by 3°": (Drift.CAMERA, lambda f, s: _move(f, degrees=3 * s)),
    "Camera nears by 2%": (Drift.CAMERA, lambda f, s: _move(f, zoom=0.02 * s)),
    "Lacquer yellows by 10%": (
        Drift.SCORE,
        lambda f, s: cv2.transform(f, np.diag([1 - 0.1 * s, 1, 1 + 0.05 * s])),
    ),
}


def good_frames(view: str, count: int, seed: int) -> Iterator[Image]:
    """Different good cans, each with its own place, light and noise."""
    rng = np.random.default_rng(seed)
    return (render(random_can(rng), view, rng).image for _ in range(count))


def rejects(inspector: Inspector, frames: Iterable[Image]) -> int:
    """How many do not pass."""
    return sum(inspector.inspect(frame).reason is not None for frame in frames)


def steady(inspector: Inspector, view: str, scored: int, cans: int) -> tuple[str | None, bool]:
    """Run steady cans. Return the baseline that they gave, and whether they raised no warning."""
    reader, watch, seen = SignReader(inspector.model), DriftWatch(inspector.model), []
    reading_s = 0.0
    for frame in good_frames(view, scored, seed=101):
        examination = inspector.examine(frame)
        began = time.thread_time()
        seen.append((reader.read(examination), examination.finding.reason))
        reading_s += time.thread_time() - began
    order = [*range(scored), *np.random.default_rng(0).integers(scored, size=max(cans - scored, 0))]
    warned, began = 0, time.thread_time()
    for index in order:
        if seen[index][0] is not None:
            watch.add(*seen[index])
        warned += bool(watch.warnings)
    adding_s = time.thread_time() - began
    print(
        f"\n{view}: {warned} of {len(order):,} steady cans ({scored:,} different) had a warning. "
        f"{1e6 * (reading_s / scored + adding_s / len(order)):.0f} µs a can."
    )
    return watch.baseline, not warned


def ramps(inspector: Inspector, view: str, baseline: str | None, cans: int) -> bool:
    """Print a row for each fault. True if each raised its own warning first, and in time."""
    pool, rng = list(good_frames(view, cans, seed=102)), np.random.default_rng(1)
    usual, met = rejects(inspector, pool), True
    print(f"\nWith no fault, {usual} of {cans:,} are rejected.\n")
    print("| Fault | First warning | At strength | Rejects then | Rejects at full strength |")
    print("|---|---|---|---|---|")
    for name, (kind, fault) in FAULTS.items():
        watch, strength = DriftWatch(inspector.model, baseline=baseline), 0.0
        while strength < 1 and not watch.warnings:
            strength += 1 / RAMP_CANS
            watch.observe(inspector.examine(fault(pool[rng.integers(cans)], strength)))
        kinds = [warning.kind for warning in watch.warnings]
        then = rejects(inspector, (fault(frame, strength) for frame in pool))
        full = rejects(inspector, (fault(frame, 1) for frame in pool[:_SAMPLE])) / _SAMPLE
        print(f"| {name} | {', '.join(kinds)} | {strength:.0%} | {then} | {full:.0%} |", flush=True)
        met &= kinds == [kind] and then < 2 * max(usual, 1)
    return met


def main() -> int:
    """The status is 1 if a warning was wrong, late or false."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pool", type=int, default=2000)
    parser.add_argument("--scored", type=int, default=100_000)
    parser.add_argument("--steady", type=int, default=100_000)
    parser.add_argument("--view", choices=VIEWS, action="append")
    options = parser.parse_args()
    if options.pool < _SAMPLE or options.scored < 1000:
        parser.error(f"give a --pool of at least {_SAMPLE}, and at least 1000 --scored")
    use_one_thread()
    met = True
    for view in options.view or VIEWS:
        inspector = Inspector(load_model(demo_model(view)))
        baseline, quiet = steady(inspector, view, options.scored, options.steady)
        print(f"Model {inspector.model.id}.")
        met &= ramps(inspector, view, baseline, options.pool) and quiet
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
