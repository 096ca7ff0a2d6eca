"""The study's ROC curves, as small PNG files."""

import io
import math
from collections.abc import Mapping

from matplotlib.figure import Figure
from PIL import Image

from canvision_edge.study.results import CURVE_POINTS, Results

_COLUMNS = 4
_COLOURS = 64

_Curves = Mapping[str, tuple[float, list[float]]]
"""For each method, its area and its curve."""


def draw_plots(results: Results) -> dict[str, bytes]:
    """The plot of each experiment that has been run, by its file name."""
    plots = {}
    if results.photos:
        panels = {
            mixture: {name: (each.auroc.mean, each.curve) for name, each in summaries.items()}
            for mixture, summaries in results.photos.results.items()
        }
        plots["photos.png"] = _draw(panels, "Good photos rejected", "Defective photos rejected")
    if results.patches:
        curves = {name: (r.patches.auroc, r.patches.curve) for name, r in results.patches.items()}
        plots["patches.png"] = _draw(
            {"32×32 patches": curves}, "Sound patches flagged", "Marked patches flagged"
        )
    return plots


def _draw(panels: Mapping[str, _Curves], across: str, up: str) -> bytes:
    columns = min(len(panels), _COLUMNS)
    rows = math.ceil(len(panels) / columns)
    figure = Figure((2.7 * columns + 0.5, 2.7 * rows + 0.5), dpi=100, layout="constrained")
    for number, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.plot([0, 1], [0, 1], ":", color="grey", linewidth=0.8)
        for name, (area, curve) in curves.items():
            axes.plot([0, *CURVE_POINTS], [0, *curve], linewidth=1.2, label=f"{area:.3f} {name}")
        axes.set_title(title, fontsize=10)
        axes.tick_params(labelsize=8)
        axes.legend(loc="lower right", fontsize=7)
    figure.supxlabel(across, fontsize=10)
    figure.supylabel(up, fontsize=10)
    full, small = io.BytesIO(), io.BytesIO()
    figure.savefig(full, format="png")
    picture = Image.open(full).convert("RGB").quantize(_COLOURS, Image.Quantize.FASTOCTREE)
    picture.save(small, "PNG", optimize=True)
    return small.getvalue()
