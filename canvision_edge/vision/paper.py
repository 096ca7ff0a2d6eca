"""What the paper's preset does differently at run time: its denoising and its GP."""

from dataclasses import dataclass

import cv2
import numpy as np

from canvision_edge.vision.arrays import Floats
from canvision_edge.vision.exact_gp import ExactGP, expected_sigmoid
from canvision_edge.vision.features import grey_planes
from canvision_edge.vision.head import Prediction

_TV_WEIGHT = 0.1  # in standard deviations of a good can
_TV_STEPS = 20
_DOUBT = 1e-12  # no probability comes nearer to 0 or 1, so evidence is positive and finite


def denoise(picture: Floats) -> Floats:
    """A standardised picture in grey, after Chambolle's total-variation denoising, float32.

    The number of steps is fixed, so that each view takes as long as the next.
    """
    from skimage.restoration import denoise_tv_chambolle

    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    smooth = denoise_tv_chambolle(grey, _TV_WEIGHT, eps=0, max_num_iter=_TV_STEPS)
    return np.asarray(smooth, np.float32)


def denoised_planes(picture: Floats) -> Floats:
    """The HOG and Haar planes that the preset's encoder reads."""
    return grey_planes(denoise(picture))


@dataclass(frozen=True, eq=False)
class ExactHead(ExactGP):
    """The exact GP as a model's head. It names no kinds.

    Attributes:
        usual_variance: (1,), the median predictive variance of sound patches.
    """

    usual_variance: Floats

    def predict(self, codes: Floats) -> Prediction:
        """Score one view's codes. The variance is a share of the prior's."""
        grid = codes.shape[:2]
        mean, variance = (a.reshape(grid) for a in self.latent(codes.reshape(-1, codes.shape[2])))
        novelty = np.sqrt(variance / self.usual_variance)
        return Prediction(mean, np.empty((*grid, 0)), variance / self.kernel[0], novelty)

    def evidence(self, prediction: Prediction) -> Floats:
        """-log(1 - p) for the expected sigmoid p. Unlike p, it has room above it for any limit."""
        chance = expected_sigmoid(prediction.mean, prediction.variance * self.kernel[0])
        return np.asarray(-np.log1p(-np.clip(chance, _DOUBT, 1 - _DOUBT)))
