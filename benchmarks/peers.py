"""The peers: two of anomalib's, and a fine-tuned ResNet-18. They need the ``peers`` extra."""

import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import timm
import torch
from anomalib.models.image.padim.torch_model import PadimModel
from anomalib.models.image.patchcore.torch_model import PatchcoreModel

from canvision_edge.datasets import Label, Sample, read_dataset
from canvision_edge.learning.crops import UNSURE, CropSampler
from canvision_edge.learning.metrics import auroc
from canvision_edge.learning.reading import read_material
from canvision_edge.learning.recipe import Recipe
from canvision_edge.vision.arrays import Image
from canvision_edge.vision.decode import read_image
from canvision_edge.vision.preprocess import preprocess

PADIM, PATCHCORE, RESNET = "PaDiM", "PatchCore", "ResNet-18"
_RESNET_STEPS = 300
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


def resnet() -> torch.nn.Module:
    """ResNet-18 down to stride 16, and a logit for each patch."""
    body = list(timm.create_model("resnet18.a1_in1k", pretrained=True).children())[:7]
    network = torch.nn.Sequential(*body, torch.nn.Conv2d(256, 1, 1))
    return network.to(memory_format=torch.channels_last)


def fit_resnet(samples: Sequence[Sample]) -> Callable[[Image], float]:
    """Fine-tune on the marks, with the product's own framing and crops. Returns a scorer."""
    torch.manual_seed(0)
    material = read_material(samples, None, locate=True, on_photo=lambda: None)
    framing, network = material.framing, resnet()
    sampler = CropSampler(material.photos, framing, Recipe(), np.random.default_rng(0))
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, _RESNET_STEPS, pct_start=0.15)

    def logits(pictures: Sequence[np.ndarray]) -> torch.Tensor:
        return network(torch.from_numpy(np.stack(pictures)).flip(3).permute(0, 3, 1, 2))[:, 0]

    for _ in range(_RESNET_STEPS):
        batch = sampler.batch()
        labels = torch.from_numpy(np.stack([example.labels for example in batch]))
        found, sure = logits([example.picture for example in batch]), labels != UNSURE
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            found[sure], (labels[sure] > 0).float(), pos_weight=torch.tensor(4.0)
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    network.eval()
    return torch.no_grad()(
        lambda image: logits([preprocess(image, framing).picture])[0].numpy()[framing.cells].max()
    )


def peer_auroc(peer: str, folder: Path, work: Path) -> float:
    """A peer's AUROC on a set's ``test`` folder. It is kept in ``work``."""
    kept = work / f"{folder.name}-{peer}.json"
    if not kept.exists():
        start = time.perf_counter()
        train = read_dataset(folder / "train").for_training()
        score = fit_resnet(train) if peer == RESNET else fit_peer(peer, train)
        scores: dict[Label, list[float]] = {Label.GOOD: [], Label.DEFECTIVE: []}
        for sample in read_dataset(folder / "test").samples:
            image = read_image(sample.path)
            scores[sample.label].append(score(image if peer == RESNET else as_tensor(image)))
        result = {"auroc": auroc(*scores.values()), "seconds": time.perf_counter() - start}
        kept.write_text(json.dumps(result))
    return float(json.loads(kept.read_text())["auroc"])
