"""Pascal VOC, and the first LabelMe's format, which CVAT exports: one XML file for each photo."""

from pathlib import Path
from xml.etree import ElementTree as ET

from canvision_edge.datasets.marks import check_size, outline_mark, turned_box_mark
from canvision_edge.datasets.samples import Mark, Size


def read_marks(path: Path, size: Size) -> list[Mark]:
    """The file's objects, on a photo of this size."""
    root = ET.parse(path).getroot()  # noqa: S314 - Expat bounds entities and fetches none
    if root.tag != "annotation":
        raise ValueError(f"it starts with <{root.tag}>, where Pascal VOC has <annotation>")
    width, height = (
        _number(root.findtext(f"size/{side}") or root.findtext(f"imagesize/{count}") or "0")
        for side, count in (("width", "ncols"), ("height", "nrows"))
    )
    check_size((width, height), size)
    objects = root.iterfind(".//object")
    return [_mark(item, size) for item in objects if item.findtext("deleted", "").strip() != "1"]


def is_from_cvat(path: Path) -> bool:
    """Whether this is CVAT's own XML, which lists many photos."""
    return ET.parse(path).getroot().tag == "annotations"  # noqa: S314


def _mark(element: ET.Element, size: Size) -> Mark:
    kind = element.findtext("name", "")
    # Roboflow writes <x1>, <y1>, <x2>, ... and CVAT's LabelMe export <pt><x/><y/></pt>.
    if outline := [e.text for e in element.iterfind("polygon//*") if e.tag[0] in "xy"]:
        return outline_mark(kind, [[_number(text) for text in outline]], size)
    box = "bndbox" if element.find("segm") is None else "segm/box"
    corners = [element.findtext(f"{box}/{name}") for name in ("xmin", "ymin", "xmax", "ymax")]
    degrees = _number(element.findtext("attributes/attribute[name='rotation']/value") or "0")
    return turned_box_mark(kind, [_number(text) for text in corners], degrees, size)


def _number(text: str | None) -> float:
    if not text:
        raise ValueError("an object lacks one of xmin, ymin, xmax and ymax")
    return float(text.replace(",", "."))
