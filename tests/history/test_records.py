import shutil
import threading

import numpy as np
import pytest

from canvision_edge.datasets import read_dataset
from canvision_edge.history import History, HistoryError, Mark, NotStoredError, Search, Writer
from canvision_edge.simulation.cans import random_can, render
from canvision_edge.vision.inspector import Inspector
from tests.history.cans import LOG, config, entry, picture, seqs, store

DENT = Mark((30, 40, 25, 12), "dent / ../ 凹")


@pytest.fixture
def stored(folder):
    store(folder, [*(entry(n, "dent", image=picture(n)) for n in (1, 2, 3)), entry(4)])


def test_exported_labels_are_what_train_reads(stored, history, tmp_path):
    history.label(1, "side", good=False, by="operator")
    history.label(1, "side", good=True, by="quality")
    history.label(2, "side", good=False, marks=[DENT], by="quality")
    history.label(3, "side", good=False, by="quality")
    history.label(3, "top", good=True, by="quality")
    assert history.export_labels(tmp_path / "out") == {"side": 3, "top": 1}
    dataset = read_dataset(tmp_path / "out" / "side")
    assert not dataset.problems
    assert not dataset.warnings
    samples = sorted(dataset.for_training(), key=lambda sample: sample.path.name)
    assert [(s.label, [(m.box, m.kind) for m in s.marks]) for s in samples] == [
        ("good", []),
        ("defective", [(DENT.box, DENT.kind)]),
        ("defective", []),
    ]
    assert len({sample.part for sample in samples}) == 3
    with pytest.raises(HistoryError, match="not an empty folder"):
        history.export_labels(tmp_path / "out")


def test_labels_show_in_searches_and_are_audited(stored, history):
    label = history.label(2, "side", good=False, marks=[DENT], by="quality", note="<b>deep</b>")
    assert history.search(Search(can_id="c2")).cans[0].views[0].label == label
    assert [can.id for can in history.labelled(view="side")] == [2]
    assert history.labelled(view="top") == history.labelled(recipe="other") == ()
    history.unlabel(2, "side", by="operator")
    assert history.labelled() == ()
    lines = history.audit_log()
    assert [(line.who, line.action) for line in lines] == [
        ("operator", "unlabel"),
        ("quality", "label"),
    ]
    assert history.audit_log(before=lines[0].id)[0].detail["note"] == "<b>deep</b>"


@pytest.mark.parametrize(
    ("number", "view", "good", "mark", "words"),
    [
        (1, "side", True, DENT, "no defects"),
        (1, "side", False, Mark((150, 0, 20, 5), "dent"), "160×120"),
        (1, "side", False, Mark((1, 1, 0, 5), "dent"), "empty"),
        (1, "side", False, Mark((1, 1, 5, 5), " "), "no kind"),
        (1, "bottom", False, DENT, "No photo"),
        (4, "side", False, DENT, "No photo"),
        (9, "side", False, DENT, "not stored"),
    ],
)
def test_a_label_that_makes_no_sense_is_refused(stored, history, number, view, good, mark, words):
    with pytest.raises(HistoryError, match=words):
        history.label(number, view, good=good, marks=[mark], by="quality")
    assert history.audit_log() == ()


def test_a_failed_challenge_waits_for_its_acknowledgement(history):
    number = history.add_challenge(by="operator", passed=False, detail={"bad_passed": 1})
    (challenge,) = history.challenges()
    assert (challenge.passed, challenge.acknowledged_by) == (False, None)
    assert challenge.detail == {"bad_passed": 1}
    history.acknowledge_challenge(number, by="quality")
    assert history.challenges()[0].acknowledged_by == "quality"
    assert len(history.audit_log()) == 2
    with pytest.raises(NotStoredError):
        history.acknowledge_challenge(number + 1, by="quality")


def test_a_snapshot_taken_while_writing_is_consistent(folder, history, tmp_path):
    with Writer(folder, config(flush_s=0.01), LOG) as writer:
        writer.record(entry(0))
        assert writer.flush(60)
        feeder = threading.Thread(target=lambda: [writer.record(entry(n)) for n in range(1, 900)])
        feeder.start()
        history.snapshot(tmp_path / "copy")
        feeder.join()
    copy = History(tmp_path / "copy")
    assert seqs(copy.search(limit=1000)) == list(range(copy.totals().cans))[::-1] != []


def test_labels_restored_alone_keep_their_numbers(stored, folder, history, tmp_path):
    """A new can never takes the number, and so the label, of one from the backup."""
    history.label(3, "side", good=True, by="quality")
    jpeg = history.photo(3, "side").jpeg
    history.snapshot(tmp_path / "copy", verdicts=False)
    shutil.rmtree(folder)
    (tmp_path / "copy").rename(folder)
    store(folder, [entry(n) for n in range(5)])
    assert history.photo(3, "side").jpeg == jpeg
    assert not [view for can in history.search().cans for view in can.views if view.label]


def test_a_stored_photo_scores_as_the_frame_did(folder, history, side_model):
    inspector, rng = Inspector(side_model), np.random.default_rng(0)
    frames = [render(random_can(rng), "side", rng).image for _ in range(6)]
    store(folder, [entry(n, image=frame) for n, frame in enumerate(frames)], pass_every=1)
    changes = [
        inspector.inspect(history.photo(n, "side").image()).score - inspector.inspect(frame).score
        for n, frame in enumerate(frames, 1)
    ]
    assert np.median(np.abs(changes)) < 0.15
