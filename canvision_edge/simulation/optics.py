"""What a simulated lamp, lens and sensor do to a scene."""

import math
from functools import lru_cache

import cv2
import numpy as np

from canvision_edge.simulation._fields import Plane, tinted
from canvision_edge.simulation.picamera import Metadata
from canvision_edge.station.config import SimulationConfig
from canvision_edge.vision.arrays import Image, Size

FOCUS_DIOPTRES = 4.2
LAMP_COLOUR = (0.55, 1.0, 0.7)
"""Blue, green and red, as the sensor sees the lamp before any white balance."""

_GAMMA = 2.2
_FULL_EXPOSURE_US = 400  # shows the scene as it was rendered, at a gain of 1
_BLUR_PX_PER_DIOPTRE = 0.8
_MOST_BLUR_PX = 4
_MAINS_HZ = 100
_NOISE_LEVELS = 0.7
_NOISE_OFFSETS = 1 << 16


@lru_cache(maxsize=2)
def _shading_and_noise(size: Size) -> tuple[Plane, Plane]:
    rows, columns = np.indices(size[::-1], np.float32)
    shading = 1 - 0.6 * ((columns / size[0] - 0.42) ** 2 + (rows / size[1] - 0.5) ** 2)
    noise = np.random.default_rng(3).standard_normal(3 * rows.size + _NOISE_OFFSETS, np.float32)
    return tinted(shading), noise


def expose(scene: Plane, metadata: Metadata, at_ns: int, config: SimulationConfig) -> Image:
    """The picture of a BGR scene whose levels are 0 to 255, under a frame's settings."""
    shading, noise = _shading_and_noise((scene.shape[1], scene.shape[0]))
    exposure_us, gain = metadata["ExposureTime"], metadata["AnalogueGain"]
    ripple = np.sinc(_MAINS_HZ * exposure_us / 1e6) * math.sin(math.tau * _MAINS_HZ * at_ns / 1e9)
    light = config.light * (1 + config.flicker * ripple) * exposure_us * gain / _FULL_EXPOSURE_US
    red, blue = metadata["ColourGains"]
    levels = (light * np.multiply(LAMP_COLOUR, (blue, 1, red))) ** (1 / _GAMMA)
    picture = cv2.transform(scene * shading, np.diag(levels))
    blur_px = abs(metadata.get("LensPosition", FOCUS_DIOPTRES) - FOCUS_DIOPTRES)
    if (blur_px := min(blur_px * _BLUR_PX_PER_DIOPTRE, _MOST_BLUR_PX)) > 0.2:
        picture = cv2.GaussianBlur(picture, (0, 0), blur_px)
    grain = noise[at_ns // 1000 * 7919 % _NOISE_OFFSETS :][: picture.size].reshape(picture.shape)
    strength = _NOISE_LEVELS * math.sqrt(gain)
    return np.asarray(cv2.addWeighted(picture, 1, grain, strength, 0, dtype=cv2.CV_8U), np.uint8)
