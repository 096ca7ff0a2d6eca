"""The peers, as anomalib builds them. They are installed with the ``peers`` extra."""

import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from anomalib.models.image.padim.torch_model import PadimModel
from anomalib.models.image.patchcore.torch_model import PatchcoreModel

from canvision_edge.datasets import Label, Sample, read_dataset
from canvision_edge.learning.metrics import auroc
from canvision_edge.vision.arrays import Image
from canvision_edge.vision.decode import read_image

PADIM, PATCHCORE = "PaDiM", "PatchCore"
_PATCHCORE_PHOTOS = 100
_CORESET_SHARE = 0.01


def as_tensor(image: Image) -> torch.Tensor:
    """256×256 and normalised for ImageNet, as anomalib's default pre-processor does it."""
    rgb = cv2.resize(image, (256, 256), interpolation=cv2.INTER_AREA)[..., ::-1] / 255
    normalised = (rgb - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    return torch.from_numpy(normalised.astype(np.float32)).permute(2, 0, 1)[None].contiguous()


@torch.no_grad()
def fit_peer(peer: str, samples: Sequence[Sample]) -> Callable[[torch.Tensor], float]:
    """Fit to the good photos, and return what scores one tensor."""
    torch.manual_seed(0)
    good = [sample for sample in samples if sample.label is Label.GOOD]
    if peer == PADIM:
        model = PadimModel(backbone="resnet18", layers=["layer1", "layer2", "layer3"])
    else:
        model = PatchcoreModel(backbone="wide_resnet50_2", layers=["layer2", "layer3"])
        good = [
            good[i] for i in np.random.default_rng(0).permutation(len(good))[:_PATCHCORE_PHOTOS]
        ]
    model.train().feature_extractor.eval()
    for sample in good:
        model(as_tensor(read_image(sample.path)))
    if peer == PADIM:
        model.fit()
    else:
        model.subsample_embedding(_CORESET_SHARE)
    model.eval()
    return torch.no_grad()(lambda tensor: float(model(tensor).pred_score))


def peer_auroc(peer: str, folder: Path, work: Path) -> float:
    """A peer's AUROC on a set's ``test`` folder. It is kept in ``work``."""
    kept = work / f"{folder.name}-{peer}.json"
    if not kept.exists():
        start = time.perf_counter()
        score = fit_peer(peer, read_dataset(folder / "train").for_training())
        scores: dict[Label, list[float]] = {Label.GOOD: [], Label.DEFECTIVE: []}
        for sample in read_dataset(folder / "test").samples:
            scores[sample.label].append(score(as_tensor(read_image(sample.path))))
        result = {"auroc": auroc(*scores.values()), "seconds": time.perf_counter() - start}
        kept.write_text(json.dumps(result))
    return float(json.loads(kept.read_text())["auroc"])
