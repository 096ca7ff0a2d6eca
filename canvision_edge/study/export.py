"""Writes the stacked autoencoders as the pipeline's ONNX encoder."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from canvision_edge.study.autoencoder import Stack
from canvision_edge.vision.arrays import PATCH_PX, STRIDE_PX
from canvision_edge.vision.features import BLOCK_PX, PLANES

_SIDE, _STEP = PATCH_PX // BLOCK_PX, STRIDE_PX // BLOCK_PX
_OPSET, _IR_VERSION = 17, 8


def export_stack(stack: Stack) -> bytes:
    """A dense layer on every patch is a convolution as wide as a patch. The picture is unused."""
    first, second = stack.first, stack.second
    constants = {
        "margins": np.array([0, 0, 1, 1] * 2, np.int64) * ((_SIDE - _STEP) // 2),
        "weights1": first.weights.T.reshape(-1, PLANES, _SIDE, _SIDE),
        "bias1": first.bias,
        "weights2": second.weights.T[..., None, None],
        "bias2": second.bias,
    }
    nodes = [
        helper.make_node("Transpose", ["planes"], ["blocks"], perm=[0, 3, 1, 2]),
        helper.make_node("Pad", ["blocks", "margins"], ["padded"], mode="edge"),
        helper.make_node("Conv", ["padded", "weights1", "bias1"], ["sum1"], strides=[_STEP] * 2),
        helper.make_node("Sigmoid", ["sum1"], ["code1"]),
        helper.make_node("Conv", ["code1", "weights2", "bias2"], ["sum2"]),
        helper.make_node("Sigmoid", ["sum2"], ["code2"]),
        helper.make_node("Transpose", ["code2"], ["codes"], perm=[0, 2, 3, 1]),
    ]
    *inputs, output = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, None, None, depth])
        for name, depth in (("picture", 3), ("planes", PLANES), ("codes", len(second.bias)))
    )
    tensors = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    model = helper.make_model(
        helper.make_graph(nodes, "paper", inputs, [output], tensors),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    return bytes(model.SerializeToString())
