"""Kills, and disks that fail. Limits and permissions are changed only in child processes."""

import multiprocessing
import os
import random
import resource
import sqlite3
import tempfile
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from canvision_edge.history import History, HistoryError, Search, Writer
from tests.history.cans import CONFIG, LOG, config, entry, picture, seqs, store

IMAGE = picture(0)
PROCESSES = multiprocessing.get_context("spawn")
NOBODY = 65534


def in_child(function, folder):
    child = PROCESSES.Process(target=function, args=(folder,))
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0


def write_for_ever(folder, run_id, pipe):
    with Writer(folder, config(cap_mb=10, flush_s=0.01), LOG) as writer:
        for n in count():
            writer.record(entry(n, "dent", image=IMAGE, run_id=run_id))
            if n % 4 == 3 and writer.flush(60):
                pipe.send(n)
                can = History(folder).find(run_id, n, f"c{n}")
                if n % 40 == 3:
                    History(folder).label(can.id, "side", good=True, by="quality")


def test_a_kill_at_any_moment_loses_nothing_that_was_flushed(folder, history):
    rng = random.Random(0)
    for run_id in map(str, range(6)):
        ours, theirs = PROCESSES.Pipe(duplex=False)
        child = PROCESSES.Process(target=write_for_ever, args=(folder, run_id, theirs))
        child.start()
        theirs.close()
        try:
            flushed = [ours.recv() for _ in range(rng.randint(5, 10))][-1]
            assert history.find(run_id, flushed, f"c{flushed}")  # read from another process
            time.sleep(rng.uniform(0, 0.03))
        finally:
            child.kill()
            child.join()
        assert store(folder, [], cap_mb=10).alarm is None
        found = seqs(history.search(Search(run_id=run_id), limit=1000))
        assert found[-flushed - 1 :] == list(range(flushed, -1, -1))
        assert len(history.labelled()) == len(history.audit_log())
        with closing(sqlite3.connect(folder / "verdicts.sqlite")) as db:
            assert db.execute(
                """SELECT (SELECT * FROM pragma_integrity_check),
                   (SELECT count(*) FROM photos WHERE can NOT IN (SELECT id FROM cans)),
                   (SELECT sum(cans) FROM tallies) - (SELECT count(*) FROM cans)"""
            ).fetchone() == ("ok", 0, 0)
        assert {file.name for file in folder.iterdir()} <= {
            *("verdicts.sqlite", "records.sqlite", "records.sqlite-journal")
        }


def fill_the_disk(folder):
    history, usual = History(folder), resource.getrlimit(resource.RLIMIT_FSIZE)
    with Writer(folder, config(flush_s=60), LOG) as writer:
        writer.record(entry(1))
        history.audit("quality", "login")
        assert writer.flush(60)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
        writer.record(entry(2, "dent", image=IMAGE))
        writer.record(entry(3))
        assert not writer.flush(60)
        status = writer.status
        with pytest.raises(HistoryError, match="free space"):
            history.audit("quality", "login")
        during = seqs(history.search())
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        assert "free space" in status.alarm
        assert (status.lost_verdicts, status.lost_photos, during) == (2, 1, [1])
        assert writer.flush(60)
        assert writer.status.alarm is None
        writer.record(entry(4))


def test_a_disk_that_takes_no_more_raises_an_alarm_until_it_does(folder, history):
    in_child(fill_the_disk, folder)
    assert seqs(history.search()) == [4, 1]
    assert history.audit_log()[0].detail == {"cans": 2}


def start_read_only(_):
    if os.geteuid() == 0:  # root ignores permissions. First, load what another user may not read.
        with tempfile.TemporaryDirectory() as scratch:
            store(Path(scratch), [entry(1)])
            History(Path(scratch)).search()
        os.setuid(NOBODY)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        store(folder, [entry(1)])
        for path in (*folder.iterdir(), folder):
            path.chmod(0o500)
        with Writer(folder, CONFIG, LOG) as writer:
            writer.record(entry(2))
            assert not writer.flush(60)
            assert "may write" in writer.status.alarm
            assert seqs(History(folder).search()) == [1]
            for path in (folder, *folder.iterdir()):
                path.chmod(0o700)
            writer.record(entry(3))
            assert writer.flush(60)
            assert (writer.status.alarm, writer.status.lost_verdicts) == (None, 1)
        assert seqs(History(folder).search()) == [3, 1]


def test_a_read_only_folder_raises_an_alarm_until_it_is_writable():
    in_child(start_read_only, None)


def spoil(path, start):
    content = path.read_bytes()
    path.write_bytes(content[:start] + b"\xff" * (len(content) - start))


@pytest.mark.parametrize("start", [0, 8192])
def test_corrupt_verdicts_are_set_aside_and_labels_survive(folder, history, start):
    store(folder, [entry(1, "dent", image=IMAGE)])
    history.label(1, "side", good=True, by="quality")
    spoil(folder / "verdicts.sqlite", start)
    status = store(folder, [entry(2)])
    assert "damaged" in status.alarm
    assert seqs(history.search()) == [2]
    assert [can.seq for can in history.labelled()] == [1]
    assert list(folder.glob("verdicts.damaged-*.sqlite"))


@pytest.mark.parametrize("start", [0, 8192])
def test_corrupt_records_raise_an_alarm_until_someone_removes_them(folder, history, start):
    history.audit("quality", "login")
    spoil(folder / "records.sqlite", start)
    assert "Restore a backup" in store(folder, [entry(1)]).alarm
    history.audit("quality", "login")
    (damaged,) = folder.glob("records.damaged-*")
    damaged.unlink()
    assert store(folder, [entry(2)]).alarm is None
    assert seqs(history.search()) == [2, 1]


def test_files_removed_under_the_writer_are_made_again(folder, history):
    with Writer(folder, CONFIG, LOG) as writer:
        assert writer.flush(60)
        folder.rename(folder.with_name("elsewhere"))
        writer.record(entry(1))
        assert writer.flush(60)
        assert seqs(history.search()) == [1]


def test_a_newer_schema_is_refused_by_name_and_left_alone(folder, history):
    store(folder, [entry(1)])
    path = folder / "verdicts.sqlite"
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 7")
    before = path.read_bytes()
    with pytest.raises(HistoryError, match=r"verdicts\.sqlite has schema version 7"):
        history.search()
    with Writer(folder, CONFIG, LOG) as writer:
        writer.record(entry(2))
        assert not writer.flush(60)
        assert "schema version 7" in writer.status.alarm
    assert path.read_bytes() == before
