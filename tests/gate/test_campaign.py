"""A short fault campaign: every fault once, on each kind of line."""

import re
import subprocess
import sys
from pathlib import Path

from tests.programs import needs

pytestmark = needs("cc")


def campaign(*options):
    command = [sys.executable, "-m", "benchmarks.campaign", "--cans=0", "--rate=2400", *options]
    root = Path(__file__).parents[2]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


def test_no_can_goes_wrong_and_every_line_recovers():
    result = campaign("--rounds=1", "--longest-fault-s=0.3")
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"55 faults, \d+ s: 0 violations", result.stdout)


def test_campaign_fails_without_the_ejectors_length_check():
    result = campaign(
        "--gate=encoder",
        "--fault=cans touching",
        "--rounds=3",  # a busy machine may make every verdict of one round late
        "--longest-fault-s=0.1",
        "--without=length-check",
    )
    assert result.returncode == 1
    assert "passed without its own pass, after: cans touching" in result.stdout
