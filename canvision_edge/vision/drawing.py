"""Draws findings on photos, and saves pictures."""

from pathlib import Path

import cv2
import numpy as np

from canvision_edge.core import Box, CanvisionError, Finding
from canvision_edge.vision.arrays import Floats, Image

_RED, _GREEN, _WHITE = (40, 40, 220), (60, 140, 30), (255, 255, 255)


def heat_map(image: Image, scores: Floats, window: Box) -> Image:
    """A copy of the image, tinted where the scores over ``window`` near or pass the limit."""
    x, y, width, height = window
    across, down = width / scores.shape[1], height / scores.shape[0]
    place = np.array([[across, 0, x + across / 2], [0, down, y + down / 2]])
    heat = np.asarray(cv2.warpAffine(scores, place, image.shape[1::-1]))
    colours = cv2.applyColorMap(np.clip(heat * 170, 0, 255).astype(np.uint8), cv2.COLORMAP_TURBO)
    opacity = np.clip(heat - 0.3, 0, 0.45).astype(np.float32)
    return np.asarray(cv2.blendLinear(colours, image, opacity, 1 - opacity))


def annotate(image: Image, finding: Finding) -> Image:
    """A copy of the image with the verdict and each defect's box, kind and score."""
    drawn = image.copy()
    size = max(image.shape[:2]) / 1000
    for defect in reversed(finding.defects):
        x, y, width, height = defect.box
        cv2.rectangle(drawn, (x, y), (x + width, y + height), _RED, max(round(3 * size), 1))
        _label(drawn, f"{defect.kind} {defect.score:.1f}", (x, y), size, _RED)
    score = "" if finding.score is None else f"{finding.score:.2f}"
    words = filter(None, (finding.verdict.upper(), finding.reason, score))
    _label(drawn, " ".join(words), (0, 0), 1.3 * size, _RED if finding.reason else _GREEN)
    return drawn


def _label(
    image: Image, text: str, above: tuple[int, int], size: float, colour: tuple[int, int, int]
) -> None:
    font, weight = cv2.FONT_HERSHEY_SIMPLEX, max(round(2 * size), 1)
    (width, height), descent = cv2.getTextSize(text, font, size, weight)
    left = max(min(above[0], image.shape[1] - width - 4), 0)
    top = max(above[1] - height - descent - 4, 0)
    cv2.rectangle(image, (left, top), (left + width + 4, top + height + descent + 4), colour, -1)
    cv2.putText(image, text, (left + 2, top + height + 2), font, size, _WHITE, weight, cv2.LINE_AA)


def save_picture(path: Path, image: Image) -> None:
    """Write an image in the format that the path's suffix names, making its folder if need be."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())
    except OSError as error:
        raise CanvisionError(
            f"Cannot write {path}: {error.strerror}. Choose a writable folder with free space."
        ) from error
