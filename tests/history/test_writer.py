import sqlite3
from contextlib import closing

import numpy as np
import pytest

from canvision_edge.core import Reason
from canvision_edge.history import Kept, NotStoredError, Search, Writer
from canvision_edge.history.clock import clock_is_synced
from canvision_edge.history.keeping import Keeper
from canvision_edge.history.writer import BACKLOG_CANS
from tests.history.cans import CONFIG, LOG, config, entry, picture, seqs, store

IMAGE = picture(0)


def folder_mb(folder):
    return sum(file.stat().st_size for file in folder.iterdir()) / 1e6


def test_photos_are_kept_of_rejects_near_misses_and_a_sample(folder, history):
    passes = [entry(n, image=IMAGE) for n in range(1, 7)]
    others = [entry(7, score=0.85, image=IMAGE), entry(8, "dent", image=IMAGE), entry(9, "dent")]
    store(folder, [*passes, *others], pass_every=3)
    kept = {can.seq: can.kept for can in history.search(Search(with_photos=True)).cans}
    assert kept == {3: Kept.SAMPLE, 6: Kept.SAMPLE, 7: Kept.NEAR_MISS, 8: Kept.REJECT}


def test_a_flood_of_rejects_is_rationed():
    keeper = Keeper(config(photos_per_minute=20))
    flood = entry(1, "dent", image=IMAGE)
    kept = sum(bool(keeper.choose(flood, 1000 + n / 20)) for n in range(12_000))
    assert kept == pytest.approx(20 + 10 * 20, abs=1)
    assert keeper.skipped == 12_000 - kept


def test_a_flood_of_bad_images_leaves_room_for_a_defect():
    keeper = Keeper(config(photos_per_minute=20))
    dark = entry(1, reason=Reason.BAD_IMAGE, image=IMAGE)
    assert sum(bool(keeper.choose(dark, 1000 + n / 20)) for n in range(1000)) == 7
    assert keeper.choose(entry(1, "dent", image=IMAGE), 1050) is Kept.REJECT


def test_the_next_cans_are_kept_for_teaching_past_the_ration(folder, history):
    with Writer(folder, config(photos_per_minute=0), LOG) as writer:
        writer.keep_next(3, "beans")
        writer.record(entry(0, reason=Reason.CAMERA_FAULT))
        assert writer.status.to_keep == 3
        for n in range(1, 6):
            writer.record(entry(n, "anomaly", image=IMAGE))
        assert writer.flush(60)
        assert writer.status.to_keep == 0
        assert seqs(history.search(Search(batch="beans", with_photos=True))) == [3, 2, 1]


def test_verdicts_wait_for_their_batch_and_closing_writes_them(folder, history):
    with Writer(folder, config(flush_s=60), LOG) as writer:
        assert writer.flush(60)
        writer.record(entry(1, clock_synced=None))
        assert history.totals().cans == 0
    assert history.can(1).clock_synced == clock_is_synced()


def test_recording_goes_on_while_the_disk_is_stuck(folder, history):
    """With the file locked, the queue fills, the rest are counted, and the gap is audited."""
    store(folder, [])
    with closing(sqlite3.connect(folder / "verdicts.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        with Writer(folder, CONFIG, LOG) as writer:
            can = entry(1)
            for _ in range(BACKLOG_CANS + 5):
                writer.record(can)
            assert (writer.status.written, writer.status.lost_verdicts) == (0, 5)
            assert "too slow" in writer.status.alarm
            other.rollback()
            assert writer.flush(120)
    assert history.totals().cans == BACKLOG_CANS
    assert history.audit_log()[0].detail == {"cans": 5}


def test_one_odd_verdict_costs_only_itself(folder, history):
    odd = entry(2, "dent", image=np.zeros((4, 4), np.float64))
    status = store(folder, [entry(1), odd, entry(3)])
    assert (seqs(history.search()), status.lost_verdicts) == ([3, 1], 1)


def test_the_cap_deletes_the_oldest_photos_but_no_label(folder, history):
    with Writer(folder, config(cap_mb=10), LOG) as writer:
        for n in range(1, 201):
            writer.record(entry(n, "dent", image=IMAGE))
            if n % 10 == 0:
                assert writer.flush(60)
                assert folder_mb(folder) <= 10
            if n == 10:
                history.label(1, "side", good=True, by="quality")
    kept = seqs(history.search(Search(with_photos=True), limit=200))
    assert 30 < len(kept) < 100
    assert kept == list(range(200, 200 - len(kept), -1))
    assert history.totals().cans == len(history.search(limit=200).cans) == 200
    assert history.photo(1, "side").image().shape == IMAGE.shape
    with pytest.raises(NotStoredError):
        history.photo(2, "side")


def test_the_cap_deletes_the_oldest_verdicts_but_not_their_totals(folder, history):
    store(folder, [entry(0, "dent", image=IMAGE)])
    history.label(1, "side", good=True, by="quality")
    with Writer(folder, config(cap_mb=10), LOG) as writer:
        for n in range(1, 12_000):
            writer.record(entry(n, can_id=f"{n:0400}"))
            if n % 2000 == 0:
                assert writer.flush(120)
                assert folder_mb(folder) <= 10
    with pytest.raises(NotStoredError):
        history.can(2)
    assert history.can(1).views[0].label.good
    assert history.totals().cans == 12_000


def test_a_new_lot_for_every_can_stays_within_the_cap(folder, history):
    cans = [entry(n, lot=f"{n:0500}") for n in range(8000)]
    store(folder, cans, cap_mb=10)
    assert folder_mb(folder) <= 10
    assert history.lots(1)[0].lot == cans[-1].lot


def test_a_lowered_cap_shrinks_the_file(folder):
    store(folder, [entry(n, "dent", image=IMAGE) for n in range(150)])
    assert folder_mb(folder) > 13
    with Writer(folder, config(cap_mb=10), LOG) as writer:
        for _ in range(20):
            assert writer.flush(60)
    assert folder_mb(folder) <= 10


def test_photos_stop_before_the_disk_is_full(folder, history):
    status = store(folder, [entry(1, "dent", image=IMAGE)], reserve_mb=10**12)
    assert "photos are not being stored" in status.alarm
    assert (status.written, status.lost_photos) == (1, 1)
    assert not history.can(1).views[0].has_photo
