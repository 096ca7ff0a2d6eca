"""Inspects steel food cans and tells the reject gate which ones to remove."""

import os

# ONNX Runtime would store a device id and report to Microsoft. It reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
