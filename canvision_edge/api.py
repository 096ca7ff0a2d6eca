"""The Python API: the work of ``inspect``, ``train`` and ``evaluate``, without a command line."""

import importlib.util
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from numpy.typing import NDArray
from PIL.Image import Image as Picture
from pydantic import BaseModel, Field, ValidationError

from canvision_edge.core import Box, CanvisionError, ConfigError, Finding
from canvision_edge.core.progress import Progress, quietly
from canvision_edge.core.rules import DEFAULT_FALSE_REJECT_RATE, FalseRejectRate, ViewRules
from canvision_edge.learning.blas import one_blas_thread
from canvision_edge.vision import model as model_file
from canvision_edge.vision.decode import from_array, from_picture, read_image
from canvision_edge.vision.inspector import Inspector

if TYPE_CHECKING:
    from canvision_edge.learning.proof.judging import Choice
    from canvision_edge.learning.proof.report import Report

AnyPath = str | os.PathLike[str]

_Settings = TypeVar("_Settings", bound=BaseModel)
_TRAINING_PACKAGES = ("torch", "onnx", "safetensors", "huggingface_hub")


class Model:
    """A model for one view, from `load_model` or `train`. Threads may share it.

    Attributes:
        id: A short name, which the daemon and reports also give.
        kinds: The kinds of defect that it can name, besides ``anomaly``.
        training_report: What `train` measured, as headings with their lines. Empty once loaded.
    """

    def __init__(
        self,
        model: model_file.Model,
        rules: ViewRules,
        training_report: dict[str, list[str]] | None = None,
    ) -> None:
        self._model, self._rules, self._inspector = model, rules, Inspector(model, rules)
        self.id, self.kinds = model.id, model.kinds
        self.training_report = training_report or {}

    def __repr__(self) -> str:
        return f"<canvision_edge.Model {self.id}>"

    def inspect(
        self, image: NDArray[Any] | Picture | AnyPath, *, order: Literal["bgr", "rgb"] | None = None
    ) -> Finding:
        """Judge one photo. It is not changed.

        Args:
            image: A file, a Pillow image, or a uint8 or uint16 array. An array is (rows, columns)
                or has 1 to 4 channels last, of which alpha is ignored.
            order: Of a colour array's channels: "bgr" from OpenCV, "rgb" from most others.

        Raises:
            ImageError: It cannot be read as a photo. One that is read but cannot be judged, such
                as an empty belt, is a reject with its reason.
        """
        if isinstance(image, str | os.PathLike):
            pixels = read_image(Path(image))
        else:
            pixels = from_picture(image) if isinstance(image, Picture) else from_array(image, order)
        with one_blas_thread:
            return self._inspector.inspect(pixels)

    def with_rules(
        self,
        *,
        false_reject_rate: float | None = None,
        ignore: Sequence[Box] = (),
        zones: Sequence[Mapping[str, object]] = (),
        min_defect_px: float = 0,
    ) -> "Model":
        """The same model under other rules, as in a view's configuration. `save` omits them."""
        rules = _checked(
            ViewRules,
            false_reject_rate=false_reject_rate,
            ignore=ignore,
            zones=zones,
            min_defect_px=min_defect_px,
        )
        return Model(self._model, rules, self.training_report)

    def save(self, path: AnyPath) -> None:
        """Write the file that `load_model`, the commands and the daemon read."""
        with one_blas_thread:
            model_file.save_model(self._model, Path(path))


def load_model(path: AnyPath) -> Model:
    """Read a model, and check that it scores as it did in training.

    Raises:
        ModelError: It is missing, damaged, altered, or from a newer release.
    """
    with one_blas_thread:
        return Model(model_file.load_model(Path(path)), ViewRules())


class _Training(BaseModel):
    false_reject_rate: FalseRejectRate
    seed: int = Field(ge=0, lt=2**32)
    preset: model_file.Preset
    smallest_defect_px: float | None = Field(ge=1, allow_inf_nan=False)


def train(  # noqa: PLR0913
    data: AnyPath,
    *,
    good_only: bool = False,
    false_reject_rate: float = DEFAULT_FALSE_REJECT_RATE,
    seed: int = 0,
    weights: AnyPath | None = None,
    smallest_defect_px: float | None = None,
    whole_frame: bool = False,
    preset: model_file.Preset = "default",
    progress: Progress = quietly,
    warn: Callable[[str], object] = warnings.warn,
) -> Model:
    """Train a model for one view on a folder of photos. docs/training.md describes the options.

    `warn` is told of each file that is doubted or left out, before the training starts.

    Raises:
        CanvisionError: The ``train`` extra is missing, or the photos or options cannot be used.
    """
    if missing := [name for name in _TRAINING_PACKAGES if not importlib.util.find_spec(name)]:
        raise CanvisionError(
            f"Training needs {', '.join(missing)}, which the plain install leaves out. "
            'In the checkout, run: pip install ".[train]"'
        )
    from canvision_edge.datasets import read_dataset
    from canvision_edge.datasets.files import find_files
    from canvision_edge.devices.calibration import RECORD, captured_under

    numbers = _checked(
        _Training,
        false_reject_rate=false_reject_rate,
        seed=seed,
        preset=preset,
        smallest_defect_px=smallest_defect_px,
    )
    dataset, conditions = read_dataset(Path(data)), captured_under(find_files(Path(data)))
    for problem in (*dataset.warnings, *dataset.problems):
        warn(problem.message)
    dataset.check_not_all_for_testing()

    from canvision_edge.learning import training

    samples = dataset.for_training()
    options = training.Options(
        good_only=good_only,
        weights=None if weights is None else os.fspath(weights),
        locate=not whole_frame,
        **numbers.model_dump(exclude={"preset"}),
    )
    if numbers.preset == "paper":
        from canvision_edge.study.preset import train_preset

        model, report = train_preset(samples, options, progress)
    else:
        model, report = training.train(samples, options, progress)
    if conditions:
        model = replace(model, training=model.training | {RECORD: conditions.model_dump()})
    if unused := len(dataset.samples) - len(samples):
        report["Read"].append(f"Not used: {unused} photos that are unlabelled or kept for testing.")
    return Model(model, ViewRules(), report)


def evaluate(
    model: Model | AnyPath,
    data: AnyPath,
    *,
    split: "Choice | None" = None,
    unseen_only: bool = False,
    progress: Progress = quietly,
    **line: float,
) -> "Report":
    """Test a model on a folder of labelled photos. docs/evaluation.md describes the report.

    Args:
        model: With its rules, or its file.
        data: The folder.
        split: "train", "val", "test" or "all". By default test, or else val, or else all.
        unseen_only: Leave out the photos that the model was trained on.
        progress: Told of each photo.
        line: `cans_per_minute`, `shift_hours` and `defective_share`, for the figures per shift.

    Raises:
        CanvisionError: An option is wrong, or no photo can be scored.
    """
    from canvision_edge.learning.proof.line import Line
    from canvision_edge.learning.proof.report import try_model

    model = model if isinstance(model, Model) else load_model(model)
    return try_model(
        model._model,  # noqa: SLF001
        Path(data),
        model._rules,  # noqa: SLF001
        _checked(Line, **line),
        split=split,
        unseen_only=unseen_only,
        progress=progress,
    )


def _checked(settings: type[_Settings], **values: object) -> _Settings:
    try:
        return settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))
        problem = first["msg"]
        if first["type"] == "extra_forbidden" and len(first["loc"]) == 1:
            problem = f"No such keyword. There are {', '.join(settings.model_fields)}"
        raise ConfigError(f"Cannot use {name}={first['input']!r}: {problem}.") from None
