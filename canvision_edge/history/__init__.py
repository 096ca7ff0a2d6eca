"""Stored verdicts, photos, labels and the audit log. docs/history.md is the manual."""

from canvision_edge.history.audit import AuditLine, Challenge
from canvision_edge.history.config import HistoryConfig
from canvision_edge.history.database import HistoryError, NotStoredError
from canvision_edge.history.entries import Entry, Kept, ViewEntry
from canvision_edge.history.photos import Photo
from canvision_edge.history.reader import History
from canvision_edge.history.recent import Places, Scores, WhatIf
from canvision_edge.history.search import Search
from canvision_edge.history.stored import Can, CanView, Label, Mark, Page
from canvision_edge.history.totals import Lot, LotReport, Period, Setup, Totals
from canvision_edge.history.writer import Status, Writer

__all__ = [
    "AuditLine",
    "Can",
    "CanView",
    "Challenge",
    "Entry",
    "History",
    "HistoryConfig",
    "HistoryError",
    "Kept",
    "Label",
    "Lot",
    "LotReport",
    "Mark",
    "NotStoredError",
    "Page",
    "Period",
    "Photo",
    "Places",
    "Scores",
    "Search",
    "Setup",
    "Status",
    "Totals",
    "ViewEntry",
    "WhatIf",
    "Writer",
]
