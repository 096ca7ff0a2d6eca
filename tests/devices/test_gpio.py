"""The header and the photo-eye, with the real gpiod's types and a stand-in for the kernel."""

import errno
import os
import subprocess
import sys
import time
from contextlib import closing, nullcontext
from types import SimpleNamespace

import gpiod
import pytest
from gpiod.line import Bias, Value

from canvision_edge.devices import gpio
from canvision_edge.devices.gpio import (
    Edge,
    GpioError,
    GpioInputs,
    GpioOutputs,
    InputPin,
    OutputPin,
)
from canvision_edge.devices.photo_eye import EYE, PhotoEyeTrigger

MS = 10**6


class Kernel:
    """One chip's lines, once requested."""

    def __init__(self):
        self.labels, self.events, self.values = {}, [], {}
        self.error = self.path = self.config = None
        self.released, self._seqno = False, 0

    def chip(self, path):
        return nullcontext(
            SimpleNamespace(get_info=lambda: SimpleNamespace(label=self.labels[path]))
        )

    def request_lines(self, path, config, consumer, event_buffer_size):
        if self.error:
            raise OSError(self.error, os.strerror(self.error))
        self.path, self.config = path, config
        return self

    def edges(self, *times_ns, lost=0):
        """A rising edge, then a falling one, and so on."""
        self._seqno += lost
        kinds = gpiod.EdgeEvent.Type.RISING_EDGE, gpiod.EdgeEvent.Type.FALLING_EDGE
        for place, at_ns in enumerate(times_ns):
            self._seqno += 1
            self.events.append(gpiod.EdgeEvent(kinds[place % 2].value, at_ns, 17, 0, self._seqno))

    def wait_edge_events(self, timeout):
        time.sleep(0 if self.events else timeout)
        return bool(self.events)

    def read_edge_events(self, max_events):
        events, self.events = self.events, []
        return events

    def get_value(self, line):
        return Value.INACTIVE

    def set_value(self, line, value):
        self.values[line] = value

    def release(self):
        self.released = True


@pytest.fixture
def kernel(tmp_path, monkeypatch, request):
    kernel = Kernel()
    for number in (0, 4, 10, 15):
        (path := tmp_path / f"gpiochip{number}").touch()
        is_header = number == getattr(request, "param", 0)
        kernel.labels[str(path)] = "pinctrl-rp1" if is_header else "gpio-brcmstb@107d508500"
    monkeypatch.setattr(gpio, "DEVICES", tmp_path)
    monkeypatch.setattr(gpiod, "Chip", kernel.chip)
    monkeypatch.setattr(gpiod, "request_lines", kernel.request_lines)
    return kernel


@pytest.mark.parametrize("kernel", [0, 4, 15], indirect=True)
def test_the_header_is_found_by_label_and_a_cut_wire_reads_inactive(kernel):
    GpioInputs({EYE: InputPin(pin=17, active_low=True)}).close()
    assert kernel.labels[kernel.path] == "pinctrl-rp1"
    assert (kernel.config[17].bias, kernel.config[17].active_low) == (Bias.PULL_UP, True)
    assert kernel.released


@pytest.mark.parametrize(
    ("kernel", "error", "message"),
    [(None, 0, "no GPIO header"), (0, errno.EBUSY, "gpioinfo"), (0, errno.EACCES, "group gpio")],
    indirect=["kernel"],
)
def test_a_pin_that_cannot_be_had_gives_the_remedy(kernel, error, message):
    kernel.error = error
    with pytest.raises(GpioError, match=message):
        GpioInputs({EYE: InputPin(pin=17)})


def test_a_bouncing_edge_counts_once_from_its_start_and_a_spike_not_at_all(kernel):
    inputs = GpioInputs({EYE: InputPin(pin=17, debounce_ms=2)})
    kernel.edges(10 * MS, 11 * MS)
    kernel.edges(50 * MS, 51 * MS, 52 * MS, 90 * MS, 91 * MS, 92 * MS)
    assert inputs.read(0) == [Edge(EYE, True, 50 * MS), Edge(EYE, False, 90 * MS)]
    kernel.edges(at_ns := time.monotonic_ns())
    assert [edge.at_ns for edge in inputs.read(60)] == [at_ns]
    assert inputs.is_active(EYE)


def test_cans_between_the_eye_and_the_camera_each_arrive_after_the_delay(kernel):
    eye = PhotoEyeTrigger(GpioInputs({EYE: InputPin(pin=17)}), delay_ms=80)
    start_ns = time.monotonic_ns() - 60 * MS
    kernel.edges(*(start_ns + ms * MS for ms in (0, 10, 20, 30)))
    kernel.edges(start_ns + 40 * MS, start_ns + 50 * MS, lost=4)
    for index, due_ms in enumerate((80, 100, 120)):
        arrival = eye.wait(60)
        assert (arrival.index, arrival.at_ns) == (index, start_ns + due_ms * MS)
        assert time.monotonic_ns() >= arrival.at_ns
    assert (eye.wait(0.01), eye.lost_edges) == (None, 4)


def test_outputs_are_left_inactive(kernel):
    with closing(GpioOutputs({"valve": OutputPin(pin=22)})) as outputs:
        outputs.set("valve", active=True)
        assert kernel.values == {22: Value.ACTIVE}
    assert (kernel.values, kernel.released) == ({22: Value.INACTIVE}, True)


def test_the_header_needs_no_vision_library():
    code = "import sys, canvision_edge.devices.gpio; print({'cv2', 'onnxruntime'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
