"""Verdicts, reasons, defects and errors, defined once."""

from canvision_edge.core.errors import (
    CanvisionError,
    ConfigError,
    DatasetError,
    ImageError,
    ModelError,
)
from canvision_edge.core.findings import ANOMALY, Box, Defect, Finding, Reason, Verdict

__all__ = [
    "ANOMALY",
    "Box",
    "CanvisionError",
    "ConfigError",
    "DatasetError",
    "Defect",
    "Finding",
    "ImageError",
    "ModelError",
    "Reason",
    "Verdict",
]
