"""The subscriber's states, with no sockets and a clock of the test's own."""

from hypothesis import given
from hypothesis import strategies as st

from canvision_edge.wire.messages import Answer
from canvision_edge.wire.offset import Offset
from canvision_edge.wire.sequence import Sequencer
from tests.gate.bench import MS, QUICK, heartbeat, verdict

MAX_AGE_MS = 100


def answer(sent_ms, clock_ms, *, run_id="a", seq=0):
    return Answer(
        station="s", run_id=run_id, seq=seq, token=sent_ms * MS, clock_ms=clock_ms, refused=None
    )


def joined():
    sequencer = Sequencer("there", MAX_AGE_MS, 0)
    sequencer.published(heartbeat(), 0)
    sequencer.answered(answer(0, 0), 0)
    return sequencer


def drain(sequencer, now_ms):
    return list(iter(lambda: sequencer.pop(now_ms * MS), None))


EVENTS = st.one_of(
    st.tuples(st.sampled_from(["good", "good", "bad"]), st.sampled_from([0, 1, 1, 2])),
    st.tuples(st.sampled_from(["wait", "deliver", "deliver", "resend", "ask"]), st.integers(0, 80)),
    st.tuples(st.just("read"), st.just(0)),
    st.tuples(st.just("restart"), st.integers(-(10**9), 10**9)),
)


@QUICK
@given(st.lists(EVENTS, min_size=20, max_size=80))
def test_each_can_has_one_outcome_in_order_and_passes_only_on_its_own_fresh_pass(events):  # noqa: C901
    """Verdicts are lost, doubled and delayed, and each run has a clock of its own."""
    sequencer, now, run, skew = joined(), 0, "a", 0
    cans, born, wire, seen = {"a": []}, {}, [], []

    def read():
        for can in drain(sequencer, now):
            seen.append((can.run_id, can.seq))
            if can.passed:
                assert can.message == cans[can.run_id][can.seq - 1]
                assert can.message.verdict == "pass"
                assert now - born[can.run_id, can.seq] <= MAX_AGE_MS

    def deliver(count):
        for message in wire[:count]:
            sequencer.published(message, now * MS)
        del wire[:count]

    for event, number in events:
        if event in {"good", "bad"}:
            seq = len(cans[run]) + 1
            cans[run].append(
                verdict(seq, run_id=run, good=event == "good", triggered_ms=now + skew)
            )
            born[run, seq] = now
            wire += cans[run][-1:] * number
        elif event == "wait":
            now += number
        elif event == "deliver":
            deliver(number)
        elif event == "resend" and born:
            old_run, seq = list(born)[number % len(born)]
            sequencer.answered(cans[old_run][seq - 1], now * MS)
        elif event == "ask":
            reply, now = answer(now, now + number // 3 + skew, run_id=run), now + number
            sequencer.answered(reply, now * MS)
        elif event == "restart":
            wire.append(heartbeat(len(cans[run]), run_id=run))
            run, skew = run + "+", number
            cans[run] = []
        elif event == "read":
            read()
    wire.append(heartbeat(len(cans[run]), run_id=run))
    deliver(len(wire))
    now += MAX_AGE_MS
    read()
    assert seen == list(born)


@QUICK
@given(
    st.integers(-(10**15), 10**15),
    st.floats(-0.0009, 0.0009),
    st.lists(st.tuples(*[st.integers(0, 10**9)] * 3), min_size=1),
    st.integers(0, 10**11),
)
def test_offset_holds_the_truth_whatever_the_skew_drift_and_delays(skew_ns, drift, trips, at_ns):
    def there_ms(here_ns):
        return (here_ns * (1 + drift) + skew_ns) // 1000 / 1000

    now_ns, offset = 0, None
    for pause_ns, out_ns, back_ns in trips:
        sent_ns = now_ns + pause_ns
        now_ns = sent_ns + out_ns + back_ns
        measured = Offset.measure(sent_ns, there_ms(sent_ns + out_ns), now_ns)
        offset = offset.narrowed(measured) if offset else measured
    earliest_ns, latest_ns = offset.here_ns(there_ms(at_ns))
    assert earliest_ns <= at_ns <= latest_ns
    assert offset.there_ms(at_ns) <= there_ms(at_ns)


def test_gap_holds_back_later_cans_until_it_is_filled():
    sequencer = joined()
    sequencer.published(verdict(2), 0)
    assert (drain(sequencer, 10), sequencer.wanted()) == ([], (0, True))
    sequencer.answered(verdict(1), 20 * MS)
    assert [(can.seq, can.passed) for can in drain(sequencer, 20)] == [(1, True), (2, True)]


def test_gap_is_given_up_while_later_cans_are_still_fresh():
    sequencer = joined()
    sequencer.published(verdict(2), 0)
    assert [can.reason for can in drain(sequencer, 50)] == ["missing", None]
    sequencer.answered(verdict(1), 60 * MS)
    assert drain(sequencer, 60) == []


def test_pass_goes_stale_while_it_waits_to_be_read():
    sequencer = joined()
    sequencer.published(verdict(1), 0)
    assert [can.reason for can in drain(sequencer, 101)] == ["stale"]


def test_pass_of_unknown_age_is_stale():
    sequencer = Sequencer("there", MAX_AGE_MS, 0)
    sequencer.published(verdict(1), 0)
    assert [can.reason for can in drain(sequencer, 100)] == ["stale"]


def test_joining_fetches_the_cans_since_it_began_and_counts_the_rest():
    sequencer = Sequencer("there", MAX_AGE_MS, 1000 * MS)
    sequencer.published(heartbeat(500), 1010 * MS)
    for seq, at_ms in ((499, 990), (500, 1005)):
        sequencer.answered(verdict(seq, triggered_ms=at_ms), 1010 * MS)
    sequencer.answered(answer(1010, 1010), 1010 * MS)
    assert [(can.seq, can.passed) for can in drain(sequencer, 1060)] == [(500, True)]
    assert sequencer.status(1060 * MS).skipped == 499


def test_station_is_ready_only_while_it_both_beats_and_answers():
    sequencer = joined()
    assert [sequencer.status(ms * MS).ready for ms in (499, 500)] == [True, False]
    sequencer.answered(answer(1400, 1400), 1400 * MS)
    assert [sequencer.status(ms * MS).ready for ms in (1499, 1500)] == [True, False]


def test_slow_reader_is_bounded():
    sequencer = joined()
    for seq in range(1, 4101):
        sequencer.published(verdict(seq), 0)
    assert [can.reason for can in drain(sequencer, 0)] == ["missing"] * 4 + [None] * 4096
