"""Inspects steel food cans and tells the reject gate which ones to remove.

The names in ``__all__`` are the Python API, which docs/python.md describes. Those that need OpenCV
and ONNX Runtime load at first use, so that the gate and ``--help`` never pay for them.
"""

import importlib
import os
from typing import TYPE_CHECKING

from canvision_edge.core import CanvisionError, Defect, Finding, Reason, Verdict

# ONNX Runtime would store a device id and report to Microsoft. It reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "CanvisionError",
    "Defect",
    "Finding",
    "Model",
    "Reason",
    "Verdict",
    "evaluate",
    "load_model",
    "train",
]

if TYPE_CHECKING:
    from canvision_edge.api import Model, evaluate, load_model, train
else:  # hidden from type checkers, which would otherwise accept any name

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module("canvision_edge.api"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
