"""How many cans a minute this board and its cameras can hold."""

import statistics
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from canvision_edge.commissioning.rows import Row, judged
from canvision_edge.station.config import RigConfig
from canvision_edge.station.setup import View
from canvision_edge.vision.arrays import Image

_WARM_UP, _TIMED = 3, 20
_USABLE_SHARE = 0.8  # of the scoring time; the rest is for the cameras and for jitter
_FRAMES_TO_FOLLOW_A_CAN = 6


def time_views(views: Sequence[View], pictures: Mapping[str, Image]) -> dict[str, float]:
    """The median time in ms to score each view, with all of them at work as in the daemon."""

    def measure(view: View) -> float:
        times_ms = []
        for _ in range(_WARM_UP + _TIMED):
            start_s = time.perf_counter()
            view.scorer.inspect(pictures[view.name])
            times_ms.append(1000 * (time.perf_counter() - start_s))
        return statistics.median(times_ms[_WARM_UP:])

    with ThreadPoolExecutor(len(views)) as pool:
        return {view.name: ms for view, ms in zip(views, pool.map(measure, views), strict=True)}


def judge_capacity(
    config: RigConfig,
    scoring_ms: Mapping[str, float],
    fps: Mapping[str, float],
    after_ms: Mapping[str, float],
) -> Iterator[Row]:
    """The rate that the slowest part allows, and whether a can's verdict can be in time."""
    limits = {f"scoring {name}": _USABLE_SHARE * 60_000 / ms for name, ms in scoring_ms.items()}
    for name, rate in fps.items():
        device = config.live[name].device
        shots = {after_ms[view] for view in fps if config.live[view].device == device}
        watched = config.trigger.type == "picture" and config.trigger.view == name
        frames = _FRAMES_TO_FOLLOW_A_CAN if watched else len(shots)
        limits[f"the frame rate of {name}"] = 60 * rate / frames
    slowest = min(limits, key=limits.__getitem__)
    needed = 0.0
    if config.trigger.type == "timer":
        needed = config.trigger.cans_per_minute
    elif config.line:  # when cans touch
        needed = 60 * config.line.belt_speed_mm_s / config.line.can_diameter_mm
    yield judged(
        "Capacity",
        f"{limits[slowest]:,.0f} cans a minute, limited by {slowest}",
        f"The line can bring {needed:,.0f}. Space the cans, slow the belt, or use a faster "
        "board or camera.",
        bad=needed > limits[slowest],
    )
    # A frame begins up to one period after the trigger, and takes up to another to be read out.
    latency_ms = max(
        ms + (after_ms[name] + 2000 / fps[name] if name in fps else 0)
        for name, ms in scoring_ms.items()
    )
    yield judged(
        "Time to a verdict",
        f"about {latency_ms:.0f} ms, of {config.deadline_ms:g} allowed",
        "Cans will be late. Raise deadline_ms, and put the gate further downstream.",
        bad=latency_ms > _USABLE_SHARE * config.deadline_ms,
    )
