"""The paper's two stacked sparse autoencoders, trained layer by layer and then with labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from canvision_edge.vision.arrays import Flags, Floats

UNITS = (50, 60)
SPARSITY = 1e-4
"""The weight in every loss of a code's sum."""

LAYER_STEPS = 25

_DECODER_GAIN = 4.0  # a sigmoid has a slope of a quarter

Loss = Callable[[Sequence[Floats]], tuple[float, list[Floats]]]
"""From parameters to a loss and its gradient by each."""


class Layer(NamedTuple):
    """Sigmoid units: ``weights`` is (inputs, units) and ``bias`` is (units,), both float32."""

    weights: Floats
    bias: Floats

    def __call__(self, rows: Floats) -> Floats:
        """The units' values, from 0 to 1."""
        return _sigmoid(rows @ self.weights + self.bias)

    def unscaled(self, centre: Floats, spread: Floats | float) -> "Layer":
        """The layer that gives for ``rows`` what this gives for ``(rows - centre) / spread``."""
        weights = np.asarray((self.weights.T / spread).T, np.float32)
        return Layer(weights, np.asarray(self.bias - centre @ weights, np.float32))


@dataclass(frozen=True, eq=False)
class Stack:
    """The two encoders, one after the other."""

    first: Layer
    second: Layer

    def __call__(self, rows: Floats) -> Floats:
        """A code for each row."""
        return self.second(self.first(rows))


def spread_of(rows: Floats) -> Floats:
    """Each feature's standard deviation, kept from zero so that noise is not blown up."""
    spread = rows.std(0)
    return np.asarray(spread + 0.1 * spread.mean() + 1e-6)


def fit_stack(rows: Floats, defective: Flags, label_steps: int, rng: np.random.Generator) -> Stack:
    """Train each layer to rebuild its input, then both to tell the classes apart, by L-BFGS.

    Weights start from a standard normal. Each layer's input is centred and brought to a mean
    squared length of 1, so that such weights do not saturate the units. Nothing else bounds
    them, so it is ``label_steps`` that keeps the stack from learning its examples by heart.
    """

    def normal(*shape: int) -> Floats:
        return rng.standard_normal(shape, np.float32)

    rows = rows.astype(np.float32)
    layers, inputs = [], rows
    for units in UNITS:
        scaled, centre, length = _unit_length(inputs)
        size = scaled.shape[1]
        start = [normal(size, units), np.zeros(units), normal(units, size), np.zeros(size)]
        weights, bias, *_ = _descend(reconstruction_loss(scaled), start, LAYER_STEPS)
        layers.append((Layer(weights, bias), (centre, length)))
        inputs = Layer(weights, bias)(scaled)

    (first, (centre, length)), (second, between) = layers
    start = [*first, *second, normal(UNITS[1]), np.zeros(1)]
    loss = label_loss((rows - centre) / length, defective, *between)
    fitted = _descend(loss, start, label_steps)
    return Stack(
        Layer(*fitted[:2]).unscaled(centre, length), Layer(*fitted[2:4]).unscaled(*between)
    )


def reconstruction_loss(rows: Floats) -> Loss:
    """Squared error and sparsity, by an encoder's and a linear decoder's weights and biases."""

    def loss(parameters: Sequence[Floats]) -> tuple[float, list[Floats]]:
        weights, bias, decoder, offset = parameters
        gain = decoder.size**-0.5  # so that standard normal weights give rows of a usual length
        code = Layer(weights, bias)(rows)
        centred = (code - 0.5) * (_DECODER_GAIN * gain)
        error = centred @ decoder + offset * gain - rows
        back = (error @ decoder.T * (_DECODER_GAIN * gain) + SPARSITY) * code * (1 - code)
        value = np.vdot(error, error) / 2 + SPARSITY * code.sum()
        gradient = [rows.T @ back, back.sum(0), centred.T @ error, error.sum(0) * gain]
        return float(value) / len(rows), [each / len(rows) for each in gradient]

    return loss


def label_loss(rows: Floats, defective: Flags, centre: Floats, length: float) -> Loss:
    """Cross-entropy, with the classes counting alike, and sparsity.

    The parameters are both layers' weights and biases, then those of a logistic unit on the code.
    ``centre`` and ``length`` scale the second layer's input.
    """
    truth = defective.astype(rows.dtype)
    share = np.where(defective, 0.5 / truth.sum(), 0.5 / (1 - truth).sum()).astype(rows.dtype)
    penalty = SPARSITY / len(rows)

    def loss(parameters: Sequence[Floats]) -> tuple[float, list[Floats]]:
        first, second = Layer(*parameters[:2]), Layer(*parameters[2:4])
        output, offset = parameters[4:]
        hidden = first(rows)
        scaled = (hidden - centre) / length
        code = second(scaled)
        logits = (code - 0.5) @ output + offset
        wrong = share * (_sigmoid(logits) - truth)
        upper = (np.outer(wrong, output) + penalty) * code * (1 - code)
        lower = (upper @ second.weights.T / length + penalty) * hidden * (1 - hidden)
        value = share @ np.logaddexp(0, (1 - 2 * truth) * logits)
        return float(value + penalty * (hidden.sum() + code.sum())), [
            rows.T @ lower,
            lower.sum(0),
            scaled.T @ upper,
            upper.sum(0),
            wrong @ (code - 0.5),
            wrong.sum(keepdims=True),
        ]

    return loss


def _descend(loss: Loss, start: Sequence[Floats], steps: int) -> list[Floats]:
    ends = np.cumsum([each.size for each in start])[:-1]

    def unpack(flat: Floats) -> list[Floats]:
        pieces = np.split(flat.astype(np.float32), ends)
        return [piece.reshape(each.shape) for piece, each in zip(pieces, start, strict=True)]

    def cost(flat: Floats) -> tuple[float, Floats]:
        value, gradient = loss(unpack(flat))
        return value, np.concatenate(gradient, axis=None, dtype=np.float64)

    flat = np.concatenate(start, axis=None, dtype=np.float64)
    options = {"maxiter": steps, "maxcor": 5, "gtol": 0}
    return unpack(minimize(cost, flat, jac=True, method="L-BFGS-B", options=options).x)


def _unit_length(rows: Floats) -> tuple[Floats, Floats, float]:
    centre, length = rows.mean(0), float(np.sqrt(rows.var(0).sum())) + 1e-6
    return (rows - centre) / length, centre, length


def _sigmoid(values: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * values))  # several times faster than SciPy's
