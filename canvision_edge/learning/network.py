"""The sparse autoencoder, and its export to ONNX."""

import io
import threading
import warnings
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from canvision_edge.learning.crops import Example
from canvision_edge.learning.stems import Stem
from canvision_edge.vision.arrays import STRIDE_PX, Size
from canvision_edge.vision.features import BLOCK_PX, PLANES
from canvision_edge.vision.head import SPARSE_UNITS

_PATCH_UNITS = 32
_SPARE = -PLANES % 8  # ONNX Runtime's fast convolutions take channels in eights
_COLOUR_PX = 4
_TARGETS = 4 * PLANES + 3 * (STRIDE_PX // _COLOUR_PX) ** 2

_EXPORTING = threading.Lock()  # PyTorch's exporter keeps its state in globals


class EncoderNetwork(nn.Module):
    """One code for each 32×32 patch. Inputs and output have channels last.

    A code starts with sparse units, which labels shape. The rest is the patch's own HOG, Haar and
    stem features, so that learning known defects cannot hide other changes from the GP's variance.
    """

    def __init__(self, stem: Stem) -> None:
        super().__init__()
        fine, coarse = stem.units
        self.stem = stem
        self.norm = nn.BatchNorm2d(PLANES + _SPARE + fine)
        self.patch = _layer(PLANES + _SPARE + fine, _PATCH_UNITS, 4, 2)
        self.sparse = _layer(_PATCH_UNITS + coarse, SPARSE_UNITS, 1, 1)

    def forward(self, picture: Tensor, planes: Tensor) -> Tensor:
        """(photos, rows/16, columns/16, units) from pictures and their feature planes."""
        fine, coarse = self.stem(picture.permute(0, 3, 1, 2))
        blocks = torch.cat([planes.permute(0, 3, 1, 2), fine], 1)
        padded = functional.pad(blocks, (0, 0, 0, 0, _SPARE, 0))
        sparse = self.sparse(torch.cat([self.patch(self.norm(padded)), coarse], 1))
        return torch.cat([sparse, coarse, functional.avg_pool2d(blocks, 2)], 1).permute(0, 2, 3, 1)


def _layer(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Autoencoder(nn.Module):
    """The encoder with the two parts that only training needs. Both read the sparse units.

    Attributes:
        decoder: Gives a cell's ``reconstruction_target``.
        labeller: Gives the logits of "defect" and of each kind. It shapes the code and is then
            thrown away: scores come from the GP.
    """

    def __init__(self, stem: Stem, kinds: int) -> None:
        super().__init__()
        self.encoder = EncoderNetwork(stem)
        self.decoder = nn.Linear(SPARSE_UNITS, _TARGETS)
        self.labeller = nn.Linear(SPARSE_UNITS, 1 + kinds)
        nn.init.constant_(self.labeller.bias[:1], -2)

    def forward(self, picture: Tensor, planes: Tensor) -> Tensor:
        """The sparse units."""
        sparse: Tensor = self.encoder(picture, planes)[..., :SPARSE_UNITS]
        return sparse


def stacked(examples: Sequence[Example], *fields: str) -> list[Tensor]:
    """For each of some fields, the examples' values as one tensor."""
    return [torch.from_numpy(np.stack([getattr(e, field) for e in examples])) for field in fields]


def reconstruction_target(picture: Tensor, planes: Tensor) -> Tensor:
    """Each cell's HOG and Haar planes and a 4×4 colour thumbnail, standardised over the batch."""
    colour = functional.avg_pool2d(picture.permute(0, 3, 1, 2), _COLOUR_PX)
    parts = [
        functional.pixel_unshuffle(planes.permute(0, 3, 1, 2), STRIDE_PX // BLOCK_PX),
        functional.pixel_unshuffle(colour, STRIDE_PX // _COLOUR_PX),
    ]
    target = torch.cat(parts, 1).permute(0, 2, 3, 1)
    return (target - target.mean((0, 1, 2))) / (target.std((0, 1, 2)) + 1e-3)


def export_encoder(encoder: EncoderNetwork, size: Size) -> bytes:
    """The encoder as an ONNX file for one picture of the working size."""
    width, height = size
    inputs = (
        torch.zeros(1, height, width, 3),
        torch.zeros(1, height // BLOCK_PX, width // BLOCK_PX, PLANES),
    )
    file = io.BytesIO()
    # The tracing exporter is deprecated, but takes a tenth of a second where its successor takes
    # several. pyproject.toml holds PyTorch to releases that have it.
    with _EXPORTING, warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            encoder.eval(),
            inputs,
            file,  # type: ignore[arg-type]
            input_names=["picture", "planes"],
            output_names=["codes"],
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()
