from contextlib import ExitStack, closing

import pytest

from tests.web.line import Line


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(stack, tmp_path):
    """Starts a station on the test's data folder."""

    def start(data=tmp_path / "data", **options):
        return stack.enter_context(closing(Line(data, **options)))

    return start
