"""What is printed on a simulated can: one product's label, and an inkjet date code.

Letters come from a built-in dot font, because OpenCV's fonts differ between its versions.
"""

from functools import cache

import cv2
import numpy as np

from canvision_edge.simulation._fields import Plane, plane, ramp

LABEL_PX_PER_MM = 8
LABEL_SIZE_MM = (229, 104)

# Five columns a glyph, the lowest bit at the top.
_FONT = dict(
    zip(
        "0123456789 :ABDEGLNPRST",
        """3e5149453e 00427f4000 4261514946 2141454b31 1814127f10 2745454539 3c4a494930 0171090503
        3649494936 064949291e 0000000000 0036360000 7e1111117e 7f49494936 7f4141221c 7f49494941
        3e4149497a 7f40404040 7f0408107f 7f09090906 7f09192946 4649494931 01017f0101""".split(),  # noqa: SIM905
        strict=True,
    )
)
_GREEN, _LEAF, _PEA = (0.22, 0.45, 0.12), (0.14, 0.33, 0.08), (0.25, 0.74, 0.5)
_CREAM, _GOLD, _NAVY = (0.76, 0.88, 0.9), (0.25, 0.75, 0.9), (0.42, 0.2, 0.1)


def _dots(text: str) -> Plane:
    """(7, 6 a letter), 1 where the text has a dot."""
    columns = np.frombuffer(bytes.fromhex("".join(_FONT[c] + "00" for c in text)), np.uint8)
    return plane(np.unpackbits(columns[None], axis=0, count=7, bitorder="little"))


def date_code(rng: np.random.Generator) -> Plane:
    """Two lines of ink dots from 0 to 1, at 4 pixels a dot, with a blank border."""
    day, month, lot, hour, minute = rng.integers((1, 1, 0, 0, 0), (29, 13, 1000, 24, 60))
    lines = _dots(f"BB{day:02} {month:02} 31"), _dots(f"L{lot:03} {hour:02}:{minute:02}")
    dots = np.vstack([np.pad(line, 2) for line in lines])
    drop = np.array([0.35, 1, 1, 0.35])
    return plane(np.kron(dots, np.outer(drop, drop)))


def _px(*lengths_mm: float) -> list[int]:
    return [round(length * LABEL_PX_PER_MM) for length in lengths_mm]


def _write(
    sheet: Plane, text: str, centre_mm: tuple[float, float], dot_px: int, ink: tuple[float, ...]
) -> None:
    blocks = plane(np.kron(np.pad(_dots(text), 1), np.ones((dot_px, dot_px))))
    cover = ramp(plane(cv2.GaussianBlur(blocks, (0, 0), 0.45 * dot_px)), 0.25, 0.42)[..., None]
    (x, y), (height, width, _) = _px(*centre_mm), cover.shape
    area = sheet[y - height // 2 :, x - width // 2 :][:height, :width]
    area += cover * (plane(ink) - area)


@cache
def label() -> Plane:
    """The artwork unrolled, as BGR reflectance. The weld lies where its two ends meet."""
    rng = np.random.default_rng(0)
    width, height = _px(*LABEL_SIZE_MM)
    sheet = np.full((height, width, 3), _GREEN, np.float32)
    for top, bottom, ink in ((0, 9, _NAVY), (9, 11, _GOLD), (93, 95, _GOLD), (95, 104, _NAVY)):
        sheet[slice(*_px(top, bottom))] = ink
    for x in (50, 179):
        cv2.ellipse(sheet, _px(x, 33), _px(34, 18), 0, 0, 360, _GOLD, -1)
        cv2.ellipse(sheet, _px(x, 33), _px(32.5, 16.5), 0, 0, 360, _CREAM, -1)
        _write(sheet, "GARDEN", (x, 25), 6, _NAVY)
        _write(sheet, "PEAS", (x + 0.5, 37), 14, _LEAF)
        cv2.ellipse(sheet, _px(x, 68), _px(31, 9), -12, 0, 360, _LEAF, -1)
        for step in range(-3, 4):
            pea_x, pea_y, radius = x + 7.6 * step, 68 - 1.6 * step, 4.4 - 0.35 * abs(step)
            cv2.circle(sheet, _px(pea_x, pea_y), _px(radius)[0], _PEA, -1)
            cv2.circle(sheet, _px(pea_x - 1, pea_y - 1.2), _px(radius / 3)[0], (0.5, 0.86, 0.7), -1)
        _write(sheet, "NET 400 G", (x, 86), 5, _CREAM)
    cv2.rectangle(sheet, _px(94, 17), _px(135, 87), _CREAM, -1)
    for row, text in enumerate(("PER 100 G", "SALT  0 G", "PEAS 62 G", "BRAND 571", "GRADE   A")):
        _write(sheet, text, (114.5, 23 + 8 * row), 4, _NAVY)
    for x in np.arange(100, 129, 1.3):
        cv2.rectangle(sheet, _px(x, 64), _px(x + rng.choice((0.3, 0.5, 0.9)), 82), _NAVY, -1)
    return plane(cv2.GaussianBlur(sheet, (0, 0), 1))
