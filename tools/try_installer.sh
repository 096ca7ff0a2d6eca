#!/bin/bash
# Installs, upgrades and uninstalls in a throwaway Debian root, and checks each result.
#
#     sudo tools/try_installer.sh bookworm|trixie NEW_FOLDER
set -euo pipefail
# shellcheck source=tools/debian_root.sh
. "$(dirname "$0")/debian_root.sh"
make_root "${1:?Name bookworm or trixie.}" "${2:?Name a new folder.}"

in_root bash -euxo pipefail -c "$(cat <<'INSIDE'
# Debian lacks python3-picamera2. Like the real one, this stand-in brings the system's NumPy.
mkdir -p /stand-in/{DEBIAN,usr/lib/python3/dist-packages} /repository
echo "import numpy" >/stand-in/usr/lib/python3/dist-packages/picamera2.py
printf '%s\n' "Package: python3-picamera2" "Version: 0" "Architecture: all" "Maintainer: nobody" \
    "Depends: python3-numpy" "Description: stand-in" >/stand-in/DEBIAN/control
dpkg-deb --build /stand-in /repository/stand-in.deb
cd /repository
{ cat /stand-in/DEBIAN/control; echo "Filename: ./stand-in.deb"; echo "Size: $(stat -c %s stand-in.deb)"
  echo "SHA256: $(sha256sum stand-in.deb | cut -d' ' -f1)"; } >Packages
echo "deb [trusted=yes] file:/repository ./" >/etc/apt/sources.list.d/stand-in.list
cd /
wanted=/etc/systemd/system/multi-user.target.wants

/src/systemd/install.sh
version='import numpy; print(numpy.__version__)'
test "$(/opt/canvision-edge/bin/python -c "$version")" = "$(python3 -c "$version")"
/opt/canvision-edge/bin/pip list 2>/dev/null | grep -i '^numpy\|opencv\|onnxruntime'
test "$(cd $wanted && echo canvision*)" = canvision-edge.service
for unit in /src/systemd/*.service; do
    unit=/etc/systemd/system/${unit##*/}
    test -z "$(systemd-analyze verify "$unit" 2>&1)"
    systemd-analyze security --offline=true --threshold=30 "$unit" | tail -1
done
# Until it is calibrated, the station exits with the status that stops systemd from restarting it.
status=0
runuser -u canvision -- canvision-edge run --config /etc/canvision-edge/station.toml || status=$?
test $status = 78
runuser -u canvision -- canvision-edge demo --count 4

echo "# mine" >>/etc/canvision-edge/station.toml
runuser -u canvision -- touch /var/lib/canvision-edge/side.cvmodel
sha256sum /etc/canvision-edge/* /var/lib/canvision-edge/* >/mine
before=$(readlink /opt/canvision-edge)
/src/systemd/install.sh
test ! -e "$before"
canvision-edge --version
sha256sum --check /mine

/src/systemd/install.sh --uninstall
/src/systemd/install.sh --uninstall
test -z "$(find /opt /usr/local/bin /etc/systemd -name 'canvision*')"
sha256sum --check /mine
INSIDE
)"
echo "The installer passed on $1."
