import numpy as np
import pytest
from PIL import ExifTags, Image

from canvision_edge.core import DatasetError
from canvision_edge.datasets import read_dataset
from tests.datasets import folders
from tests.datasets.folders import EXPORTS, MARKS, coco_file, labelme_file, marks_in, photo, write

YOLO_BOX = "0 0.5 0.5 0.25 0.5"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("export", EXPORTS)
def test_each_format_reads_back_the_same_marks_as_windows_saves_it(tmp_path, export, encoding):
    export(tmp_path)
    for path in tmp_path.rglob("*"):
        if path.suffix in {".txt", ".json", ".xml", ".yaml", ".names"}:
            path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert marks_in(tmp_path) == MARKS
    labels = [(s.label, s.presumed_good) for s in read_dataset(tmp_path).samples]
    assert labels == [("defective", False), ("defective", False), ("good", True)]


def test_one_split_of_an_export_finds_the_class_names_above_it(tmp_path):
    folders.yolo_polygons_roboflow(tmp_path)
    assert marks_in(tmp_path / "valid") == MARKS


def test_a_polygon_keeps_its_shape_in_every_format(tmp_path):
    for name in ("coco", "labelme", "voc", "yolo"):
        photo(tmp_path / f"{name}.png")
    write(
        tmp_path / "all.json", coco_file(["coco.png"], [{"segmentation": [[0, 0, 40, 0, 0, 30]]}])
    )
    write(tmp_path / "labelme.json", labelme_file(("a", "polygon", [[0, 0], [40, 0], [0, 30]])))
    points = "<x1>0</x1><y1>0</y1><x2>40</x2><y2>0</y2><x3>0</x3><y3>30</y3>"
    item = f"<object><name>a</name><polygon>{points}</polygon></object>"
    write(tmp_path / "voc.xml", f"<annotation>{item}</annotation>")
    write(tmp_path / "yolo.txt", "0 0 0 .5 0 0 .5")
    shapes = np.array([sample.marks[0].shape for sample in read_dataset(tmp_path).samples])
    assert shapes.shape == (4, 30, 40)
    assert (shapes == shapes[0]).all()
    assert shapes[0, [0, 0, -1, -1], [0, -1, 0, -1]].tolist() == [True, True, True, False]
    assert shapes.mean() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    ("form", "points", "box"),
    [
        ("circle", [[30, 30], [36, 38]], (20, 20, 20, 20)),
        ("point", [[5, 6]], (5, 6, 1, 1)),
        ("linestrip", [[5, 6], [25, 6], [25, 9]], (5, 6, 20, 3)),
        ("rectangle", [[-4, 50], [10, 63]], (0, 50, 10, 10)),
    ],
)
def test_labelme_shapes(tmp_path, form, points, box):
    photo(tmp_path / "a.png")
    write(tmp_path / "a.json", labelme_file(("dent", form, points)))
    assert marks_in(tmp_path) == {"a": [("dent", box)]}


def test_packed_coco_mask(tmp_path):
    photo(tmp_path / "a.png")
    runs = {
        "size": [60, 80],
        "counts": "\\c0?]1000\\4EoK0ld3",
    }  # as pycocotools encodes these two boxes
    write(tmp_path / "all.json", coco_file(["a.png"], [{"segmentation": runs}]))
    assert marks_in(tmp_path) == {"a": [("dent", (10, 20, 3, 15)), ("dent", (15, 40, 2, 4))]}


