# shellcheck shell=bash
# Sourced by the scripts that work in a throwaway Debian root. They need root and debootstrap.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# make_root SUITE FOLDER: unless it exists. Copies the checkout to /src in it.
make_root() {
    root=$(realpath -m "$2")
    if [[ ! -e $root ]]; then
        debootstrap --variant=minbase --include=ca-certificates "$1" "$root"
        touch "$root/.throwaway"
    fi
    [[ -e $root/.throwaway ]] || { echo "$root is not a throwaway root. Name a new folder." >&2 && exit 1; }
    # The root reaches the network as this computer does, and starts no service.
    cp -L /etc/hosts /etc/resolv.conf "$root/etc"
    cp -L /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs"
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
    rm -rf "$root/src" && mkdir "$root/src"
    cp -r "$checkout"/{canvision_edge,config,docs,models,systemd,tools,pyproject.toml,README.md,LICENSE} "$root/src"
}

# in_root COMMAND...: its mounts and processes end with it.
in_root() {
    unshare --fork --pid --kill-child --mount-proc="$root/proc" chroot "$root" \
        env PATH=/usr/local/bin:/usr/sbin:/usr/bin LC_ALL=C.UTF-8 DEBIAN_FRONTEND=noninteractive "$@"
}
