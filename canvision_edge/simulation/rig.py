"""A moving belt with a photo-eye and Raspberry Pi cameras, for rehearsing commissioning."""

import time
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial

import numpy as np

from canvision_edge.devices.config import PhotoEyeConfig, SimulatedEyeConfig
from canvision_edge.devices.gpio import Edge, Inputs
from canvision_edge.devices.photo_eye import EYE
from canvision_edge.devices.picamera import Library
from canvision_edge.simulation._fields import Plane
from canvision_edge.simulation.cans import VIEWS, Can, render
from canvision_edge.simulation.line import Belt
from canvision_edge.simulation.optics import expose
from canvision_edge.simulation.picamera import Metadata, Module, library
from canvision_edge.station.config import RigConfig
from canvision_edge.station.rig import Hardware
from canvision_edge.vision.arrays import Image, Size

EYE_TO_CAMERAS_MM = 150
"""From where a can trips the photo-eye to the middle of every view."""

_LEAD_IN_S = 0.7  # lets the cameras start
_USUAL_SPEED_MM_S = 300
_CARD_LEVEL = 200
_UNEVEN, _GOLDEN = 0.1, 0.618034
_DRAWS = 29  # this seed's jitter leaves the can near the middle of the frame


class _Window:
    """One view of the belt. Cans are rendered beforehand, as their difference from it."""

    def __init__(self, view: str, size: Size, cans: list[Can]) -> None:
        belt, *shots = (
            render(can, view, np.random.default_rng(_DRAWS), size=size) for can in (None, *cans)
        )
        self.belt: Plane = belt.image.astype(np.float32)
        self._px_per_mm = belt.px_per_mm
        self._cans = [shot.image.astype(np.int16) - belt.image for shot in shots]

    def show(self, offsets_mm: list[tuple[int, float]]) -> Plane:
        """The scene with each numbered can this far past the middle."""
        scene, width = self.belt.copy(), self.belt.shape[1]
        for number, offset_mm in offsets_mm:
            if abs(shift := round(offset_mm * self._px_per_mm)) < width:
                left, right = max(shift, 0), min(width + shift, width)
                scene[:, left:right] += self._cans[number][:, left - shift : right - shift]
        return np.maximum(scene, 0, out=scene)


class SimulatedRig(Hardware):
    """Its belt starts when its cameras or its photo-eye are first opened."""

    def __init__(self, config: RigConfig) -> None:
        super().__init__(config)
        belt = Belt(config.simulation)
        self._count = config.simulation.cans
        cans = [*map(belt.can, range(self._count)), Can(printed=config.simulation.printed)]
        self._speed_mm_s = (config.line and config.line.belt_speed_mm_s) or _USUAL_SPEED_MM_S
        self._windows = {
            name: [
                _Window(view, (camera.size[0] // len(views), camera.size[1]), cans)
                for view in views
            ]
            for name, views in (("side", ["side"]), ("top", ["top"]), ("mirror", VIEWS))
            for camera in {c.device: c for c in config.live.values()}.values()
            if camera.device == f"camera {name}"
        }
        self._scene = "running"
        self._start_ns: int | None = None

    @cached_property
    def library(self) -> Library:
        """The simulated picamera2. The camera for the top has a manual lens, already in focus."""
        self._start()
        return library(
            *(
                Module(f"/simulated/{name}", partial(self._expose, name), name != "top")
                for name in self._windows
            )
        )

    def open_eye(self, eye: PhotoEyeConfig | SimulatedEyeConfig) -> AbstractContextManager[Inputs]:  # noqa: ARG002
        """The simulated photo-eye."""
        self._start()
        return nullcontext(_Eye(self))

    def arrange(self, scene: str) -> bool:
        """Show a "card", a "can", the "empty" belt, or cans "running" from the first again."""
        self._scene, self._start_ns = scene, None
        self._start()
        return True

    def tripped_ns(self, number: int) -> int:
        """When the can that comes after ``number`` others trips the photo-eye."""
        return self._start() + round(1e9 * self._behind_mm(number) / self._speed_mm_s)

    def _behind_mm(self, number: int) -> float:
        """Spaced a little unevenly, or every can might meet its frame at the same place."""
        return self.config.simulation.pitch_mm * (number + _UNEVEN * (number * _GOLDEN % 1))

    def _start(self) -> int:
        if self._start_ns is None:
            self._start_ns = time.monotonic_ns() + round(1e9 * _LEAD_IN_S)
        return self._start_ns

    def _expose(self, camera: str, _size: Size, metadata: Metadata, at_ns: int) -> Image:
        scene = np.hstack([self._show(window, at_ns) for window in self._windows[camera]])
        return expose(scene, metadata, at_ns, self.config.simulation)

    def _show(self, window: _Window, at_ns: int) -> Plane:
        if self._scene == "card":
            return np.full_like(window.belt, _CARD_LEVEL)
        if self._scene != "running":
            return window.show([(self._count, 0)] if self._scene == "can" else [])
        first_mm = (at_ns - self._start()) / 1e9 * self._speed_mm_s - EYE_TO_CAMERAS_MM
        passed = int(first_mm // self.config.simulation.pitch_mm)
        near = range(max(passed - 1, 0), passed + 2)
        return window.show([(n % self._count, first_mm - self._behind_mm(n)) for n in near])


class _Eye:
    """Reports only that each can has come, which is all that a trigger reads."""

    def __init__(self, rig: SimulatedRig) -> None:
        self._rig = rig
        self._seen = 0

    def read(self, timeout_s: float) -> list[Edge]:
        at_ns = self._rig.tripped_ns(self._seen)
        early_s = (at_ns - time.monotonic_ns()) / 1e9
        time.sleep(max(min(early_s, timeout_s), 0))
        if early_s > timeout_s:
            return []
        self._seen += 1
        return [Edge(EYE, active=True, at_ns=at_ns)]

    def is_active(self, name: str) -> bool:  # noqa: ARG002
        return False

    def lost_edges(self, name: str) -> int:  # noqa: ARG002
        return 0
