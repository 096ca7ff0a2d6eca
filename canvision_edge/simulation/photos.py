"""Folders of labelled photos of simulated cans, laid out for training."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from canvision_edge.core import ConfigError
from canvision_edge.simulation.cans import DEFECT_KINDS, Shot, frame_size, random_can, render
from canvision_edge.vision.drawing import save_picture


def write_photos(  # noqa: PLR0913
    folder: Path | str,
    view: str,
    *,
    good: int,
    defective: int,
    seed: int,
    printed: bool = False,
    size: tuple[int, int] | None = None,
    marks: bool = True,
) -> None:
    """Write ``folder/CLASS/PART-SHOT.jpg``, one photo of each can.

    A photo depends only on the seed, its class and its number, so larger counts add to the same
    photos, and different seeds share neither a can nor a name.

    Args:
        folder: Made if it is missing. Photos with the same names are replaced.
        view: The camera.
        good: How many go in the class ``good``.
        defective: How many have one defect. The kinds take turns, each as its own class.
        seed: Decides every can and frame.
        printed: Whether the cans bear artwork.
        size: Width and height in pixels.
        marks: Whether each defective photo gets a ``STEM_mask.png``, white on the defect.

    Raises:
        ConfigError: An argument is out of range.
        DatasetError: The folder cannot be written.
    """
    size = frame_size(view, size)
    if min(good, defective, seed) < 0:
        raise ConfigError("The counts of photos and the seed cannot be negative. Use 0 or more.")
    for flawed, count in enumerate((good, defective)):
        for number in range(count):
            kind = DEFECT_KINDS[number % len(DEFECT_KINDS)] if flawed else None
            rng = np.random.default_rng((seed, flawed, number))
            can = random_can(rng, defect=kind, printed=printed, view=view)
            shot = render(can, view, rng, size=size)
            stem = f"s{seed}{'gd'[flawed]}{number:05}-{view}"
            path = Path(folder, kind or "good", f"{stem}.jpg")
            save_picture(path, shot.image)
            if marks and shot.marks:
                save_picture(path.with_name(f"{stem}_mask.png"), _mask(shot))


def _mask(shot: Shot) -> NDArray[np.uint8]:
    mask = np.zeros(shot.image.shape[:2], np.uint8)
    for mark in shot.marks:
        x, y, width, height = mark.box
        mask[y : y + height, x : x + width][mark.shape] = 255
    return mask
