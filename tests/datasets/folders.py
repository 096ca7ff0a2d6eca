"""Writes small data sets, in each format as its tools export it."""

import json
import zlib

import numpy as np
from PIL import Image

from canvision_edge.datasets import read_dataset

WIDTH, HEIGHT = 80, 60
KINDS = ["dent", "rayure é"]
MARKS = {
    "Can 1": [("dent", (10, 20, 30, 15)), ("rayure é", (60, 0, 20, 7))],
    "can.2": [("dent", (0, 59, 1, 1))],
    "clean": [],
}


def marks_in(root):
    dataset = read_dataset(root)
    assert dataset.problems == ()
    return {s.path.stem: [(m.kind, m.box) for m in s.marks] for s in dataset.samples}


def write(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    path.write_text(text, encoding)
    return path


def photo(path, **options):
    """A photo unlike any other."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(zlib.crc32(bytes(path)))
    Image.fromarray(rng.integers(0, 256, (HEIGHT, WIDTH), np.uint8)).save(path, **options)
    return path


def mask(path, boxes):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.new("L", (WIDTH, HEIGHT))
    for x, y, w, h in boxes:
        image.paste(255, (x, y, x + w, y + h))
    image.save(path)
    return path


def corners(box):
    x, y, w, h = box
    return [[x, y], [x + w, y], [x + w, y + h], [x, y + h]]


def labelme_file(*shapes):
    shapes = [{"label": k, "shape_type": form, "points": points} for k, form, points in shapes]
    return {"shapes": shapes, "imageWidth": WIDTH, "imageHeight": HEIGHT, "imageData": None}


def coco_file(names, objects, size=(WIDTH, HEIGHT)):
    return {
        "images": [
            {"id": i, "file_name": name, "width": size[0], "height": size[1]}
            for i, name in enumerate(names)
        ],
        "categories": [{"id": i + 1, "name": kind} for i, kind in enumerate(KINDS)],
        "annotations": [{"image_id": 0, "category_id": 1, **item} for item in objects],
    }


def labelme(root):
    for name, marks in MARKS.items():
        photo(root / "data" / f"{name}.jpg")
        shapes = [(kind, "rectangle", corners(box)[2::-2]) for kind, box in marks]
        write(root / "label" / f"{name}.json", labelme_file(*shapes))


def voc(root):
    for name, marks in MARKS.items():
        photo(root / "JPEGImages" / f"{name}.JPG")
        objects = "".join(
            f"<object><name>{kind}</name><bndbox><xmin>{x}</xmin><xmax>{x + w}.0</xmax>"
            f"<ymin>{y}</ymin><ymax>{y + h}</ymax></bndbox></object>\n"
            for kind, (x, y, w, h) in marks
        )
        size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
        write(root / "Annotations" / f"{name}.xml", f"<annotation>{size}{objects}</annotation>")


def _yolo(images, labels, points_of):
    for name, marks in MARKS.items():
        photo(images / f"{name}.png")
        lines = [
            " ".join([str(KINDS.index(kind)), *(f"{v:.6f}" for v in shares.ravel())]) + "\n"
            for kind, box in marks
            for shares in [np.divide(points_of(box), (WIDTH, HEIGHT))]
        ]
        write(labels / f"{name}.txt", "".join(lines))


def _centre_and_sides(box):
    return [np.mean(corners(box), axis=0), box[2:]]


def yolo_label_studio(root):
    _yolo(root / "images", root / "labels", _centre_and_sides)
    write(root / "classes.txt", "\n".join(KINDS) + "\n")
    write(root / "notes.json", {"categories": []})


def yolo_cvat(root):
    _yolo(root / "obj_train_data", root / "obj_train_data", _centre_and_sides)
    write(root / "obj.names", "\n".join(KINDS))
    write(root / "train.txt", "".join(f"data/obj_train_data/{name}.png\n" for name in MARKS))


def yolo_polygons_roboflow(root):
    _yolo(root / "valid/images", root / "valid/labels", corners)
    write(root / "data.yaml", f"train: ../train/images\nval: ../valid/images\nnames: {KINDS}\n")
    write(root / "README.roboflow.txt", "Exported for the tests.")


def _coco(path, images, prefix, geometry):
    for name in MARKS:
        photo(images / f"{name}.jpg")
    objects = [
        {"image_id": i, "category_id": KINDS.index(kind) + 1, **geometry(box)}
        for i, marks in enumerate(MARKS.values())
        for kind, box in marks
    ]
    write(path, coco_file([f"{prefix}{name}.jpg" for name in MARKS], objects))


def coco_boxes_roboflow(root):
    folder = root / "train"
    _coco(folder / "_annotations.coco.json", folder, "", lambda b: {"bbox": b, "segmentation": []})


def coco_polygons_label_studio(root):
    def polygon(box):
        return {"segmentation": [np.ravel(corners(box)).tolist()]}

    _coco(root / "result.json", root / "images", "C:\\Users\\me\\upload\\", polygon)


def coco_masks_cvat(root):
    def runs(box):
        x, y, w, h = box
        counts = [x * HEIGHT + y, *[h, HEIGHT - h] * (w - 1), h]
        counts.append(WIDTH * HEIGHT - sum(counts))
        return {"segmentation": {"counts": counts, "size": [HEIGHT, WIDTH]}}

    _coco(root / "annotations/instances_default.json", root / "images/default", "", runs)


EXPORTS = [
    labelme,
    voc,
    yolo_label_studio,
    yolo_cvat,
    yolo_polygons_roboflow,
    coco_boxes_roboflow,
    coco_polygons_label_studio,
    coco_masks_cvat,
]
