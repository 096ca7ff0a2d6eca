"""Loads a view's model, holds it to the calibration, and adds millimetres to what it finds."""

from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from canvision_edge.core import ModelError
from canvision_edge.core.rules import ViewRules
from canvision_edge.devices import Camera
from canvision_edge.devices.calibration import RECORD, Conditions, ViewCalibration
from canvision_edge.devices.live import LiveCamera
from canvision_edge.station.setup import View
from canvision_edge.vision.arrays import Image
from canvision_edge.vision.inspector import Examination, Inspector
from canvision_edge.vision.model import Model, load_model


@dataclass(frozen=True, slots=True)
class ModelScorer:
    """Judges with a model, and keeps what it saw for the history and the drift warnings."""

    inspector: Inspector
    rules: ViewRules
    mm_per_px: float = 0

    def inspect(self, image: Image) -> Examination:
        """The outcome. With a calibration, its defects have a size."""
        examination = self.inspector.examine(image)
        finding = examination.finding
        if not (self.mm_per_px and finding.defects):
            return examination
        defects = (
            replace(defect, size_mm=(self._mm(defect.box[2]), self._mm(defect.box[3])))
            for defect in finding.defects
        )
        return replace(examination, finding=replace(finding, defects=tuple(defects)))

    def _mm(self, length_px: int) -> float:
        return round(length_px * self.mm_per_px, 1)


def load_view(
    name: str,
    camera: Camera,
    model: Path | Model,
    rules: ViewRules | None = None,
    calibration: ViewCalibration | None = None,
) -> View:
    """A view with a scorer of its own.

    Raises:
        ModelError: The model cannot be loaded, or was trained on other pictures than these.
    """
    rules = rules or ViewRules()
    inspector = Inspector(model if isinstance(model, Model) else load_model(model), rules)
    scorer = ModelScorer(inspector, rules, calibration.mm_per_px if calibration else 0)
    stream = camera.stream if isinstance(camera, LiveCamera) else None
    if stream and (changes := _changes(inspector.model, name, calibration)):
        raise ModelError(
            f"The model {model.id if isinstance(model, Model) else model} was trained under "
            f"another calibration: {'; '.join(changes)}. "
            "Restore that calibration, or capture and train again."
        )
    return View(name, camera, scorer, inspector.model.id, inspector.limit_proven, stream)


def _changes(model: Model, view: str, calibration: ViewCalibration | None) -> list[str]:
    if RECORD not in model.training:
        return []
    if calibration is None:
        return ["there is none now"]
    try:
        trained = Conditions.model_validate(model.training[RECORD])
    except ValidationError:
        return ["this release cannot read its record"]
    return calibration.conditions(view).changes_from(trained)
