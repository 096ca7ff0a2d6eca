"""Finds exposure, gain, white balance and focus by trying them."""

import math

import numpy as np

from canvision_edge.commissioning.bench import Bench
from canvision_edge.devices.config import LineConfig
from canvision_edge.devices.sensor import Controls, Limits
from canvision_edge.vision.arrays import Image
from canvision_edge.vision.look import sharpness

CARD_LEVEL = 190
HIGHLIGHT_LEVEL = 225
"""Where a can's highlights are put, which leaves room for a shinier can."""

CLIPPED_LEVEL = 250
_HIGHLIGHT_PERCENTILE = 99.7
_POWER = 2.0  # a little under the camera's gamma, so that each step falls short and none overshoots
_MOST_STEPS = 10
_LONGEST_EXPOSURE_US = 10_000
_MOST_GAIN = 16.0
_NEAREST_DIOPTRES = 10.0  # 10 cm. A lens may advertise more than it can reach.
_FOCUS_SWEEPS = (6, 5, 5)


def longest_exposure_us(line: LineConfig) -> int:
    """The exposure in which the belt moves by the tolerated blur."""
    blur_us = 1e6 * line.max_blur_mm / line.belt_speed_mm_s if line.belt_speed_mm_s else math.inf
    return int(min(blur_us, _LONGEST_EXPOSURE_US))


def highlight(picture: Image) -> float:
    """The level of the brightest channel in the brightest places."""
    return float(np.percentile(picture[::2, ::2].max(2), _HIGHLIGHT_PERCENTILE))


def expose(bench: Bench, line: LineConfig, level: float, *, balance: bool) -> None:
    """Bring the highlights of the brightest view to ``level``, with as little gain as will do.

    Args:
        bench: Left at the settings found. Nothing is done to a camera that cannot be locked.
        line: Limits the exposure.
        level: Out of 255.
        balance: Also make what is in view grey.
    """
    if not (limits := bench.limits):
        return
    longest_us = min(longest_exposure_us(line), 0.9 * bench.frames()[0].period_ns / 1000)
    range_us = limits.exposure_us[0], max(longest_us, limits.exposure_us[0])
    if pulse_us := bench.camera.pulse_us:
        range_us = pulse_us, pulse_us
    if not (controls := bench.controls):
        controls = Controls(
            exposure_us=int(range_us[1]),
            gain=limits.gain[0],
            colour_gains=(1.5, 1.5) if limits.has_colour else None,
            lens_dioptres=limits.lens_dioptres and limits.lens_dioptres[0],
        )
        bench.set(controls)
    for _ in range(_MOST_STEPS):
        pictures = list(bench.pictures(bench.average()).values())
        seen = max(map(highlight, pictures))
        more = 0.4 if seen >= CLIPPED_LEVEL else min((level / max(seen, 1)) ** _POWER, 8)
        better = _scaled(controls, more, range_us, limits)
        if balance and controls.colour_gains and 20 < seen < CLIPPED_LEVEL:
            blue, green, red = np.mean([picture.mean((0, 1)) for picture in pictures], 0) + 1e-3
            gains = np.multiply(controls.colour_gains, (green / np.array([red, blue])) ** _POWER)
            better = better.model_copy(update={"colour_gains": tuple(gains.clip(0.25, 8).tolist())})
        if better.confirmed_by(controls) and abs(_total(better) / _total(controls) - 1) < 0.04:
            return
        bench.set(controls := better)


def _total(controls: Controls) -> float:
    return controls.exposure_us * controls.gain


def _scaled(
    controls: Controls, factor: float, range_us: tuple[float, float], limits: Limits
) -> Controls:
    total, (least_gain, most_gain) = _total(controls) * factor, limits.gain
    exposure_us = int(np.clip(total / least_gain, *range_us))
    gain = float(np.clip(total / exposure_us, least_gain, min(most_gain, _MOST_GAIN)))
    return controls.model_copy(update={"exposure_us": exposure_us, "gain": round(gain, 3)})


def focus_figure(bench: Bench) -> float:
    """How sharp a new frame is, over all the camera's views."""
    pictures = bench.pictures(bench.frames()[0].image).values()
    return float(np.mean([sharpness(picture) for picture in pictures]))


def autofocus(bench: Bench) -> None:
    """Sweep a lens that has a motor, ever closer round its sharpest position."""
    if not (bench.limits and bench.limits.lens_dioptres and (controls := bench.controls)):
        return
    far, near = bench.limits.lens_dioptres[0], min(bench.limits.lens_dioptres[1], _NEAREST_DIOPTRES)
    figures: dict[float, float] = {}
    for count in _FOCUS_SWEEPS:
        for dioptres in np.linspace(far, near, count).round(2).tolist():
            if dioptres not in figures:
                bench.set(controls.model_copy(update={"lens_dioptres": dioptres}))
                figures[dioptres] = focus_figure(bench)
        best, step = max(figures, key=figures.__getitem__), (near - far) / (count - 1)
        far, near = max(best - step, far), min(best + step, near)
    bench.set(controls.model_copy(update={"lens_dioptres": best}))
