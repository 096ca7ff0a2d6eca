"""The model file: a ZIP archive of JSON, ONNX and NumPy arrays. Loading one runs no code."""

import hashlib
import io
import json
import zipfile
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt

from canvision_edge.core import ModelError
from canvision_edge.core.archives import open_archive
from canvision_edge.core.files import write_atomically
from canvision_edge.vision.arrays import Floats, Image
from canvision_edge.vision.encoder import Encoder
from canvision_edge.vision.guard import Guard
from canvision_edge.vision.head import Head
from canvision_edge.vision.limit import GoodScores
from canvision_edge.vision.locate import Locator
from canvision_edge.vision.paper import ExactHead
from canvision_edge.vision.patches import Patches
from canvision_edge.vision.preprocess import Framing, preprocess
from canvision_edge.vision.scorer import Reading, read_picture

FORMAT_VERSION = 1
MOST_BYTES = 64 * 2**20

Preset = Literal["default", "paper"]

_FORMAT = "canvision-edge model"
_MANIFEST, _ENCODER, _ARRAYS, _CHECKSUMS = (
    "manifest.json",
    "encoder.onnx",
    "arrays.npz",
    "SHA256SUMS",
)
_REFERENCE_TOLERANCE = 0.03  # processors and library versions round differently


@dataclass(frozen=True, eq=False)
class Model:
    """All that is needed to judge one view.

    Attributes:
        framing: What is scored, and at what size.
        onnx: The encoder.
        head: The GP.
        mean_weight: How much the GP's mean counts beside its variance.
        kinds: The names of the GP's kinds.
        guard: When a view cannot be judged.
        good_scores: From which the limit follows.
        reference: A good can at the canvas's size, scored at every load as a check.
        training: How the model was made, for people to read.
        photos: The ``fingerprint`` of each photo that it learnt from.
        anchors: Some patches that the GP was fitted to. Without them it cannot be corrected.
    """

    framing: Framing
    onnx: bytes
    head: Head | ExactHead
    mean_weight: float
    kinds: tuple[str, ...]
    guard: Guard
    good_scores: GoodScores
    reference: Image
    training: dict[str, Any]
    photos: frozenset[int] = frozenset()
    anchors: Patches | None = None

    @property
    def preset(self) -> Preset:
        """Which configuration of the pipeline this is."""
        return "paper" if isinstance(self.head, ExactHead) else "default"

    @cached_property
    def id(self) -> str:
        """A short name that changes with any part of the model that bears on a verdict."""
        digest = hashlib.sha256(self.onnx + self.good_scores.model_dump_json().encode())
        for array in _arrays(self).values():
            digest.update(array.tobytes())
        return digest.hexdigest()[:12]

    @cached_property
    def encoder(self) -> Encoder:
        """The encoder, ready to run. Threads may share it."""
        return Encoder(self.onnx)

    def read(self, picture: Floats) -> Reading:
        """Score a standardised picture."""
        return read_picture(picture, self.encoder, self.head, self.mean_weight)

    def reference_evidence(self) -> float:
        """The mean evidence over the reference photo, computed now."""
        return float(self.read(preprocess(self.reference, self.framing).picture).evidence.mean())


