"""The PLC's handshake, with no sockets."""

from hypothesis import given
from hypothesis import strategies as st

from canvision_edge.gate.config import ModbusConfig
from canvision_edge.gate.handshake import Handshake
from canvision_edge.gate.registers import Alarm, Control, Flag, Report, join, split
from canvision_edge.wire import Status
from tests.gate.bench import MS, QUICK, heartbeat, outcome

ON, TRIGGER, ACK, CLEAR = Control
READY = Status("there", online=True, heartbeat=heartbeat())


def enabled(**settings):
    handshake = Handshake(ModbusConfig(**settings))
    handshake.observe(READY, 0)
    handshake.write([ON, 0, 0])
    return handshake


def collect(handshake):
    while (report := handshake.read(0)).flags & Flag.RESULT_VALID:
        yield join(report.result_id_high, report.result_id_low)
        handshake.write([ON | ACK, 0, 0])
        handshake.write([ON, 0, 0])


ACTIONS = st.one_of(
    st.tuples(st.just("write"), st.integers(0, 15) | st.sampled_from([1, 3, 5]), st.integers(0, 6)),
    st.tuples(st.sampled_from(["result", "fired", "station"]), st.booleans(), st.just(0)),
    st.tuples(st.just("wait"), st.integers(0, 400), st.just(0)),
)


@QUICK
@given(st.lists(ACTIONS, min_size=20, max_size=80))
def test_whatever_the_plc_writes_a_pass_is_whole_fresh_and_its_own(actions):  # noqa: C901
    handshake, now_ns, bits, is_online = enabled(), 0, ON, True
    results, asked, taken, shown = {}, [], set(), 0
    for action, value, can_id in actions:
        before, was = handshake.read(now_ns), bits
        if action == "write":
            bits = value
            if (fire := handshake.write([bits, *split(can_id)])) is not None:
                assert (fire, before.flags & Flag.READY or not was & ON) == (can_id, True)
                assert is_online
                asked.append(fire)
        elif action == "fired" and asked:
            taken.update(asked[:1] * value)
            handshake.fired(asked.pop(0), taken=value)
        elif action == "result":
            seq = 70_000 + len(results)
            results[seq] = outcome(seq, good=value, at_ns=now_ns)
            handshake.add(results[seq])
        elif action == "station":
            is_online = value
            handshake.observe(READY if value else Status("there"), now_ns)
        elif action == "wait":
            now_ns += value * MS
        report = handshake.read(now_ns)
        assert all(0 <= register <= 0xFFFF for register in report)
        assert not report.flags & Flag.READY or (is_online and bits & ON and not bits & TRIGGER)
        if report.flags & Flag.TRIGGER_ACK:
            assert report.trigger_id_low in taken
            assert not report.flags & Flag.TRIGGER_MISSED
        seq = join(report.result_id_high, report.result_id_low)
        if before.flags & Flag.RESULT_VALID and bits & ON and not bits & ACK:
            assert seq == shown, "a result stays until it is acknowledged"
        if not report.flags & Flag.RESULT_VALID:
            assert report[6:] == Report()[6:]
            continue
        assert not bits & ACK
        assert seq == shown if before.flags & Flag.RESULT_VALID else seq > shown
        shown, can = seq, results[seq]
        assert report.passed == (can.passed and now_ns - can.triggered_ns[0] <= 500 * MS)
        assert report.passed == (report.reason == 0)


def test_buffer_holds_64_and_then_flags_an_overrun_until_it_is_cleared():
    handshake = enabled(buffered_results=64)
    for seq in range(1, 65):
        handshake.add(outcome(seq))
    assert (handshake.read(0).results, handshake.read(0).flags & Flag.OVERRUN) == (64, 0)
    handshake.add(outcome(65))
    assert list(collect(handshake)) == [1, *range(3, 66)]
    assert handshake.read(0).flags & Flag.OVERRUN
    handshake.write([ON | CLEAR, 0, 0])
    assert not handshake.read(0).flags & Flag.OVERRUN


def test_trigger_that_was_high_at_the_start_or_repeats_an_id_is_missed():
    handshake = Handshake(ModbusConfig())
    handshake.observe(READY, 0)
    fired = []
    for can_id in (7, 8, 8, 0):
        fired.append(handshake.write([ON | TRIGGER, 0, can_id]))
        assert bool(handshake.read(0).flags & Flag.TRIGGER_MISSED) == (fired[-1] is None)
        handshake.write([ON, 0, 0])
    assert fired == [None, 8, None, None]


def test_alarms_shadow_and_heartbeat():
    handshake = enabled(shadow=True)
    handshake.add(outcome(1))
    handshake.observe(Status("there", online=True, heartbeat=heartbeat(state="fault")), 600 * MS)
    report = handshake.read(600 * MS)
    assert (report.passed, report.reason, report.age_ms, report.heartbeat) == (0, 101, 600, 1)
    assert report.flags == Flag.READY | Flag.RESULT_VALID | Flag.SHADOW
    assert report.alarms == Alarm.STATION_FAULT | Alarm.VERDICT_LOST
