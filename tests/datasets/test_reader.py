import shutil

import pytest

from canvision_edge.core import DatasetError
from canvision_edge.datasets import read_dataset
from canvision_edge.datasets.files import find_photos
from tests.datasets import folders
from tests.datasets.folders import coco_file, labelme_file, mask, photo, write


def read(root, *names):
    """The samples by path, after adding these photos."""
    for name in names:
        photo(root / name)
    return {s.path.relative_to(root).as_posix(): s for s in read_dataset(root).samples}


def test_photos_are_found_in_order_without_masks_or_litter(tmp_path):
    wanted = ["a/b/c.TIFF", "a/cut.jpg", "é 1.webp"]
    others = ["a/cut_mask.png", "ground_truth/x/0.png", "._a.jpg", "__MACOSX/a.jpg", "Thumbs.db"]
    for name in others + wanted[::-1]:
        write(tmp_path / name, "")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    assert find_photos(tmp_path) == [tmp_path / name for name in wanted]


@pytest.mark.parametrize(("name", "cause"), [("gone", "No such"), ("", "no photos")])
def test_a_folder_without_photos_is_refused(tmp_path, name, cause):
    with pytest.raises(DatasetError, match=cause):
        find_photos(tmp_path / name)


@pytest.mark.parametrize(
    "expected",
    [
        {"OK": "good", "Dent": "Dent", "label": "label", "unsorted": "unlabelled"},
        {"Normal/monday": "good", "rust/monday": "rust", "NG/dent": "dent"},
        {"train/good/images": "good", "test/rust/images": "rust", "test": "unlabelled"},
        {"monday": "unlabelled", "not good": "not good"},
    ],
)
def test_class_folders(tmp_path, expected):
    samples = read(tmp_path, *(f"{folder}/a.png" for folder in expected))
    assert {name[:-6]: s.kind or s.label for name, s in samples.items()} == expected
    assert all(bool(s.kind) == (s.label == "defective") for s in samples.values())


def test_the_roots_own_name_counts_only_without_other_labels(tmp_path):
    folders.voc(tmp_path / "defects")
    assert read(tmp_path / "defects")["JPEGImages/clean.JPG"].label == "good"
    assert read(tmp_path / "good", "a.png")["a.png"].label == "good"


@pytest.mark.parametrize("masks", ["ground_truth/{}/000_mask.png", "test/{}/000_mask.png"])
def test_each_piece_of_a_mask_is_a_mark_of_its_folders_kind(tmp_path, masks):
    mask(tmp_path / masks.format("dent"), [(1, 2, 3, 4), (4, 6, 1, 1), (50, 40, 9, 9)])
    mask(tmp_path / masks.format("rust"), [(7, 7, 2, 2)])
    samples = read(tmp_path, "train/good/000.png", "test/dent/000.png", "test/rust/000.png")
    assert [[(m.kind, m.box) for m in s.marks] for s in samples.values()] == [
        [("dent", (1, 2, 4, 5)), ("dent", (50, 40, 9, 9))],
        [("rust", (7, 7, 2, 2))],
        [],
    ]
    assert samples["test/dent/000.png"].marks[0].shape.sum() == 13
    assert read_dataset(tmp_path).warnings == ()


def test_a_class_folder_outweighs_its_label_files(tmp_path):
    write(tmp_path / "good/a.json", labelme_file(("dent", "point", [[1, 1]])))
    write(tmp_path / "dent/b.json", labelme_file())
    samples = read(tmp_path, "dent/b.png", "good/a.png").values()
    assert [(s.label, s.marks) for s in samples] == [("defective", ()), ("good", ())]
    assert [warning.path.name for warning in read_dataset(tmp_path).warnings] == ["a.png"]


def test_labels_never_stray_to_a_namesake(tmp_path):
    write(tmp_path / "labels/val/a.txt", "0 .5 .5 .1 .1")
    write(tmp_path / "monday/b.txt", "0 .5 .5 .1 .1")
    write(tmp_path / "labels/c.txt", "0 .5 .5 .1 .1")
    samples = read(tmp_path, "images/train/a.png", "monday/c.png", "friday/b.png", "friday/c.png")
    assert [s.label for s in samples.values()] == ["unlabelled"] * 2
    assert [path.name for path in read_dataset(tmp_path).left_out] == ["c.png"] * 2


def test_labels_match_whatever_the_case_or_form_of_accents(tmp_path):
    write(tmp_path / "labels/boi\u0302te.TXT", "3 .5 .5 .1 .1")
    assert read(tmp_path, "images/BOÎTE.png")["images/BOÎTE.png"].kinds == ("class 3",)


def test_training_never_gets_test_or_unlabelled_photos(tmp_path):
    names = ["Test/good/a.png", "train/a.png", "train/good/a.png", "valid/dent/a.png"]
    assert [s.split for s in read(tmp_path, *names).values()] == ["test", "train", "train", "val"]
    assert [s.path for s in read_dataset(tmp_path).for_training()] == [
        tmp_path / name for name in names[2:]
    ]
    assert len(read_dataset(tmp_path / "Test").for_training()) == 1


@pytest.mark.parametrize(
    "files",
    [
        {"ImageSets/Main/train.txt": "a\n", "ImageSets/Main/test.txt": "b\n"},
        {"train.txt": "./images/x/a.png", "test.txt": "D:\\cans\\images\\y\\b.png"},
        {"data.yaml": "names: [a]\ntrain: [images/x]\ntest: held.txt", "held.txt": "b.png"},
        {"instances_train.json": coco_file(["a.png"], []), "test.json": coco_file(["b.png"], [])},
    ],
)
def test_splits_declared_in_files(tmp_path, files):
    for name, content in files.items():
        write(tmp_path / name, content)
    samples = read(tmp_path, "images/x/a.png", "images/y/b.png", "images/z/c.png")
    assert [sample.split for sample in samples.values()] == ["train", "test", None]


@pytest.mark.parametrize(
    ("pattern", "parts"),
    [
        ("p{part}-{n}", 3),
        ("can{part}_jpg.rf.{n}f", 3),
        ("IMG-000{n}", 12),
        ("{kind}-{n}", 12),
        ("2027-01-0{day}-10150{n}", 12),
        ("00{n}", 12),
    ],
)
def test_parts_come_from_names_only_where_that_makes_sense(tmp_path, pattern, parts):
    names = [
        f"{kind}/{pattern.format(kind=kind, n=n, part=n % 3, day=n % 2)}.png"
        for kind in ("good", "dent")
        for n in range(6)
    ]
    assert len({sample.part for sample in read(tmp_path, *names).values()}) == parts


def test_duplicates_join_their_parts(tmp_path):
    shutil.copy(photo(tmp_path / "good/p1-1.png"), tmp_path / "good/p2-1.png")
    samples = read(tmp_path, "good/p1-2.png", "good/p2-2.png", "good/p3-1.png")
    assert [sample.part for sample in samples.values()] == ["p1"] * 4 + ["p3"]


def test_duplicates_across_labels_are_left_out_and_across_splits_are_named(tmp_path):
    shutil.copy(photo(tmp_path / "train/good/a.png"), photo(tmp_path / "train/dent/a.png"))
    shutil.copy(photo(tmp_path / "train/good/b.png"), photo(tmp_path / "test/good/b.png"))
    dataset = read_dataset(tmp_path)
    assert [sample.path.name for sample in dataset.samples] == ["b.png"] * 2
    assert [problem.path.name for problem in dataset.problems] == ["a.png"] * 2
    assert [warning.path for warning in dataset.warnings] == [tmp_path / "test/good/b.png"]
