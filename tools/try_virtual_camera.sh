#!/bin/bash
# Runs virtual_camera.py with the real picamera2 and libcamera, in a throwaway Trixie root.
#
#     sudo tools/try_virtual_camera.sh NEW_FOLDER
set -euo pipefail
# shellcheck source=tools/debian_root.sh
. "$(dirname "$0")/debian_root.sh"
make_root trixie "${1:?Name a new folder.}"

in_root bash -euo pipefail -c "$(cat <<'INSIDE'
sed -n 's/ trixie main/ trixie-backports main/p' /etc/apt/sources.list >/etc/apt/sources.list.d/backports.list
apt-get update
apt-get install --yes --no-install-recommends python3-venv python3-prctl python3-libarchive-c \
    --target-release trixie-backports python3-libcamera libcamera-ipa
python3 -m venv --system-site-packages /venv
/venv/bin/pip install --no-compile /src av jsonschema OpenEXR piexif tqdm videodev2
/venv/bin/pip install --no-deps picamera2
PYTHONPATH=/src /venv/bin/python /src/tools/virtual_camera.py
INSIDE
)"
