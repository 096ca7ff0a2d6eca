"""Verdicts to store, and a writer that stores them."""

from datetime import UTC, datetime

import numpy as np
import structlog

from canvision_edge.core import Defect, Finding, Reason
from canvision_edge.history import Entry, HistoryConfig, ViewEntry, Writer

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC).timestamp()
WINDOW = (10, 20, 100, 80)
CONFIG = HistoryConfig(timezone="UTC", reserve_mb=0, photos_per_minute=100_000)
LOG = structlog.wrap_logger(structlog.ReturnLogger()).bind()


def config(**changes):
    return HistoryConfig.model_validate(CONFIG.model_dump() | changes)


def picture(seed):
    """Noise, which makes a JPEG of about 50 kB."""
    return np.random.default_rng(seed).integers(0, 256, (120, 160, 3), np.uint8)


def entry(seq, *kinds, reason=None, score=0.1, image=None, box=(30, 40, 10, 10), **fields):
    """A can whose side has these kinds of defect, or this reason or score, and whose top passes."""
    if kinds:
        reason, score = Reason.DEFECT, max(score, 1.5)
    elif reason:
        score = None
    finding = Finding(reason, score, tuple(Defect(box, kind, score) for kind in kinds))
    scores = np.full((5, 6), score or 0, np.float32)
    usual = {"run_id": "run", "can_id": f"c{seq}", "at_s": NOON + seq, "clock_synced": True}
    return Entry(
        station="line-1",
        seq=seq,
        reason=reason,
        score=score,
        latency_ms=12.5,
        views=(
            ViewEntry("side", "m-side", finding, image, scores, WINDOW),
            ViewEntry("top", "m-top", Finding(None, 0.05), image, scores, WINDOW),
        ),
        **usual | fields,
    )


def store(folder, entries, **changes):
    """Write these, and return the writer's last status."""
    with Writer(folder, config(**changes), LOG) as writer:
        for each in entries:
            writer.record(each)
        assert writer.flush(120), writer.status
    return writer.status


def seqs(page):
    return [can.seq for can in page.cans]
