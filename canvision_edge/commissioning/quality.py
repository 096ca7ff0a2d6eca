"""Measures the light on a standing can, and says what to fix."""

from collections.abc import Sequence

import cv2
import numpy as np

from canvision_edge.commissioning.exposure import CLIPPED_LEVEL, longest_exposure_us
from canvision_edge.commissioning.rows import Row, judged
from canvision_edge.devices.calibration import ViewCalibration
from canvision_edge.devices.config import LineConfig, LiveConfig
from canvision_edge.vision.arrays import Image

_SHARP_ENOUGH = 16  # a sharp photo of a can gives 25 to 35, and about 15 once blurred by 2 pixels
_BANDS = 8  # under a rolling shutter, flicker shows as bands
_MOST_TRAVEL = 0.1  # of a can's diameter, in one frame


def flicker(pictures: Sequence[Image]) -> float:
    """How far the level of a still scene swings from frame to frame, as a share of its mean."""
    bands = np.array([[band.mean() for band in np.array_split(p, _BANDS)] for p in pictures])
    return float(np.ptp(bands, axis=0).max() / max(bands.mean(), 1))


def noise(pictures: Sequence[Image]) -> float:
    """The standard deviation of a pixel from frame to frame, in levels, leaving out flicker."""
    first, second = (picture.astype(np.float32) for picture in pictures[:2])
    return float(np.std(first - second * (first.mean() / max(second.mean(), 1))) / np.sqrt(2))


def judge_light(view: ViewCalibration, can: Sequence[Image]) -> list[Row]:
    """Rows for the light and the lens, from corrected pictures of a standing can's box."""
    look, swing, grain = view.look, flicker(can), noise(can)
    glare = float((can[0].max(2) >= CLIPPED_LEVEL).mean())
    rows = [
        judged(
            "Settings",
            str(view.controls or "automatic"),
            "This camera cannot be locked. Use it only for trying the product.",
            bad=not view.controls,
        ),
        judged(
            "Brightness",
            f"{look.brightness:.0f} of 255",
            "The can is dark. Add light, and diffuse it so that it makes weaker highlights.",
            bad=look.brightness < 70,
        ),
        judged(
            "Glare",
            f"{glare:.1%} of the can",
            "Highlights burn out. Dim or diffuse the lamps, or close the aperture.",
            bad=glare > 0.01,
        ),
        judged(
            "Noise",
            f"{grain:.1f} levels",
            "The picture is noisy. Add light or open the aperture, so that less gain is needed.",
            bad=grain > 4 or bool(view.controls and view.controls.gain > 8),
        ),
        judged(
            "Flicker",
            f"{swing:.1%}",
            "The light flickers. Use DC lamps without PWM dimming, and shut out the room's lights.",
            bad=swing > 0.03,
        ),
        judged(
            "Sharpness",
            f"{look.sharpness:.1f}",
            "The can is blurred. Focus and clean the lens, or close the aperture a little.",
            bad=look.sharpness < _SHARP_ENOUGH,
        ),
    ]
    if view.flat is None:
        return [*rows, Row("Uneven light", "not measured, and not corrected", skipped=True)]
    uneven = 1 - 128 / (128 + cv2.cvtColor(view.flat, cv2.COLOR_BGR2GRAY).max(initial=0).item())
    fix = "The light is uneven, and correcting it adds noise. Aim more light at the dark side."
    return [*rows, judged("Uneven light", f"{uneven:.0%}, corrected", fix, bad=uneven > 0.4)]


def free_running_limit_mm_s(fps: float, line: LineConfig) -> float:
    """The belt speed above which a camera needs its hardware trigger."""
    return _MOST_TRAVEL * line.can_diameter_mm * fps


def judge_motion(
    view: ViewCalibration, camera: LiveConfig, line: LineConfig, fps: float
) -> list[Row]:
    """Rows for the can's place and its movement, with the camera at ``fps``."""
    x, y, width, height = view.can_box
    room = min(x, y, view.area[2] - x - width, view.area[3] - y - height)
    rows = [
        judged(
            "Scale",
            f"{view.mm_per_px:.3f} mm a pixel",
            "Defects under a millimetre will be missed. Move closer, or use a longer lens.",
            bad=view.mm_per_px > 0.4,
        ),
        judged(
            "Region",
            str(list(view.region)),
            "The can touches the edge of the view. Centre it, or move the camera back.",
            bad=room < 0.02 * max(width, height),
        ),
    ]
    if view.controls:
        rows.append(
            judged(
                "Motion blur",
                f"{line.belt_speed_mm_s * view.controls.exposure_us / 1e6:.2f} mm",
                f"The belt is too fast for this exposure. Keep to {longest_exposure_us(line)} µs.",
                bad=view.controls.exposure_us > longest_exposure_us(line),
            )
        )
    if camera.pulse_us:
        return [
            *rows,
            Row("Pulse", f"send it {view.delay_ms + 500 / fps:.0f} ms after the trigger"),
        ]
    limit_mm_s = free_running_limit_mm_s(fps, line)
    travel = judged(
        "Travel in a frame",
        f"{line.belt_speed_mm_s / fps:.1f} mm at {fps:.0f} fps",
        f"Above {limit_mm_s:.0f} mm/s cans are seen too far out of place. Raise fps, or use the "
        "hardware trigger.",
        bad=line.belt_speed_mm_s > limit_mm_s,
    )
    return [*rows, Row("Delay", f"{view.delay_ms:.0f} ms"), travel]
