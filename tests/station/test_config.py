import pytest

from canvision_edge.core import ConfigError
from canvision_edge.service.settings import load_settings
from canvision_edge.station.config import StationConfig

LEAST = """\
[trigger]
type = "timer"
cans_per_minute = 300

[views.side]
model = "side.cvmodel"
camera = { type = "folder", path = "photos" }
"""
TIMER = 'type = "timer"\ncans_per_minute = 300'
PI = LEAST.replace('"folder", path = "photos"', '"pi"')
OTHER_VIEW = '[views.top]\nmodel = "side.cvmodel"\ncamera = { type = "pi", fps = 30 }'


@pytest.fixture
def load(tmp_path):
    (tmp_path / "side.cvmodel").touch()
    (tmp_path / "photos").mkdir()

    def load(text, **how):
        path = tmp_path / "station.toml"
        path.write_text(text, **how)
        return load_settings(path, StationConfig)

    return load


def test_defaults_are_safe_and_paths_start_from_the_file(load, tmp_path):
    config = load(LEAST)
    assert (config.publish, config.deadline_ms) == ("tcp://127.0.0.1:5556", 250)
    assert config.views["side"].model == tmp_path / "side.cvmodel"
    assert config.views["side"].camera.path == tmp_path / "photos"


def test_view_holds_its_rules(load):
    rules = "ignore = [[1, 2, 3, 4]]\nzones = [{ box = [0, 0, 9, 9], limit = 2 }]"
    view = load(LEAST + rules).views["side"]
    assert (view.ignore, view.zones[0].limit) == (((1, 2, 3, 4),), 2)


def test_file_from_notepad(load):
    text = 'station = "Línea 1"\n' + LEAST
    assert load(text, encoding="utf-8-sig", newline="\r\n").station == "Línea 1"
    with pytest.raises(ConfigError, match="Save it again as UTF-8"):
        load(text, encoding="utf-16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("deadline = 9\n" + LEAST, 'deadline: unknown key. Did you mean "deadline_ms"?'),
        ("zzz = 9\n" + LEAST, "zzz: unknown key. Use one of: station, deadline_ms,"),
        ("deadline_ms = true\n" + LEAST, "deadline_ms: should be a valid number, but is true."),
        ("deadline_ms = nan\n" + LEAST, "deadline_ms: should be a finite number"),
        ("deadline_ms = 0.25\n" + LEAST, "deadline_ms: should be greater than or equal to 1,"),
        ('publish = "5556"\n' + LEAST, "publish: should be tcp://ADDRESS:PORT"),
        ('publish = "tcp://127.0.0.1:99999"\n' + LEAST, "publish: should be tcp://ADDRESS:PORT"),
        ('publish = "tcp://0.0.0.0:5556"\n' + LEAST, "publish: anyone on the network could"),
        ("", "trigger: missing. Add a [trigger] table"),
        ("trigger = 5", "trigger: should be a table, but is 5."),
        ("[views]", "views: empty. Add a table for each view"),
        ('[views."a b"]', "views.a b: a view's name should be"),
        (LEAST.replace("300", "0"), "trigger.cans_per_minute: should be greater than 0"),
        (LEAST.replace("300", "1,5"), "line 3"),
        (LEAST.replace('type = "timer"', ""), "trigger.type: missing. Set it to one of: "),
        (LEAST.replace('"folder"', '"Foldr"'), 'camera.type: unknown type "Foldr". Did you mean'),
        (LEAST.replace("path", "pth"), 'views.side.camera.pth: unknown key. Did you mean "path"?'),
        (LEAST.replace("path", "pth"), "views.side.camera.path: missing. Add the path of a folder"),
        (LEAST.replace("side.cv", "sid.cv"), "views.side.model: cannot find"),
        (LEAST.replace("side.cv", r"C:\models\side.cv"), "/ in paths"),
        (LEAST + "deadline_ms = 9", "views.side.deadline_ms: unknown key here. Move it above"),
        (LEAST + "ignore = [[1, 2, 3]]", "views.side.ignore[0]: should have 4 numbers"),
        (LEAST + "ignore = [1, 2, 3, 4]", "views.side.ignore[0]: should be a valid array"),
        (LEAST + "zones = [{ limt = 2 }]", 'zones[0].limt: unknown key. Did you mean "limit"?'),
        (PI.replace("}", ", area = [1400, 0, 99, 99] }"), "camera.area: should be x, y, width"),
        (PI.replace("}", ", area = [0, 0, 99] }"), "camera.area: should have 4 numbers"),
        (PI + OTHER_VIEW, "views: side and top share the camera, so only their area"),
        (PI.replace(TIMER, 'type = "picture"\nview = "top"'), 'the trigger watches "top"'),
        (PI.replace(TIMER, 'type = "simulated_eye"'), "does not mix"),
        (PI.replace(TIMER, 'type = "photo_eye"'), "trigger.pin: missing. Add the pin's GPIO"),
        (
            PI + "[line]\nbelt_speed = 3",
            'line.belt_speed: unknown key. Did you mean "belt_speed_mm',
        ),
        (LEAST + "false_reject_rate = 0.5", "false_reject_rate: should be less than or equal to"),
    ],
)
def test_mistake_names_its_key_and_remedy(load, text, message):
    with pytest.raises(ConfigError, match=r"station\.toml") as caught:
        load(text)
    assert message in str(caught.value)


def test_missing_file(tmp_path):
    with pytest.raises(ConfigError, match=r"Cannot read .*none\.toml: No such file"):
        load_settings(tmp_path / "none.toml", StationConfig)
