#!/bin/sh
# Install all that development needs into .venv, then check format, lint, types, imports and tests.
# Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
python3 -m venv .venv
. .venv/bin/activate
pip install --quiet --editable ".[dev]"
pip install --quiet --no-deps picamera2 # only read, to hold the simulated camera to its signatures
ruff format --check
ruff check
mypy
lint-imports
pytest "$@"
