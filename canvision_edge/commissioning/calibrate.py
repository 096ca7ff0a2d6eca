"""The steps of ``calibrate``: a card, a standing can, the empty belt, and running cans."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import cv2
import numpy as np

from canvision_edge.commissioning import exposure, timing
from canvision_edge.commissioning.bench import Bench
from canvision_edge.commissioning.quality import judge_light, judge_motion
from canvision_edge.commissioning.rows import Row
from canvision_edge.core import CanvisionError, ConfigError
from canvision_edge.devices.calibration import Calibration, ViewCalibration
from canvision_edge.devices.config import LibcameraConfig, LineConfig
from canvision_edge.devices.sensor import Frame
from canvision_edge.station.rig import Hardware
from canvision_edge.vision.arrays import Image
from canvision_edge.vision.flat import card_levels, crop, flat_field
from canvision_edge.vision.look import Look
from canvision_edge.vision.silhouette import find_can, thumbnail

SCENES = {
    "card": "Stop the belt. Hold a plain, matt, white or grey card where the can will be, so that "
    "it fills every view.",
    "can": "With the belt stopped, stand a good can in the middle of every view, with its weld or "
    "artwork facing the same way each time that you calibrate.",
    "empty": "Take the can away, so that every view shows the empty belt.",
    "running": f"Start the belt at its usual speed, and send {timing.CANS + 1} cans past, one at a "
    "time.",
}

_OFF_BEAT = 0.93  # at 50 or 60 fps, mains flicker would be the same in every frame
_STILL_FRAMES = 16
_BELT_PX, _CAN_PX = 160, 480
_ROUGHEST_CARD = 0.12
_DARKEST_CARD = 40


class Operator(Protocol):
    """Whoever is at the line."""

    def arrange(self, scene: str) -> None:
        """Return when the scene, a key of ``SCENES``, is before the cameras."""

    def focus(self, camera: str, figure: Callable[[], float]) -> None:
        """Return when the camera's manual lens is focused. ``figure`` rises with sharpness."""


@dataclass(frozen=True, slots=True)
class Section:
    """One view's part of a report: captioned pictures and rows."""

    view: str
    pictures: dict[str, Image]
    rows: list[Row]


@contextmanager
def open_benches(hardware: Hardware) -> Iterator[list[Bench]]:
    """Every live camera, open.

    Raises:
        CanvisionError: There is none, or one is missing or busy.
    """
    live = hardware.config.live
    if not live:
        raise ConfigError(
            'No view has a camera to calibrate. Give one a camera of type "pi", "usb", "video" '
            'or "simulated_pi".'
        )
    with ExitStack() as stack:
        benches = []
        for device, camera in {camera.device: camera for camera in live.values()}.items():
            slowed = {"fps": camera.fps * _OFF_BEAT} if isinstance(camera, LibcameraConfig) else {}
            sensor = hardware.open_sensor(camera.model_copy(update=slowed))
            stack.enter_context(closing(sensor))
            benches.append(Bench(sensor, {n: v for n, v in live.items() if v.device == device}))
        yield benches


