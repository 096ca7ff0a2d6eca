"""The stacked autoencoders: gradients against PyTorch's."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from canvision_edge.study.autoencoder import (
    SPARSITY,
    Layer,
    fit_stack,
    label_loss,
    reconstruction_loss,
)
from canvision_edge.study.splits import ranking


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_same(loss, formula, parameters):
    tensors = [torch.tensor(each, requires_grad=True) for each in parameters]
    expected = formula(*tensors)
    expected.backward()
    value, gradient = loss(parameters)
    assert value == pytest.approx(expected.item(), rel=1e-10)
    for ours, theirs in zip(gradient, tensors, strict=True):
        np.testing.assert_allclose(ours, theirs.grad, atol=1e-12)


def test_the_reconstruction_loss_and_its_gradient(rng):
    rows = rng.normal(size=(20, 9))

    def formula(weights, bias, decoder, offset):
        code = torch.sigmoid(torch.tensor(rows) @ weights + bias)
        error = ((4 * code - 2) @ decoder + offset) / 6 - torch.tensor(rows)
        return (error.square().sum(1) / 2 + SPARSITY * code.sum(1)).mean()

    parameters = [rng.normal(size=shape) for shape in ((9, 4), 4, (4, 9), 9)]
    assert_same(reconstruction_loss(rows), formula, parameters)


def test_the_label_loss_and_its_gradient(rng):
    rows, defective, centre = rng.normal(size=(20, 9)), np.arange(20) < 6, rng.random(4)

    def formula(weights1, bias1, weights2, bias2, output, offset):
        hidden = torch.sigmoid(torch.tensor(rows) @ weights1 + bias1)
        code = torch.sigmoid((hidden - torch.tensor(centre)) / 0.7 @ weights2 + bias2)
        logits = (code - 0.5) @ output + offset
        wrong = functional.softplus(-logits[:6]).mean() + functional.softplus(logits[6:]).mean()
        return wrong / 2 + SPARSITY * (hidden.sum(1) + code.sum(1)).mean()

    parameters = [rng.normal(size=shape) for shape in ((9, 4), 4, (4, 5), 5, 5, 1)]
    assert_same(label_loss(rows, defective, centre, 0.7), formula, parameters)


def test_scaling_folds_into_a_layer(rng):
    layer = Layer(rng.normal(size=(9, 4)), rng.normal(size=4))
    rows, centre, spread = rng.normal(size=(20, 9)), rng.normal(size=9), 1 + rng.random(9)
    folded = layer.unscaled(centre, spread)
    np.testing.assert_allclose(folded(rows), layer((rows - centre) / spread), atol=1e-5)


def test_labels_make_a_code_that_separates_what_no_line_does(rng):
    rows = 5 + 3 * rng.normal(size=(600, 4))
    defective = (rows[:, 0] > 5) ^ (rows[:, 1] > 5)
    stack = fit_stack(rows[:400], defective[:400], 100, rng)
    assert (stack.first.weights.shape, stack.second.weights.shape) == ((4, 50), (50, 60))
    codes = stack(rows)
    direction = codes[:400][defective[:400]].mean(0) - codes[:400][~defective[:400]].mean(0)
    line = np.linalg.solve(np.cov(codes[:400].T) + 1e-3 * np.eye(60), direction)
    assert ranking(codes[400:] @ line, defective[400:]) > 0.97
