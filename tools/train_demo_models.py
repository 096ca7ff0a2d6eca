#!/usr/bin/env python3
"""Train the demo's models from scratch on simulated cans, and put them in models/."""

import tempfile
from pathlib import Path

from canvision_edge.cli import main
from canvision_edge.simulation.cans import VIEWS
from canvision_edge.simulation.photos import write_photos

MODELS = Path(__file__).parents[1] / "models"

if __name__ == "__main__":
    for view in VIEWS:
        with tempfile.TemporaryDirectory() as folder:
            write_photos(Path(folder), view, good=300, defective=150, seed=1)
            out = str(MODELS / f"demo-{view}.cvmodel")
            main(["train", folder, "--out", out, "--weights", "none"], standalone_mode=False)
