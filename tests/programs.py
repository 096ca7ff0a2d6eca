"""Tests that need a program from outside Python."""

import os
import shutil

import pytest


def needs(*programs):
    """Skip where one is missing, but never in CI, which must run every test."""
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(
        bool(missing) and not os.environ.get("CI"), reason=f"needs {', '.join(missing)}"
    )
