"""Paints made-up defects on good pictures, so that training has something to tell them from."""

from collections.abc import Callable

import cv2
import numpy as np

from canvision_edge.vision.arrays import Flags, Floats, Image

_Rng = np.random.Generator
_AREA_PX = 80
_ATTEMPTS = 4
_VISIBLE = 14


def add_defect(pixels: Image, centre: tuple[int, int], rng: _Rng) -> tuple[Image, Flags]:
    """A copy of ``pixels`` with one defect near ``centre`` (x, y), and where it shows.

    A defect that would be lost in the surface's own texture is not painted.
    """
    rows, columns = pixels.shape[:2]
    left, top = (max(value - _AREA_PX // 2, 0) for value in centre)
    area = np.s_[top : top + _AREA_PX, left : left + _AREA_PX]
    before = pixels[area].astype(np.float32)
    middle = (centre[0] - left, centre[1] - top)
    grain = float(np.median(np.abs(before - cv2.blur(before, (5, 5)))[::3, ::3]))
    floor = 0.03 * float(before.mean()) + 1.5
    painted, mask = pixels.copy(), np.zeros((rows, columns), bool)
    for _ in range(_ATTEMPTS):
        paint = _PAINTERS[rng.integers(len(_PAINTERS))]
        after = np.clip(paint(before, middle, rng), 0, 255)
        change = cv2.cvtColor(cv2.absdiff(after, before), cv2.COLOR_BGR2GRAY)
        shown = change > max(0.3 * float(change.max()), floor)
        # As with a matched filter, a faint change is visible if it is large enough.
        if np.linalg.norm(change[shown]) > _VISIBLE * (grain + floor):
            painted[area], mask[area] = after + 0.5, shown
            break
    return painted, mask


def _log_uniform(rng: _Rng, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _noise(like: Floats, grain_px: float, rng: _Rng) -> Floats:
    """Smooth noise of about unit variance, (rows, columns)."""
    rows, columns = like.shape[:2]
    coarse = rng.standard_normal(
        (int(rows / grain_px) + 2, int(columns / grain_px) + 2), np.float32
    )
    return np.asarray(cv2.resize(coarse, (columns, rows), interpolation=cv2.INTER_CUBIC))


def _offsets(like: Floats, centre: tuple[int, int]) -> tuple[Floats, Floats]:
    rows, columns = like.shape[:2]
    across = np.arange(columns, dtype=np.float32)[None] - centre[0]
    return across, np.arange(rows, dtype=np.float32)[:, None] - centre[1]


def _blob(like: Floats, centre: tuple[int, int], radius_px: float, rng: _Rng) -> Floats:
    """A ragged ellipse, as opacity from 0 to 1."""
    across, down = _offsets(like, centre)
    turn, squash = rng.uniform(0, np.pi), _log_uniform(rng, 1, 2.5)
    cos, sin = float(np.cos(turn)), float(np.sin(turn))
    distance = np.hypot(across * cos + down * sin, (down * cos - across * sin) * squash) / radius_px
    ragged = distance * (1 + rng.uniform(0.05, 0.3) * _noise(like, max(radius_px / 2, 2), rng))
    opacity = np.clip((1.2 - ragged) * _log_uniform(rng, 1.5, 8), 0, 1) * (distance < 1.6)
    return np.asarray(opacity, np.float32)


def _blend(before: Floats, after: Floats, opacity: Floats) -> Floats:
    return before + (after - before) * opacity[..., None]


def _stained(before: Floats, rng: _Rng) -> Floats:
    """The surface darker or lighter, perhaps tinted and rough."""
    gain = rng.uniform(0.2, 0.8) if rng.random() < 0.75 else rng.uniform(1.3, 2.2)
    tint = np.exp(rng.normal(0, 0.25, 3) * (rng.random() < 0.35)).astype(np.float32)
    rough = 1 + rng.uniform(0, 0.35) * _noise(before, _log_uniform(rng, 1.5, 5), rng)
    flat = rng.random() ** 2
    surface = before * (1 - flat) + flat * float(before.mean())
    return np.asarray(surface * (gain * tint) * rough[..., None], np.float32)


def _spot(before: Floats, centre: tuple[int, int], rng: _Rng) -> Floats:
    """Rust, a pit, a hole or dirt."""
    opacity = _blob(before, centre, _log_uniform(rng, 2.5, 24), rng)
    return _blend(before, _stained(before, rng), opacity)


def _line(before: Floats, centre: tuple[int, int], rng: _Rng) -> Floats:
    """A scratch or a crack."""
    headings = rng.uniform(0, np.pi) + np.cumsum(rng.normal(0, rng.uniform(0, 0.4), 10))
    steps = np.column_stack([np.cos(headings), np.sin(headings)]) * rng.uniform(2, 10)
    path = np.cumsum(steps, axis=0)
    points = np.round(path - path[5] + centre).astype(np.int32)
    ink = np.zeros(before.shape[:2], np.uint8)
    cv2.polylines(ink, [points], False, 255, int(rng.choice([1, 1, 2, 3])), cv2.LINE_AA)  # noqa: FBT003
    opacity = cv2.GaussianBlur(ink.astype(np.float32) / 200, (5, 5), rng.uniform(0.4, 0.9))
    return _blend(before, _stained(before, rng), np.minimum(opacity, 1))


def _smudge(before: Floats, centre: tuple[int, int], rng: _Rng) -> Floats:
    """A broad, faint change of shade or finish."""
    finish = np.asarray(cv2.GaussianBlur(before, (0, 0), _log_uniform(rng, 0.4, 3)))
    opacity = _blob(before, centre, rng.uniform(16, 32), rng)
    return _blend(
        before, finish * float(np.exp(rng.choice([-1, 1]) * rng.uniform(0.08, 0.3))), opacity
    )


def _dent(before: Floats, centre: tuple[int, int], rng: _Rng) -> Floats:
    """The surface pushed aside, which bends its edges and reflections."""
    across, down = _offsets(before, centre)
    radius, turn = rng.uniform(12, 30), rng.uniform(0, 2 * np.pi)
    bump = np.clip(1 - np.hypot(across, down) / radius, 0, 1) ** rng.uniform(1, 2)
    push = bump * radius * rng.uniform(0.3, 0.8) * (1 + 0.3 * _noise(before, 8, rng))
    source_x = (across + centre[0] + push * np.cos(turn)).astype(np.float32)
    source_y = (down + centre[1] + push * np.sin(turn)).astype(np.float32)
    bent = cv2.remap(before, source_x, source_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    shade = 1 + bump * rng.uniform(0, 0.5) * _noise(before, 10, rng)
    return np.asarray(bent * shade[..., None], np.float32)


def _patch(before: Floats, centre: tuple[int, int], rng: _Rng) -> Floats:
    """A piece of the surface where it does not belong."""
    move = cv2.getRotationMatrix2D(centre, rng.uniform(20, 160), _log_uniform(rng, 0.6, 1.6))
    move[:, 2] = move[:, 2] + rng.uniform(-12, 12, 2)
    turned = cv2.warpAffine(before, move, before.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
    opacity = _blob(before, centre, _log_uniform(rng, 6, 26), rng)
    return _blend(before, np.asarray(turned) * rng.uniform(0.7, 1.3), opacity)


_PAINTERS: tuple[Callable[[Floats, tuple[int, int], _Rng], Floats], ...] = (
    _spot,
    _spot,
    _line,
    _line,
    _smudge,
    _dent,
    _dent,
    _patch,
)
