"""Boards with simulated camera modules, for tests of the real device code."""

import time
from contextlib import closing

import numpy as np

from canvision_edge.devices.config import PiConfig
from canvision_edge.devices.picamera import PiSensor
from canvision_edge.devices.sensor import Controls
from canvision_edge.devices.stream import Stream
from canvision_edge.simulation.picamera import Module, library

PATIENCE_S = 60
SIZE = (100, 96)
FPS = 100
PERIOD_NS = 10**9 // FPS
LOCKED = Controls(exposure_us=500, gain=2, colour_gains=(1.4, 1.8))


def stamped(size, metadata, at_ns):
    """A picture whose first pixels spell the time at which its exposure began."""
    image = np.zeros((size[1], size[0], 3), np.uint8)
    image.flat[:8] = list(at_ns.to_bytes(8))
    return image


def stamp_of(image):
    return int.from_bytes(image.tobytes()[:8])


def module(name="/base/i2c@88000/imx296@1a", expose=stamped, **habits):
    return Module(name, expose, **habits)


def pi_config(**settings):
    return PiConfig(**{"type": "pi", "size": SIZE, "fps": FPS} | settings)


def start_stream(stack, camera, *, mode=None, **settings):
    board, config = library(camera), pi_config(**settings)
    stream = Stream(
        "camera",
        lambda: PiSensor(board, config, LOCKED),
        keep_s=PATIENCE_S,
        controls=LOCKED,
        mode=mode,
        pulsed=bool(config.trigger_pulse_us),
    )
    stream.start()
    return stack.enter_context(closing(stream))


def patiently():
    return time.monotonic_ns() + PATIENCE_S * 10**9


def until(condition):
    give_up_ns = patiently()
    while not (result := condition()):
        assert time.monotonic_ns() < give_up_ns
        time.sleep(0.01)
    return result
