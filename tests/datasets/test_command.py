import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from canvision_edge.cli import main
from tests.datasets import folders
from tests.datasets.folders import MARKS, labelme_file, photo, write


def run(*arguments):
    return CliRunner(env={"COLUMNS": "300"}).invoke(main, ["dataset", *map(str, arguments)])


def test_json_has_a_line_for_each_photo(tmp_path):
    folders.voc(tmp_path)
    result = run(tmp_path, "--json")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert (result.exit_code, result.stderr) == (0, "")
    assert [(line["image"], line["label"], line["marks"]) for line in lines] == [
        (
            str(tmp_path / "JPEGImages" / f"{name}.JPG"),
            "defective" if marks else "good",
            [{"kind": kind, "box": list(box)} for kind, box in marks],
        )
        for name, marks in MARKS.items()
    ]


def test_cut_off_empty_and_other_files_are_named_and_never_labelled(tmp_path):
    data = photo(tmp_path / "good/whole.jpg").read_bytes()
    faulty = {"cut.jpg": data[:-900], "empty.jpg": b"", "text.jpg": b"hello"}
    for name, content in faulty.items():
        (tmp_path / "good" / name).write_bytes(content)
    result = run(tmp_path, "--json")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(line["label"], bool(line["problem"])) for line in lines] == [
        *[("unlabelled", True)] * 3,
        ("good", False),
    ]
    assert all(name in result.stderr for name in faulty)


def test_empty_and_missing_label_files_are_reported_apart(tmp_path):
    """A CVAT export has lost boxes and left label files empty."""
    folders.yolo_cvat(tmp_path)
    forgotten = photo(tmp_path / "obj_train_data/forgotten.png")
    output = run(tmp_path).stdout
    assert f"labels are empty: 1\n  {forgotten.with_stem('clean')}" in output
    assert f"missing label file: 1\n  {forgotten}" in output


def test_summary_counts_and_shows_names_as_they_are(tmp_path):
    photo(tmp_path / "a.png")
    write(tmp_path / "a.json", labelme_file(*[("[/dent] :smile:", "point", [[1, 1]])] * 2))
    words = " ".join(run(tmp_path).stdout.replace("│", " ").split())
    assert all(
        text in words for text in ("LabelMe", "80×60 (1)", "all 0 1 0", "[/dent] :smile: 1 2")
    )


def test_the_sheet_shows_a_mark_where_it_is(tmp_path):
    sheets = []
    photo(tmp_path / "set/dent/a.png")
    photo(tmp_path / "set/good/b.png")
    for shapes in ([], [("dent", "rectangle", [[40, 30], [60, 45]])]):
        write(tmp_path / "set/dent/a.json", labelme_file(*shapes))
        assert run(tmp_path / "set", "--sheet", tmp_path / "sheet.png").exit_code == 0
        with Image.open(tmp_path / "sheet.png") as sheet:
            sheets.append(np.array(sheet))
    drawn = np.argwhere((sheets[0] != sheets[1]).any(axis=2))
    scale, origin = 260 / 80, (38, 6)
    corners = (np.array([drawn.min(axis=0), drawn.max(axis=0)]) - origin) / scale
    np.testing.assert_allclose(corners, [[27, 40], [45, 60]], atol=1.5)  # its name is above


@pytest.mark.parametrize(
    ("folder", "sheet", "cause"),
    [
        ("gone", "s.png", "Cannot read the folder"),
        ("broken", "s.png", "can be used"),
        ("good", "s.doc", "Cannot save"),
        ("good", "gone/s.png", "Cannot save"),
    ],
)
def test_faults_end_in_a_message(tmp_path, folder, sheet, cause):
    photo(tmp_path / "good/a.png")
    write(tmp_path / "broken/a.png", "")
    result = run(tmp_path / folder, "--sheet", tmp_path / sheet)
    assert result.exit_code == 1
    assert cause in result.stderr