class _Manifest(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format: str = _FORMAT
    version: int = FORMAT_VERSION
    preset: Preset = "default"
    frame: tuple[PositiveInt, PositiveInt]
    canvas: tuple[PositiveInt, PositiveInt]
    home: tuple[int, int]
    contrast: PositiveFloat
    edge_map: tuple[PositiveInt, PositiveInt] | None
    mean_weight: float
    kinds: tuple[str, ...]
    good_scores: GoodScores
    reference_evidence: float
    training: dict[str, Any]


def save_model(model: Model, path: Path) -> None:
    """Write a model. If that fails at any point, what was at ``path`` is still there."""
    framing = model.framing
    manifest = _Manifest(
        preset=model.preset,
        frame=framing.frame,
        canvas=framing.canvas,
        home=framing.home,
        contrast=framing.contrast,
        edge_map=framing.locator.size if framing.locator else None,
        mean_weight=model.mean_weight,
        kinds=model.kinds,
        good_scores=model.good_scores,
        reference_evidence=model.reference_evidence(),
        training=model.training,
    )
    arrays = io.BytesIO()
    np.savez(arrays, **_arrays(model))
    members = {
        _MANIFEST: manifest.model_dump_json(indent=1).encode(),
        _ENCODER: model.onnx,
        _ARRAYS: arrays.getvalue(),
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in {**members, _CHECKSUMS: _checksums(members)}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    write_atomically(path, packed.getvalue())


def load_model(path: Path) -> Model:
    """Read a model, and check that it gives the score it gave when it was trained.

    Raises:
        ModelError: It is missing, damaged, altered, or from a newer release.
    """
    members = _read_members(path)
    try:
        manifest = _Manifest.model_validate_json(members[_MANIFEST])
        with np.load(io.BytesIO(members[_ARRAYS]), allow_pickle=False) as arrays:
            model = _assemble(manifest, members[_ENCODER], dict(arrays))
        evidence = model.reference_evidence()
    except Exception as error:  # ONNX Runtime's errors have no narrower base in common
        raise _damaged(path, f"its contents cannot be used ({type(error).__name__})") from error
    if not abs(evidence / manifest.reference_evidence - 1) <= _REFERENCE_TOLERANCE:
        raise ModelError(
            f"The model {path} gives its reference photo {evidence:.3f} here, but gave "
            f"{manifest.reference_evidence:.3f} in training. Install canvision-edge and its "
            "libraries again, or train the model again."
        )
    return model


def _read_members(path: Path) -> dict[str, bytes]:
    try:
        with open_archive(path, _damaged(path, "it is cut off, corrupt or not a model")) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise _damaged(path, f"it unpacks to more than {MOST_BYTES >> 20} MB")
            version = json.loads(archive.read(_MANIFEST))["version"]
            if version > FORMAT_VERSION:
                raise ModelError(
                    f"The model {path} has format {version}, which is newer than this release's "
                    f"{FORMAT_VERSION}. Upgrade canvision-edge."
                )
            members = {name: archive.read(name) for name in (_MANIFEST, _ENCODER, _ARRAYS)}
            stated = archive.read(_CHECKSUMS)
    except OSError as error:
        raise ModelError(
            f"Cannot read the model {path}: {error.strerror}. "
            "Name a file made by `canvision-edge train`."
        ) from error
    if stated != _checksums(members):
        raise _damaged(path, "it was altered after training, as its checksums show")
    return members


def _damaged(path: Path, cause: str) -> ModelError:
    return ModelError(f"The model {path} is refused: {cause}. Copy it again, or train it again.")


def _checksums(members: dict[str, bytes]) -> bytes:
    """In the form that ``sha256sum --check`` reads."""
    lines = (
        f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in members.items()
    )
    return "".join(lines).encode()


def _arrays(model: Model) -> dict[str, Any]:
    arrays: dict[str, Any] = {"outline": model.framing.outline, "reference": model.reference}
    arrays["photos"] = np.array(sorted(model.photos), np.int64)
    for prefix, part in ("head", model.head), ("guard", model.guard), ("anchors", model.anchors):
        for field in fields(part) if part is not None else ():
            arrays[f"{prefix}.{field.name}"] = getattr(part, field.name)
    if locator := model.framing.locator:
        return {**arrays, "template": locator.template}
    return arrays


def _assemble(manifest: _Manifest, onnx: bytes, arrays: dict[str, Any]) -> Model:
    locator = Locator(manifest.edge_map, arrays["template"]) if manifest.edge_map else None
    head = ExactHead if manifest.preset == "paper" else Head
    return Model(
        Framing(
            manifest.frame,
            manifest.canvas,
            manifest.home,
            arrays["outline"],
            manifest.contrast,
            locator,
        ),
        onnx,
        head(*(arrays[f"head.{field.name}"] for field in fields(head))),
        manifest.mean_weight,
        manifest.kinds,
        Guard(*(arrays[f"guard.{field.name}"] for field in fields(Guard))),
        manifest.good_scores,
        arrays["reference"],
        manifest.training,
        frozenset(arrays["photos"].tolist()),
        Patches(*(arrays[f"anchors.{field.name}"] for field in fields(Patches)))
        if "anchors.codes" in arrays
        else None,
    )
