"""``calibrate --check``: today's picture of a standing can against the saved one."""

import cv2

from canvision_edge.commissioning.calibrate import Operator, Section, open_benches
from canvision_edge.commissioning.rows import judged
from canvision_edge.devices.calibration import ViewCalibration
from canvision_edge.station.rig import Hardware, read_calibration
from canvision_edge.vision.arrays import Image
from canvision_edge.vision.flat import crop
from canvision_edge.vision.look import Look
from canvision_edge.vision.resize import resize

_LEAST_LIKENESS = 0.6
_MOST_SHIFT = 0.06  # of the can's diameter, across the belt. Along it, a hand placed the can.


def check(hardware: Hardware, operator: Operator) -> list[Section]:
    """Compare every live view, under its saved settings. It changes nothing."""
    saved = read_calibration(hardware.config, required=True)
    sections = []
    with open_benches(hardware) as benches:
        operator.arrange("can")
        for bench in benches:
            for name in bench.views:
                if (flat := saved[name].flat) is not None:
                    bench.set_flat(name, flat)
            if controls := saved[next(iter(bench.views))].controls:
                bench.set(controls)
            mode = bench.frames()[0].mode
            for name, picture in bench.pictures(bench.average()).items():
                sections.append(_compare(name, saved[name], picture, mode, bench.views[name].axis))
    return sections


def _compare(name: str, saved: ViewCalibration, picture: Image, mode: str, axis: int) -> Section:
    today = resize(picture, (saved.can.shape[1], saved.can.shape[0]))
    scale = saved.can.shape[1] / saved.area[2]
    x, y, width, height = (round(side * scale) for side in saved.can_box)
    can = crop(saved.can, (x, y, width, height))
    _, likeness, _, corner = cv2.minMaxLoc(cv2.matchTemplate(today, can, cv2.TM_CCOEFF_NORMED))
    box = (round(corner[0] / scale), round(corner[1] / scale), *saved.can_box[2:])
    shift_px = abs(box[1 - axis] - saved.can_box[1 - axis])
    changes = Look.of(crop(picture, box)).changes_from(saved.look)
    found = (
        ("Camera", mode, mode != saved.mode, f"It was {saved.mode}. Calibrate again."),
        (
            "Likeness",
            f"{likeness:.2f}",
            likeness < _LEAST_LIKENESS,
            "This is not the saved picture. Check that the can is in view, facing the same way.",
        ),
        (
            "Shift across the belt",
            f"{shift_px * saved.mm_per_px:.1f} mm",
            shift_px > _MOST_SHIFT * saved.can_box[2 + axis],
            "The camera or a guide rail has moved. Put it back, or calibrate again.",
        ),
        (
            "Light and focus",
            "; ".join(changes) or "as saved",
            bool(changes),
            "Clean the lens and the lamps, and check the focus. If it stays so, calibrate again.",
        ),
    )
    rows = [judged(title, value, fix, bad=bad) for title, value, bad, fix in found]
    return Section(name, {"Saved": saved.can, "Today": today}, rows)
