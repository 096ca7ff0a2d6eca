"""The peculiarities of CVAT, Label Studio, Roboflow and phones."""

import pytest
from PIL import Image

from canvision_edge.core import DatasetError
from canvision_edge.datasets import read_dataset
from tests.datasets.folders import HEIGHT, WIDTH, coco_file, marks_in, mask, photo, write

CORNERS = "<xmin>20</xmin><ymin>25</ymin><xmax>60</xmax><ymax>35</ymax>"


def painted(path, mode, inks):
    path.parent.mkdir(exist_ok=True)
    image = Image.new(mode, (WIDTH, HEIGHT))
    for ink, (x, y, w, h) in inks.items():
        image.paste(ink, (x, y, x + w, y + h))
    image.save(path)


@pytest.mark.parametrize(("degrees", "box"), [(0, (20, 25, 40, 10)), (90, (35, 10, 10, 40))])
def test_cvats_turned_boxes(tmp_path, degrees, box):
    for name in "coco.png", "voc.png":
        photo(tmp_path / name)
    item = {"bbox": [20, 25, 40, 10], "attributes": {"occluded": False, "rotation": degrees}}
    write(tmp_path / "all.json", coco_file(["coco.png"], [item]))
    write(
        tmp_path / "voc.xml",
        f"<annotation><object><name>dent</name><bndbox>{CORNERS}</bndbox><attributes><attribute>"
        f"<name>rotation</name><value>{degrees}.0</value></attribute></attributes></object>"
        "</annotation>",
    )
    assert marks_in(tmp_path) == {"coco": [("dent", box)], "voc": [("dent", box)]}


def test_a_box_turns_clockwise(tmp_path):
    photo(tmp_path / "a.png")
    item = {"bbox": [20, 28, 40, 4], "attributes": {"rotation": 45}}
    write(tmp_path / "all.json", coco_file(["a.png"], [item]))
    shape = read_dataset(tmp_path).samples[0].marks[0].shape
    assert (shape[3, 3], shape[-3, 3]) == (True, False)


def test_cvats_voc_has_boxes_in_the_xml_and_polygons_in_a_mask(tmp_path):
    photo(tmp_path / "JPEGImages/a.jpg")
    item = f"<object><name>dent</name><bndbox>{CORNERS}</bndbox></object>"
    write(tmp_path / "Annotations/a.xml", f"<annotation>{item}</annotation>")
    write(
        tmp_path / "labelmap.txt",
        "# label:color_rgb:parts:actions\nbackground:0,0,0::\ndent:9,8,7::\nred rust:250,50,83::\n",
    )
    inks = {(9, 8, 7): (22, 26, 5, 5), (250, 50, 83): (1, 2, 3, 4), (1, 2, 3): (70, 50, 2, 2)}
    painted(tmp_path / "SegmentationClass/a.png", "RGB", inks)
    mask(tmp_path / "SegmentationObject/a.png", inks.values())
    expected = [("dent", (20, 25, 40, 10)), ("red rust", (1, 2, 3, 4)), ("defect", (70, 50, 2, 2))]
    assert marks_in(tmp_path) == {"a": expected}


@pytest.mark.parametrize("rows", ["0, background\n1, dent\n2, rust", '1.0;"dent";\n2;rust;seen'])
def test_roboflows_masks_hold_class_numbers(tmp_path, rows):
    photo(tmp_path / "train/a.jpg")
    painted(tmp_path / "train/a_mask.png", "L", {1: (1, 2, 3, 4), 2: (4, 2, 3, 4)})
    write(tmp_path / "train/_classes.csv", f"Pixel Value, Class\n{rows}")
    assert marks_in(tmp_path) == {"a": [("dent", (1, 2, 3, 4)), ("rust", (4, 2, 3, 4))]}


def test_cvats_labelme_is_xml(tmp_path):
    photo(tmp_path / "Images/Test/a.jpg")
    mask(tmp_path / "Masks/Test/a_mask_1.png", [(20, 25, 40, 10)])
    objects = "".join(
        f"<object><name>dent</name><deleted>{deleted}</deleted>"
        f"<segm><mask>a_mask_1.png</mask><box>{CORNERS}</box></segm></object>"
        for deleted in (0, 1)
    )
    text = f"<annotation><imagesize><nrows>60</nrows><ncols>80</ncols></imagesize>{objects}"
    write(tmp_path / "Annotations/Test/a.xml", f"{text}</annotation>")
    assert marks_in(tmp_path) == {"a": [("dent", (20, 25, 40, 10))]}
    write(tmp_path / "Annotations/Test/a.xml", text.replace(">80<", ">99<") + "</annotation>")
    assert "99×60" in read_dataset(tmp_path).problems[0].message


def test_cvats_own_format_is_named_with_the_remedy(tmp_path):
    photo(tmp_path / "images/a.jpg")
    write(tmp_path / "annotations.xml", '<annotations><image name="a.jpg"/></annotations>')
    assert "Export the labels as COCO" in read_dataset(tmp_path).problems[0].message


@pytest.mark.parametrize(
    ("pattern", "parts"),
    [
        ("d29dae1{n}-can{part}-{n}", 3),
        ("d29dae1{n}__can{part}-{n}", 3),
        ("2027010{n}-side-1", 6),
        ("abc0000{part}-{n}", 3),
    ],
)
def test_label_studios_random_prefix_does_not_separate_a_cans_photos(tmp_path, pattern, parts):
    for n in range(6):
        photo(tmp_path / "good" / f"{pattern.format(n=n, part=n % 3)}.png")
    assert len({sample.part for sample in read_dataset(tmp_path).samples}) == parts


def test_a_phones_heic_photos_are_named(tmp_path):
    heic = write(tmp_path / "good/IMG_0001.HEIC", "")
    with pytest.raises(DatasetError, match="Export them as JPEG"):
        read_dataset(tmp_path)
    photo(tmp_path / "good/IMG_0002.JPG")
    assert [problem.path for problem in read_dataset(tmp_path).problems] == [heic]