def calibrate(
    hardware: Hardware, operator: Operator, *, card: bool = True
) -> tuple[Calibration, list[Section]]:
    """Calibrate every live view. Without a ``card``, the can is taken for grey.

    Raises:
        CanvisionError: A camera fails, or a scene is not what was asked for.
    """
    config = hardware.config
    views: dict[str, ViewCalibration] = {}
    rows: dict[str, list[Row]] = {}
    fps: dict[str, float] = {}
    with open_benches(hardware) as benches:
        if not (line := config.line):
            raise ConfigError(
                "Calibrating needs a [line] table with belt_speed_mm_s and can_diameter_mm. "
                "Add it to the configuration."
            )
        if card:
            operator.arrange("card")
            _each(benches, partial(_measure_card, line=line))
        operator.arrange("can")
        expose = partial(exposure.expose, line=line, level=exposure.HIGHLIGHT_LEVEL)
        _each(benches, partial(expose, balance=not card))
        _each(benches, exposure.autofocus)
        for bench in benches:
            if not (bench.limits and bench.limits.lens_dioptres):
                operator.focus(bench.camera.device, partial(exposure.focus_figure, bench))
        _each(benches, partial(expose, balance=False))  # sharp highlights are brighter
        stills = [(bench.average(), bench.frames(_STILL_FRAMES)) for bench in benches]
        operator.arrange("empty")
        for bench, (can, frames) in zip(benches, stills, strict=True):
            belt, pictures = bench.average(), [bench.pictures(frame.image) for frame in frames]
            slowed = _OFF_BEAT if isinstance(bench.camera, LibcameraConfig) else 1
            for name in bench.views:
                views[name] = view = _measure_view(bench, name, can, belt, frames[0], line)
                rows[name] = judge_light(view, [crop(p[name], view.can_box) for p in pictures])
                fps[name] = 1e9 / frames[0].period_ns / slowed

    delays: dict[str, float] = {}
    places: dict[str, timing.Point] = {}
    if config.eye or config.trigger.type == "picture":
        operator.arrange("running")
        delays, places = timing.time_cans(hardware, views)
    sections = []
    for name, camera in config.live.items():
        view = views[name].model_copy(update={"delay_ms": delays.get(name, 0)})
        if name in places or not camera.after_ms:  # otherwise the can may be anywhere in the area
            travel_mm = line.belt_speed_mm_s / fps[name] * (2 if name in places else 1)
            middle = places.get(name) or timing.centre(view.can_box)
            view = timing.region_round(view, middle, camera.axis, travel_mm)
        views[name] = view
        motion = judge_motion(view, camera, line, fps[name])
        sections.append(Section(name, _illustrate(view), rows[name] + motion))
    return Calibration(views=views), sections


def _each(benches: Sequence[Bench], step: Callable[[Bench], None]) -> None:
    with ThreadPoolExecutor(len(benches)) as pool:
        list(pool.map(step, benches))


def _measure_card(bench: Bench, line: LineConfig) -> None:
    exposure.expose(bench, line, exposure.CARD_LEVEL, balance=True)
    for name, picture in bench.pictures(bench.average()).items():
        levels = card_levels(picture)
        if levels.mean() < _DARKEST_CARD:
            raise CanvisionError(
                f"The view {name} is too dark at any setting. Take off the lens cap, open the "
                "aperture, and switch on or add lamps."
            )
        roughness = np.abs(levels - cv2.GaussianBlur(levels, (0, 0), 2)) / np.maximum(levels, 1)
        if np.percentile(roughness, 98) > _ROUGHEST_CARD or exposure.highlight(picture) >= 250:
            raise CanvisionError(
                f"The view {name} does not show a plain card without glare. Fill it with one and "
                "dim any lamp that burns it out, or give --no-card."
            )
        bench.set_flat(name, flat_field(levels))


def _measure_view(
    bench: Bench, name: str, can: Image, belt: Image, frame: Frame, line: LineConfig
) -> ViewCalibration:
    camera = bench.views[name]
    belt = crop(belt, camera.box)
    box = find_can(crop(can, camera.box), belt)
    if not box or box[2 + camera.axis] == camera.box[2 + camera.axis]:
        raise CanvisionError(
            f"No can stands out from the empty belt in the view {name}. Show the whole can, then "
            "the belt alone, in the same light. A dark, matt background helps."
        )
    picture = bench.pictures(can)[name]
    return ViewCalibration(
        device=camera.device,
        area=camera.box,
        mode=frame.mode,
        controls=bench.controls,
        flat=bench.flats.get(name),
        belt=thumbnail(belt, _BELT_PX),
        can=thumbnail(picture, _CAN_PX),
        can_box=box,
        look=Look.of(crop(picture, box)),
        region=(0, 0, *camera.box[2:]),
        mm_per_px=line.can_diameter_mm / box[2 + camera.axis],
        delay_ms=0,
    )


def _illustrate(view: ViewCalibration) -> dict[str, Image]:
    can, scale = view.can.copy(), view.can.shape[1] / view.area[2]
    can[can.max(2) >= exposure.CLIPPED_LEVEL] = (0, 0, 255)
    for box, colour in ((view.can_box, (255, 160, 0)), (view.region, (0, 220, 0))):
        cv2.rectangle(can, [round(side * scale) for side in box], colour, 2)
    pictures = {"The can in blue, its region in green, and glare in red": can}
    if view.flat is not None:
        light = (230 * 128 / (128 + view.flat.astype(np.float32))).astype(np.uint8)
        pictures["The light before correction"] = np.asarray(cv2.resize(light, can.shape[1::-1]))
    return pictures
