#!/bin/sh
# Install canvision-edge into .venv and run the demo. Arguments go to `canvision-edge demo`.
set -eu
root=$(dirname "$0")/..
python3 -m venv "$root/.venv"
"$root/.venv/bin/pip" install --quiet --editable "$root"
exec "$root/.venv/bin/canvision-edge" demo "$@"
