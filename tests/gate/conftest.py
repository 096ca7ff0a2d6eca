from contextlib import ExitStack, closing

import pytest

from tests.gate.bench import RunningStation


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start_station(stack):
    return lambda *args, **options: stack.enter_context(closing(RunningStation(*args, **options)))
