"""Random checkpoints with the names and shapes of timm's."""

import torch


def layer(conv, norm, shape):
    """A convolution and its normalisation under timm's names, with random values."""
    fan_in, count = torch.Size(shape[1:]).numel(), shape[0]
    values = torch.ones(count), torch.rand(count), torch.zeros(count), torch.ones(count)
    names = "weight", "bias", "running_mean", "running_var"
    tensors = {f"{norm}.{name}": value for name, value in zip(names, values, strict=True)}
    return {f"{conv}.weight": torch.randn(shape) / fan_in**0.5, **tensors}


def mobilenet():
    torch.manual_seed(0)
    tensors = layer("conv_stem", "bn1", (32, 3, 3, 3))
    tensors |= layer("blocks.0.0.conv_dw", "blocks.0.0.bn1", (32, 1, 3, 3))
    tensors |= layer("blocks.0.0.conv_pw", "blocks.0.0.bn2", (16, 32, 1, 1))
    inputs = 16
    for stage, (repeats, outputs) in enumerate([(2, 24), (3, 32), (4, 64), (3, 96)], 1):
        for index in range(repeats):
            name, hidden = f"blocks.{stage}.{index}", 6 * inputs
            tensors |= layer(f"{name}.conv_pw", f"{name}.bn1", (hidden, inputs, 1, 1))
            tensors |= layer(f"{name}.conv_dw", f"{name}.bn2", (hidden, 1, 3, 3))
            tensors |= layer(f"{name}.conv_pwl", f"{name}.bn3", (outputs, hidden, 1, 1))
            inputs = outputs
    return tensors
