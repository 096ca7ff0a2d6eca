"""The parser, the schema and the documented examples."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import jsonschema
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from canvision_edge.cli import main
from canvision_edge.core import Reason
from canvision_edge.gate.registers import REASONS
from canvision_edge.wire import CanVerdict, Lapse
from canvision_edge.wire.client import understand
from canvision_edge.wire.messages import Resend, TriggerRequest, parse_request
from tests.gate.bench import QUICK, heartbeat, verdict

DOCS = Path(__file__).parents[2] / "docs"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("pass"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)
SAMPLES = [
    verdict(1),
    verdict(2, good=False),
    heartbeat(),
    Resend(run_id="a", token=1, after=0),
    TriggerRequest(run_id="a", token=1, can_id="7", not_after_ms=5),
]


def read(frames):
    with suppress(ValueError):
        return understand(frames) or parse_request(frames)
    return None


@QUICK
@given(st.sampled_from(SAMPLES), st.data())
def test_altered_message_is_refused_or_reads_back_the_same(sample, data):
    topic, body = sample.frames()
    fields = json.loads(body)
    fields[data.draw(st.sampled_from(sorted(fields)))] = data.draw(JSON)
    message = read([topic, json.dumps(fields).encode()])
    assert message is None or read(list(message.frames())) == message
    if isinstance(message, CanVerdict) and message.reason is None:
        assert fields["verdict"] == "pass"


@QUICK
@given(st.sampled_from(SAMPLES), st.integers(1, 50), st.lists(st.binary(), max_size=3))
def test_cut_off_messages_and_noise_are_refused(sample, lost, noise):
    topic, body = sample.frames()
    assert (read([topic, body[:-lost]]), read([topic, *noise]), read(noise)) == (None,) * 3


def test_reject_without_a_reason_cannot_be_taken_for_a_pass():
    fields = json.loads(verdict(1, good=False).frames()[1]) | {"reason": None}
    assert understand([b"verdict", json.dumps(fields).encode()]) is None


def test_schema_accepts_real_messages_and_the_documented_ones():
    schema = json.loads(CliRunner().invoke(main, ["schema"]).stdout)
    for sample in SAMPLES:
        topic, body = sample.frames()
        of_topic = schema["topics"][topic.decode()] | {"$defs": schema["$defs"]}
        jsonschema.validate(json.loads(body), of_topic)
    examples = re.findall(r"```json\n(.*?)```", (DOCS / "protocol.md").read_text(), re.DOTALL)
    assert len(examples) == len(schema["topics"])
    for example in examples:
        jsonschema.validate(json.loads(example), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(json.loads(examples[0]) | {"verdict": "maybe"}, schema)


def test_every_reason_has_its_documented_register_value():
    page = (DOCS / "modbus.md").read_text()
    assert all(f"| {REASONS[reason]} | `{reason}`" in page for reason in (*Reason, *Lapse))


def test_bridges_load_no_vision_library():
    code = (
        "import sys, canvision_edge.gate.modbus, canvision_edge.gate.ejector, "
        "canvision_edge.cli._watch; print({'cv2', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
