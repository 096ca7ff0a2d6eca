import json
import os
import pty

import pytest

from canvision_edge.service.log import open_log


@pytest.fixture(autouse=True)
def patient_flush(monkeypatch):
    monkeypatch.setattr("canvision_edge.service.log._FLUSH_S", 30)


def test_service_gets_json_with_tracebacks(tmp_path):
    path = tmp_path / "log"
    with path.open("wb") as file, open_log("info", file.fileno()) as log:
        log.debug("hidden")
        log.error("view failed", view="side", exc_info=KeyError("lens"))
    (event,) = map(json.loads, path.read_text().splitlines())
    assert (event["event"], event["level"], event["view"]) == ("view failed", "error", "side")
    assert "KeyError: 'lens'" in event["exception"]


def test_terminal_gets_readable_lines(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    screen, terminal = pty.openpty()
    with open_log("info", terminal) as log:
        log.info("reject", seq=3)
    assert b"seq=3" in os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)


def test_blocked_pipe_holds_nobody_up_and_every_dropped_line_is_counted():
    reader, writer = os.pipe()
    with os.fdopen(reader) as lines, open_log("info", writer) as log:
        for _ in range(3000):
            log.info("x" * 1000)
        accounted = written = 0
        while accounted < 3000:
            accounted += 1 + json.loads(next(lines)).get("dropped_log_lines", 0)
            written += 1
    os.close(writer)
    assert written < accounted == 3000
