"""The order of ``doctor``'s checks. One that fails skips only those that depend on it."""

from collections.abc import Iterator
from pathlib import Path

from canvision_edge.commissioning import board
from canvision_edge.commissioning.rows import Row, judged
from canvision_edge.core import CanvisionError
from canvision_edge.service.settings import load_settings
from canvision_edge.station.config import RigConfig

_HIDDEN_FROM_THE_SERVICE = ("/home", "/root", "/tmp")  # noqa: S108


def examine(path: Path, *, installed: bool) -> Iterator[Row]:
    """Check this computer and the station that ``path`` describes."""
    config = None
    try:
        config = load_settings(path, RigConfig)
        yield Row("Configuration", str(path))
    except CanvisionError as error:
        yield Row("Configuration", "cannot be used", str(error))
    has_pi = bool(config and any(view.camera.type == "pi" for view in config.views.values()))
    has_eye = bool(config and config.trigger.type == "photo_eye")
    sound = True
    for name in (*board.PACKAGES, *["picamera2"] * has_pi, *["gpiod"] * has_eye):
        yield (row := board.check_package(name))
        sound &= not row.fix
    if config:
        yield from _permissions(config, installed=installed)
        if has_pi:
            yield board.check_camera_access()
            yield from board.check_trigger_mode(wanted=config.is_pulsed)
        if sound:
            yield from _station(path, config)
        else:
            yield Row("Devices and models", "not checked until the packages work", skipped=True)
    yield from board.check_board(config.calibration.parent if config else Path.cwd())


def _permissions(config: RigConfig, *, installed: bool) -> Iterator[Row]:
    if config.live:
        yield board.check_folder(config.calibration.parent)
    if installed:
        files = (config.calibration, *(view.model for view in config.views.values()))
        hidden = [
            f for f in files if any(map(f.resolve().is_relative_to, _HIDDEN_FROM_THE_SERVICE))
        ]
        yield judged(
            "Service's files",
            f"it cannot see {hidden[0]}" if hidden else "in folders that it can see",
            "Move the file to /var/lib/canvision-edge.",
            bad=bool(hidden),
        )


def _station(path: Path, config: RigConfig) -> Iterator[Row]:
    from canvision_edge.cli._rig import Assembly, choose_hardware
    from canvision_edge.commissioning import capacity, equipment
    from canvision_edge.vision.model import load_model
    from canvision_edge.vision.resize import resize
    from canvision_edge.vision.threads import use_one_thread

    use_one_thread()
    hardware, assembly = choose_hardware(config), None
    try:
        assembly = Assembly(path, config, hardware)
        yield Row("Calibration", str(config.calibration) if assembly.calibration else "not needed")
    except CanvisionError as error:
        yield Row("Calibration and photos", "cannot be used", str(error))
    fps: dict[str, float] = {}
    yield from equipment.list_cameras(hardware)
    yield from equipment.check_cameras(hardware, assembly.calibration if assembly else {}, fps)
    yield from equipment.check_eye(hardware)
    if not assembly:
        return
    try:
        views = assembly.load_views(config)
    except CanvisionError as error:
        yield Row("Models", "cannot be used", str(error))
        return
    models = {name: load_model(view.model) for name, view in config.views.items()}
    pictures = {
        name: resize(model.reference, model.framing.frame) for name, model in models.items()
    }
    scoring_ms = capacity.time_views(views, pictures)
    for view in views:
        yield Row(
            f"Model for {view.name}", f"{view.model_id}, {scoring_ms[view.name]:.1f} ms a can"
        )
    yield from capacity.judge_capacity(config, scoring_ms, fps, assembly.rig.after_ms)
