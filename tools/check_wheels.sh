#!/bin/bash
# Checks that the plain install needs no compiler on 64-bit Raspberry Pi OS. It installs nothing.
set -euo pipefail
cd "$(dirname "$0")/.."

# Python, the system's NumPy, and the newest glibc 2.x, of Bookworm and of Trixie.
for system in "3.11 1.24.2 36" "3.13 2.2.4 41"; do
    read -r python numpy glibc <<<"$system"
    platforms=(--platform manylinux2014_aarch64)
    for minor in $(seq 17 "$glibc"); do platforms+=(--platform "manylinux_2_${minor}_aarch64"); done
    echo "Python $python:"
    "${PYTHON:-python3}" -m pip install --dry-run --ignore-installed --target "$(mktemp -u)" \
        --only-binary :all: --python-version "$python" "${platforms[@]}" "numpy==$numpy" . | tail -1
done
