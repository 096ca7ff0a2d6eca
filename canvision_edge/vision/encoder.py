"""The autoencoder's encoder, in ONNX Runtime."""

import onnxruntime

from canvision_edge.vision.arrays import Floats


class Encoder:
    """Turns a picture and its feature planes into one code for each patch, on one thread."""

    def __init__(self, onnx: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 4  # failures are raised; they need no second report
        self.session = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])

    def __call__(self, picture: Floats, planes: Floats) -> Floats:
        """Codes as (rows/16, columns/16, units), float32."""
        codes: Floats = self.session.run(None, {"picture": picture[None], "planes": planes[None]})[
            0
        ]
        return codes.squeeze(0)
