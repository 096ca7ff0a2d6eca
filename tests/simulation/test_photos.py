import cv2
import pytest
from click.testing import CliRunner

from canvision_edge.cli import main
from canvision_edge.core import ConfigError
from canvision_edge.simulation.cans import DEFECT_KINDS
from canvision_edge.simulation.photos import write_photos


def simulate(folder, *options):
    return CliRunner().invoke(main, ["simulate", str(folder), *options])


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*")}


def test_command_writes_the_training_layout(tmp_path):
    """A folder for each class, a part for each can, and a mask beside each defective photo."""
    result = simulate(tmp_path, "--view=top", "--good=2", "--defective=6", "--size=200x160")
    assert result.exit_code == 0, result.output
    photos = list(tmp_path.glob("*/*.jpg"))
    classes = sorted(photo.parent.name for photo in photos)
    assert classes == sorted(["good", "good", *DEFECT_KINDS, DEFECT_KINDS[0]])
    assert len({photo.stem.split("-")[0] for photo in photos}) == 8
    for photo in photos:
        mask = photo.with_name(f"{photo.stem}_mask.png")
        assert cv2.imread(str(photo)).shape == (160, 200, 3)
        assert mask.exists() == (photo.parent.name != "good")
        if mask.exists():
            assert 0 < cv2.imread(str(mask)).mean() < 25


def test_more_photos_extend_the_same_set(tmp_path):
    """Larger counts keep the earlier photos, and another seed shares none."""
    for name, count, seed in (("few", 1, 0), ("more", 2, 0), ("other", 1, 1)):
        write_photos(tmp_path / name, "side", good=count, defective=count, seed=seed)
    few, more, other = (contents(tmp_path / name) for name in ("few", "more", "other"))
    assert few.items() < more.items()
    assert few.keys().isdisjoint(other)
    assert set(few.values()).isdisjoint(other.values())


def test_marks_can_be_left_out(tmp_path):
    """That leaves photos labelled only as a whole."""
    write_photos(tmp_path, "side", good=0, defective=2, seed=0, marks=False)
    assert [path.suffix for path in contents(tmp_path)] == [".jpg", ".jpg"]


def test_negative_counts_are_refused(tmp_path):
    """They would otherwise write nothing, silently."""
    with pytest.raises(ConfigError, match="0 or more"):
        write_photos(tmp_path, "side", good=-1, defective=0, seed=0)


@pytest.mark.parametrize(
    ("folder", "options", "remedy"),
    [
        (".", [], "new or empty folder"),
        ("real.jpg/new", [], "writable folder"),
        ("new", ["--size=big"], "such as 1456x1088"),
        ("new", ["--size=9x9"], "between 96 and 4096"),
        ("new", ["--view=bottom"], "side, top"),
        ("new", ["--good=0", "--defective=0"], "above 0"),
    ],
)
def test_command_refuses_mistakes(tmp_path, folder, options, remedy):
    """It names the remedy and writes nothing."""
    (tmp_path / "real.jpg").touch()
    result = simulate(tmp_path / folder, *options)
    assert result.exit_code != 0
    assert remedy in result.output
    assert [path.name for path in tmp_path.iterdir()] == ["real.jpg"]
