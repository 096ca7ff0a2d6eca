"""Pascal VOC: one XML file for each photo."""

from pathlib import Path
from xml.etree import ElementTree as ET

from canvision_edge.datasets.marks import box_mark, check_size, outline_mark
from canvision_edge.datasets.samples import Mark, Size


def read_marks(path: Path, size: Size) -> list[Mark]:
    """The file's objects, on a photo of this size."""
    root = ET.parse(path).getroot()  # noqa: S314 - Expat bounds entities and fetches none
    if root.tag != "annotation":
        raise ValueError(f"it starts with <{root.tag}>, where Pascal VOC has <annotation>")
    width, height = (_number(root.findtext(f"size/{side}") or "0") for side in ("width", "height"))
    check_size((width, height), size)
    return [_mark(element, size) for element in root.iterfind(".//object")]


def _mark(element: ET.Element, size: Size) -> Mark:
    kind = element.findtext("name", "")
    # Roboflow writes <x1>, <y1>, <x2>, ... and CVAT's LabelMe export <pt><x/><y/></pt>.
    if outline := [e.text for e in element.iterfind("polygon//*") if e.tag[0] in "xy"]:
        return outline_mark(kind, [[_number(text) for text in outline]], size)
    corners = [element.findtext(f"bndbox/{name}") for name in ("xmin", "ymin", "xmax", "ymax")]
    return box_mark(kind, [_number(text) for text in corners], size)


def _number(text: str | None) -> float:
    if not text:
        raise ValueError("an object lacks one of xmin, ymin, xmax and ymax")
    return float(text)
