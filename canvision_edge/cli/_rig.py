"""Assemble a configuration's devices and views, for ``run`` and the commissioning commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from canvision_edge.core import CanvisionError, ConfigError
from canvision_edge.devices import Camera
from canvision_edge.station import View
from canvision_edge.station.config import RigConfig
from canvision_edge.station.rig import Hardware, Rig, read_calibration


def choose_hardware(config: RigConfig) -> Hardware:
    """The real devices, or the simulated rig's."""
    if config.is_simulated:
        from canvision_edge.simulation.rig import SimulatedRig

        return SimulatedRig(config)
    return Hardware(config)


class Assembly:
    """A file's rig, and a camera for every view. No device is open until ``rig.open``.

    Raises:
        ConfigError: The calibration, or a folder that the file names, cannot be used.
    """

    def __init__(
        self, path: Path, config: RigConfig, hardware: Hardware | None = None, *, keep_s: float = 0
    ) -> None:
        self._path = path
        self.calibration = read_calibration(config)
        self.rig = Rig(hardware or choose_hardware(config), self.calibration, keep_s=keep_s)
        self.cameras: dict[str, Camera] = {}
        for name, view in config.views.items():
            with self._blaming(f"views.{name}.camera"):
                if view.camera.type == "folder":
                    from canvision_edge.datasets.files import find_photos
                    from canvision_edge.devices.photos import PhotoCamera

                    self.cameras[name] = PhotoCamera(find_photos(view.camera.path))
                elif view.camera.type == "simulated":
                    from canvision_edge.simulation.line import Belt

                    self.cameras[name] = Belt(config.simulation).camera(view.camera.shows)
                else:
                    self.cameras[name] = self.rig.cameras[name]

    def load_views(self, config: RigConfig) -> list[View]:
        """These cameras, with the models and rules of a file that differs in nothing else."""
        from canvision_edge.station.scorers import load_view

        views = []
        for name, view in config.views.items():
            with self._blaming(f"views.{name}.model"):
                calibration = self.calibration.get(name)
                views.append(load_view(name, self.cameras[name], view.model, view, calibration))
        return views

    @contextmanager
    def _blaming(self, key: str) -> Iterator[None]:
        try:
            yield
        except CanvisionError as error:
            raise ConfigError(f"{self._path}: {key}: {error}") from error
