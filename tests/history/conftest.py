import pytest

from canvision_edge.history import History
from tests.history.cans import CONFIG


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "the history? 100%"


@pytest.fixture
def history(folder):
    return History(folder, CONFIG)
