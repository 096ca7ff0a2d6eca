"""A contact sheet: small photos with their marks drawn on, so that a misread shows at a glance."""

import math
from collections.abc import Sequence
from itertools import chain, zip_longest

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from canvision_edge.datasets.parts import grouped
from canvision_edge.datasets.samples import Label, Sample
from canvision_edge.vision.decode import read_image

MAX_PHOTOS = 48

_COLUMNS = 6
_CELL_PX = 272
_MARGIN_PX = 6
_CAPTION_PX = 32
_COLOURS = {Label.GOOD: "#4ade80", Label.DEFECTIVE: "#ff5c5c", Label.UNLABELLED: "#cccccc"}


def draw_sheet(samples: Sequence[Sample]) -> Image.Image:
    """Up to `MAX_PHOTOS` of the samples, of which there must be one, shared among the classes."""
    classes = grouped(samples, lambda s: (s.label, s.presumed_good, s.kinds[:1]))
    turns = chain.from_iterable(zip_longest(*(members[:MAX_PHOTOS] for members in classes)))
    shown = sorted(list(filter(None, turns))[:MAX_PHOTOS], key=lambda s: (s.label, s.kinds))
    columns, row_px = min(len(shown), _COLUMNS), _CELL_PX + _CAPTION_PX
    sheet = Image.new("RGB", (columns * _CELL_PX, math.ceil(len(shown) / columns) * row_px))
    for index, sample in enumerate(shown):
        row, column = divmod(index, columns)
        sheet.paste(_cell(sample), (column * _CELL_PX + _MARGIN_PX, row * row_px + _MARGIN_PX))
    return sheet


def _cell(sample: Sample) -> Image.Image:
    side, colour = _CELL_PX - 2 * _MARGIN_PX, _COLOURS[sample.label]
    photo = Image.fromarray(read_image(sample.path)[..., ::-1])
    small = ImageOps.contain(photo, (side, side))
    cell = Image.new("RGB", (side, side + _CAPTION_PX))
    cell.paste(small, (0, _CAPTION_PX))
    draw, font = ImageDraw.Draw(cell), ImageFont.load_default(12)
    label = "good (empty labels)" if sample.presumed_good else ", ".join(sample.kinds)
    draw.text((0, 0), f"{label or sample.label}\n{sample.path.name}", colour, font)
    for mark in sample.marks:
        x, y, width, height = (round(v * max(small.size) / max(photo.size)) for v in mark.box)
        y += _CAPTION_PX
        if mark.shape is not None and width and height:
            tint = Image.fromarray(mark.shape.astype(np.uint8) * 110).resize((width, height))
            cell.paste(colour, (x, y), tint)
        draw.rectangle((x - 1, y - 1, x + width, y + height), outline=colour)
        above = (x, max(y - 16, _CAPTION_PX))
        draw.text(above, mark.kind, "white", font, stroke_width=1, stroke_fill="black")
    return cell
