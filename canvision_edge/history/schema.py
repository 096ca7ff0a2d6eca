"""The tables.

Cans that share five minutes, a setup and an outcome form a tally. Totals are sums of tallies, and
a search picks tallies first and then reads their cans. So one index serves every combination of
filters, and a rare kind is found as quickly as a common one.
"""

VERSION = 1
SLOT_S = 300

VERDICTS = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS setups (
    id INTEGER PRIMARY KEY,
    lot TEXT NOT NULL,
    run_id TEXT NOT NULL,
    station TEXT NOT NULL,
    recipe TEXT NOT NULL,
    revision TEXT NOT NULL,
    models TEXT NOT NULL,    -- JSON: view to model id
    UNIQUE (lot, run_id, station, recipe, revision, models)
);
CREATE TABLE IF NOT EXISTS tallies (
    id INTEGER PRIMARY KEY,
    slot INTEGER NOT NULL,   -- seconds since the epoch, divided by SLOT_S
    setup INTEGER NOT NULL,
    challenge INTEGER NOT NULL,
    clock_synced INTEGER NOT NULL,
    reason TEXT NOT NULL,    -- empty for a pass
    kinds TEXT NOT NULL,     -- JSON: the kinds of defect on each can, sorted
    kept TEXT NOT NULL,      -- why photos were stored, or empty
    batch TEXT NOT NULL,
    cans INTEGER NOT NULL,
    first_s REAL NOT NULL,
    last_s REAL NOT NULL,
    UNIQUE (slot, setup, challenge, clock_synced, reason, kinds, kept, batch)
);
CREATE INDEX IF NOT EXISTS tallies_by_setup ON tallies (setup);
CREATE TABLE IF NOT EXISTS cans (
    id INTEGER PRIMARY KEY,
    tally INTEGER NOT NULL,
    at_s REAL NOT NULL,
    seq INTEGER NOT NULL,
    can_id TEXT NOT NULL,
    score REAL,
    latency_ms REAL NOT NULL,
    findings TEXT NOT NULL,  -- JSON: view to finding
    windows TEXT             -- JSON: view to box, for a can with defects or photos
);
CREATE INDEX IF NOT EXISTS cans_by_tally ON cans (tally);
CREATE INDEX IF NOT EXISTS cans_by_can_id ON cans (can_id, tally);
CREATE TABLE IF NOT EXISTS photos (
    can INTEGER NOT NULL,
    view TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    scores BLOB,             -- .npy
    jpeg BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS photos_by_can ON photos (can, view, bytes);
"""

# No write-ahead log here, because reading one needs free space on the disk.
RECORDS = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS labels (
    can INTEGER NOT NULL,
    view TEXT NOT NULL,
    recipe TEXT NOT NULL,
    label TEXT NOT NULL,     -- JSON
    verdict TEXT NOT NULL,   -- JSON: the can, which the cap may remove from the other file
    scores BLOB,
    jpeg BLOB NOT NULL,
    UNIQUE (can, view)
);
CREATE TABLE IF NOT EXISTS audit (
    id INTEGER PRIMARY KEY,
    at_s REAL NOT NULL,
    clock_synced INTEGER NOT NULL,
    who TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT NOT NULL     -- JSON
);
CREATE TABLE IF NOT EXISTS challenges (
    id INTEGER PRIMARY KEY,
    at_s REAL NOT NULL,
    clock_synced INTEGER NOT NULL,
    "by" TEXT NOT NULL,
    passed INTEGER NOT NULL,
    recipe TEXT NOT NULL,
    lot TEXT NOT NULL,
    detail TEXT NOT NULL,    -- JSON
    acknowledged_by TEXT,
    acknowledged_s REAL
);
"""