@pytest.mark.parametrize(
    "text", [f"# dent\n\n {YOLO_BOX} \n\n", "0.0\t0,5\t0,5\t0,25\t5e-1", f"{YOLO_BOX} 0.93"]
)
def test_yolo_lines_as_people_write_them(tmp_path, text):
    photo(tmp_path / "a.png")
    write(tmp_path / "a.txt", text)
    write(tmp_path / "data.yaml", "names:\n  0: no")
    assert marks_in(tmp_path) == {"a": [("no", (30, 15, 20, 30))]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", f"{YOLO_BOX}\n0 0.5 0.5", "line 2: expected"),
        ("a.txt", "0 40 30 20 10", "from 0 to 1"),
        ("a.txt", "0 nan 0.5 0.1 0.1", "from 0 to 1"),
        ("a.txt", "1 0.5 0.5 0.1 0.1", "1 is not the number of a listed class"),
        ("a.xml", "<annotation><object>", "line 1"),
        ("a.xml", "<annotation><object><name>a</name></object></annotation>", "xmin"),
        ("a.xml", "<camera/>", "<annotation>"),
        ("a.json", '{"shapes": [', "line 1"),
        ("a.json", {"exposure": 3}, "shapes"),
        ("a.json", labelme_file(("dent", "rectangle", [[90, 0], [99, 9]])), "outside the photo"),
        ("a.json", labelme_file((" ", "point", [[1, 1]])), "no class name"),
        ("a.json", labelme_file(("dent", "cuboid", [[1, 1]])), "no LabelMe shape"),
        ("a.json", labelme_file() | {"imageWidth": 160}, "160×60"),
        ("all.json", coco_file(["a.png"], [{"category_id": 9}]), "category 9"),
        ("all.json", coco_file(["a.png"], [{"bbox": [1, 2]}]), "four numbers"),
        ("a_mask.png", "not a mask", "not a JPEG"),
    ],
)
def test_a_photo_with_faulty_labels_is_left_out_and_named(tmp_path, name, content, cause):
    path = photo(tmp_path / "a.png")
    write(tmp_path / "classes.txt", "dent")
    source = write(tmp_path / name, content)
    dataset = read_dataset(tmp_path)
    (problem,) = dataset.problems
    assert (dataset.samples, dataset.left_out, problem.path) == ((), (path,), path)
    assert all(str(words) in problem.message for words in (path, source, cause))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("labels/gone.txt", YOLO_BOX, "photo that is missing"),
        ("gone.json", labelme_file(), "no photo of its name"),
        ("all.json", coco_file(["gone.png"], []), "gone.png"),
        ("all.json", coco_file(["a.png"], [{"image_id": 7}]), "image 7"),
        ("all.json", [{"data": {}}], "neither COCO nor LabelMe"),
    ],
)
def test_labels_that_fit_no_photo_are_named(tmp_path, name, content, cause):
    photo(tmp_path / "a.png")
    source = write(tmp_path / name, content)
    dataset = read_dataset(tmp_path)
    assert [sample.label for sample in dataset.samples] == ["unlabelled"]
    assert [(p.path, cause in p.message) for p in dataset.problems] == [(source, True)]


def test_unreadable_class_names_stop_the_reading(tmp_path):
    folders.yolo_label_studio(tmp_path)
    write(tmp_path / "classes.txt", "dent\nrayure é", "cp1252")
    with pytest.raises(DatasetError, match=r"classes\.txt.*Save it as UTF-8"):
        read_dataset(tmp_path)


def test_labels_must_be_for_the_upright_photo(tmp_path):
    """Label Studio has exported the stored size for photos with an EXIF rotation."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for name, size in {"stored": (80, 60), "upright": (60, 80)}.items():
        photo(tmp_path / f"{name}.jpg", exif=exif)
        labels = coco_file([f"{name}.jpg"], [{"bbox": [1, 70, 5, 5]}], size)
        write(tmp_path / f"{name}_coco.json", labels)
    dataset = read_dataset(tmp_path)
    assert [(s.path.stem, s.marks[0].box) for s in dataset.samples] == [("upright", (1, 70, 5, 5))]
    (problem,) = dataset.problems
    assert all(words in problem.message for words in ("stored.jpg", "80×60", "60×80", "EXIF"))


def test_a_box_called_ok_is_no_defect(tmp_path):
    photo(tmp_path / "a.png")
    write(tmp_path / "a.json", labelme_file(("OK", "rectangle", [[0, 0], [70, 50]])))
    (sample,) = read_dataset(tmp_path).samples
    assert (sample.label, sample.marks, sample.presumed_good) == ("good", (), False)
