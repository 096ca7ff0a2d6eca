"""The stand-in for picamera2 has the real package's signatures and its habits."""

import inspect
import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import closing
from importlib.util import find_spec

import numpy as np
import pytest

from canvision_edge.simulation import picamera
from tests.devices.boards import PATIENCE_S, SIZE, module, stamp_of, until

SIGNATURES = """
import inspect, json, sys
from unittest.mock import MagicMock
for name in '''libcamera kms av prctl libarchive OpenEXR Imath jsonschema tqdm piexif videodev2
               pidng pidng.camdefs pidng.core'''.split():
    sys.modules[name] = MagicMock()
import picamera2
print(json.dumps({
    "methods": {
        f"{kind.__name__}.{name}": [
            (p.name, repr(p.default)) for p in inspect.signature(method).parameters.values()
        ]
        for kind in (picamera2.Picamera2, picamera2.CompletedRequest)
        for name, method in inspect.getmembers(kind, inspect.isroutine)
        if name == "__init__" or name[0] != "_"
    },
    "source": inspect.getsource(picamera2.Picamera2),
    "platforms": [platform.name for platform in type(picamera2.get_platform())],
}))
"""


@pytest.mark.skipif(
    not (find_spec("picamera2") or os.environ.get("CI")), reason="pip install --no-deps picamera2"
)
def test_every_call_that_the_stand_in_accepts_fits_the_real_package():
    real = json.loads(subprocess.check_output([sys.executable, "-c", SIGNATURES]))
    methods = {
        f"{kind.__name__}.{name}": method
        for kind in (picamera.Picamera2, picamera.CompletedRequest)
        for name, method in inspect.getmembers(kind, inspect.isroutine)
        if name[0] != "_"
    } | {"Picamera2.__init__": picamera.Picamera2.__init__}
    assert len(methods) > 12
    for name, method in methods.items():
        theirs = dict(real["methods"][name])
        ours = inspect.signature(method).parameters
        required = {key for key, default in theirs.items() if "_empty" in default}
        assert required <= ours.keys() <= theirs.keys(), name
        by_position = [key for key, p in ours.items() if p.kind is not p.KEYWORD_ONLY]
        assert by_position == list(theirs)[: len(by_position)], name
        for key, parameter in ours.items():
            if parameter.default not in (None, parameter.empty):
                assert repr(parameter.default) == theirs[key], (name, key)
    assert "self.post_callback(req)" in real["source"]
    assert "def camera_controls" in real["source"]
    assert sorted(real["platforms"]) == ["PISP", "VC4"], "each needs a file in devices/libcamera"


def started(lens, pixels="RGB888", **options):
    camera = picamera.library(lens).picamera2(0)
    options |= {"controls": {"FrameDurationLimits": (5000, 5000)}}
    camera.configure(camera.create_video_configuration({"size": SIZE, "format": pixels}, **options))
    camera.start()
    return closing(camera)


def take(camera, **options):
    request = camera.capture_request(PATIENCE_S, **options)
    taken = request.make_array("main"), request.get_metadata()
    request.release()
    return taken


def test_a_frame_from_before_the_request_waits_unless_flushed():
    exposed = []
    lens = module()
    lens.expose = lambda *frame, expose=lens.expose: exposed.append(1) or expose(*frame)
    with started(lens, colour_space=picamera.FULL_RANGE) as camera:
        until(lambda: len(exposed) > 1)
        lens.silent = True
        asked_ns = time.monotonic_ns()
        assert stamp_of(take(camera)[0]) < asked_ns
        lens.silent = False
        image, metadata = take(camera, flush=asked_ns)
        assert (
            asked_ns
            <= stamp_of(image)
            == metadata["SensorTimestamp"] - 1000 * metadata["ExposureTime"]
        )


def test_a_capture_that_timed_out_holds_up_stop_until_it_is_cancelled():
    with started(module(silent=True)) as camera:
        with pytest.raises(TimeoutError):
            camera.capture_request(0.01)
        assert isinstance(camera.capture_request(0), Future)
        stopping = threading.Thread(target=camera.stop, daemon=True)
        stopping.start()
        stopping.join(0.1)
        assert stopping.is_alive()
        camera.cancel_all_and_flush()
        stopping.join(PATIENCE_S)
        assert not stopping.is_alive()


def test_holding_every_buffer_stalls_capture_and_each_is_released_once():
    with started(module(), buffer_count=2) as camera:
        held = [camera.capture_request(PATIENCE_S) for _ in range(2)]
        with pytest.raises(TimeoutError):
            camera.capture_request(0.1)
        camera.cancel_all_and_flush()
        held[0].release()
        assert take(camera)
        with pytest.raises(RuntimeError):
            held[0].release()
        with pytest.raises(AssertionError):
            held[0].get_metadata()


def test_controls_come_late_and_rounded_and_unknown_ones_are_refused():
    seen = []

    def ask_once(request):
        if not seen:
            camera.set_controls({"ExposureTime": 1000})
        seen.append(request.get_metadata()["ExposureTime"])

    with started(module()) as camera:
        camera.post_callback = ask_once
        until(lambda: len(seen) > 9)
        assert seen[:10] == [88] * 9 + [992]
        with pytest.raises(RuntimeError, match="AfMode is not advertised"):
            camera.set_controls({"AfMode": 0})


def test_pixel_formats_and_the_limited_range():
    red = module(expose=lambda size, *_: np.full((size[1], size[0], 3), (0, 0, 255), np.uint8))
    pictures = {}
    for pixels in ("RGB888", "BGR888", "XBGR8888", "YUV420"):
        with started(red, pixels) as camera:
            pictures[pixels] = take(camera)[0]
    assert pictures["RGB888"][0, 0].tolist() == [16, 16, 235]
    assert (
        pictures["BGR888"][0, 0].tolist()
        == pictures["XBGR8888"][0, 0, :3].tolist()
        == [235, 16, 16]
    )
    assert pictures["YUV420"].shape == (144, 128)


def test_only_the_cause_says_that_a_camera_is_busy():
    lens = module()
    with started(lens), pytest.raises(RuntimeError, match="did not complete") as caught:
        picamera.library(lens).picamera2(0)
    assert "busy" in str(caught.value.__cause__)
