#!/bin/bash
# Installs or upgrades canvision-edge on 64-bit Raspberry Pi OS, Bookworm or Trixie.
#
#     sudo systemd/install.sh               install, or upgrade to this checkout
#     sudo systemd/install.sh --uninstall   remove the program and its units
#
# Neither touches your files in /etc/canvision-edge and /var/lib/canvision-edge.
set -euo pipefail
umask 022

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
current=/opt/canvision-edge # a link to one of the releases
releases=/opt/canvision-edge-releases
settings=/etc/canvision-edge
data=/var/lib/canvision-edge
units=/etc/systemd/system
command=/usr/local/bin/canvision-edge

fail() {
    echo "Error: $*" >&2
    exit 1
}

# While an image is being built, there is no running systemd to tell.
if_booted() {
    if [[ -d /run/systemd/system ]]; then systemctl "$@"; fi
}

unit_names() {
    find "$1" -maxdepth 1 -name '*.service' -printf '%f\n'
}

remove_unit() {
    [[ -e $units/$1 ]] || return 0
    if_booted stop "$1"
    systemctl disable "$1"
    rm "$units/$1"
}

check_system() {
    # shellcheck source=/dev/null
    [[ $(. /etc/os-release && echo "${VERSION_CODENAME:-}") =~ ^(bookworm|trixie)$ ]] ||
        fail "This is neither Bookworm nor Trixie. Flash a current Raspberry Pi OS."
    [[ $(dpkg --print-architecture) =~ 64$ ]] ||
        fail "ONNX Runtime needs a 64-bit system. Flash Raspberry Pi OS (64-bit)."
}

# From apt, which pairs picamera2 with its libcamera.
install_packages() {
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        python3-picamera2 python3-venv procps systemd ||
        fail "apt cannot install python3-picamera2. Use Raspberry Pi OS, and check the network."
}

# Beside the release in use, so that a failure leaves that one running.
build_release() {
    mkdir -p "$releases"
    release=$(mktemp -d "$releases/XXXXXXXX")
    trap 'rm -rf "$release"' EXIT
    chmod 755 "$release"
    /usr/bin/python3 -m venv --system-site-packages "$release"
    # Another NumPy would break the packages that came from apt.
    numpy=$("$release/bin/python" -I -c 'import numpy; print(numpy.__version__)')
    "$release/bin/pip" install --no-cache-dir --only-binary :all: "numpy==$numpy" "$checkout" ||
        fail "pip cannot install canvision-edge. Check the network and the clock, and try again."
    "$release/bin/python" -I -c 'import cv2, gpiod, onnxruntime, picamera2, canvision_edge.cli' ||
        fail "The new release does not load. Run 'sudo apt full-upgrade', and try again."
    cp -r --no-preserve=mode "$checkout"/{config,docs,systemd} "$release"
    trap - EXIT
}

make_user_and_folders() {
    groupadd --force --system gpio
    id canvision &>/dev/null ||
        useradd --system --user-group --home-dir "$data" --shell /usr/sbin/nologin canvision
    usermod --append --groups video,gpio canvision
    mkdir -p "$settings"
    [[ -e $data ]] || install -d -o canvision -g canvision "$data"
    [[ -e $settings/station.toml ]] || install -m 644 "$checkout/config/pi.toml" "$settings/station.toml"
}

switch_to_release() {
    local unit first=yes
    if [[ -e $current ]]; then
        first=
        for unit in $(unit_names "$current/systemd/"); do
            [[ -e $release/systemd/$unit ]] || remove_unit "$unit"
        done
    fi
    ln -sfT "$release" "$current"
    ln -sfT "$current/bin/canvision-edge" "$command"
    install -m 644 "$release"/systemd/*.service "$units"
    # An upgrade keeps the choice of someone who has disabled the station.
    [[ -z $first ]] || systemctl enable canvision-edge.service
    if_booted daemon-reload
    for unit in $(unit_names "$release/systemd/"); do
        if_booted try-restart "$unit" || echo "$unit did not start again: see journalctl -u $unit" >&2
    done
    find "$releases" -mindepth 1 -maxdepth 1 ! -path "$release" -exec rm -rf {} +
}

uninstall() {
    local unit
    if [[ -e $current ]]; then
        for unit in $(unit_names "$current/systemd/"); do remove_unit "$unit"; done
    fi
    if_booted daemon-reload
    rm -rf "$command" "$current" "$releases"
    echo "Removed canvision-edge. Kept $settings, $data and the user canvision."
}

[[ $* == "" || $* == --uninstall ]] || fail "Usage: sudo $0 [--uninstall]"
[[ $EUID == 0 ]] || fail "This needs root. Run: sudo $0 $*"
if [[ $* == --uninstall ]]; then
    uninstall
    exit
fi
check_system
install_packages
build_release
make_user_and_folders
switch_to_release
echo "Installed $("$command" --version)."
echo "Next: edit $settings/station.toml, and run: sudo -u canvision canvision-edge doctor"
