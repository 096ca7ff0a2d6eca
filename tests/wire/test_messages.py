import json
import math
import subprocess
import sys

import numpy as np
import pytest

from canvision_edge.core import Defect, Finding, Reason
from canvision_edge.wire import CanVerdict, ViewVerdict
from canvision_edge.wire.messages import parse

DEFECT = {"box": [120, 64, 48, 32], "kind": "dent", "score": 3.5, "size_mm": [6.0, 4.0]}
OUTCOME = {"verdict": "reject", "reason": "defect", "score": 3.5}
CAN = {"schema": 1, "station": "line-1", "run_id": "r", "seq": 17, "can_id": "c", "latency_ms": 9.5}
CAN |= {"triggered_ms": 1000.5, "recipe": "tall", "revision": 2, "lot": "7", "challenge": None}
DOCUMENTED = (
    CAN | OUTCOME | {"views": [OUTCOME | {"name": "side", "defects": [DEFECT], "detail": None}]}
)


def test_verdict_has_the_documented_shape():
    """NumPy's numbers are sent as plain ones."""
    defect = Defect(tuple(np.array([120, 64, 48, 32])), "dent", np.float32(3.5), (6.0, 4.0))
    view = ViewVerdict.of("side", Finding(Reason.DEFECT, np.float32(3.5), (defect,)))
    topic, body = CanVerdict(**CAN, **OUTCOME, views=(view,)).frames()
    assert (topic, json.loads(body)) == (b"verdict", DOCUMENTED)


def test_newer_fields_and_topics_are_ignored():
    assert parse(b"verdict", json.dumps(DOCUMENTED | {"shift": "7"}).encode()).seq == 17
    assert parse(b"alarm", b"{}") is None


@pytest.mark.parametrize("change", [{"schema": 2}, {"verdict": "pass"}, {"verdict": "maybe"}])
def test_unknown_schema_and_contradictions_are_refused(change):
    with pytest.raises(ValueError, match="1 validation error"):
        parse(b"verdict", json.dumps(DOCUMENTED | change).encode())


@pytest.mark.parametrize("score", [None, math.nan, -math.inf])
def test_pass_needs_a_finite_score(score):
    with pytest.raises(ValueError, match="score"):
        ViewVerdict.of("side", Finding(None, score))


def test_undecodable_file_name_can_be_sent():
    view = ViewVerdict.of("side", Finding(Reason.BAD_IMAGE, detail="caf\udce9.png"))
    assert "caf?.png" in view.model_dump_json()


def test_wire_loads_no_vision_library():
    code = "import sys, canvision_edge.wire; print({'cv2', 'onnxruntime'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
