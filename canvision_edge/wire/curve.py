"""CURVE keys: making them, and putting them on sockets.

A station's folder holds ``station.key_secret``, and ``allowed/NAME.key`` for each client. A
client's folder holds ``client.key_secret`` and ``station.key``.
"""

import shutil
from pathlib import Path

import zmq
import zmq.auth
from zmq.auth.thread import ThreadAuthenticator
from zmq.utils import z85

from canvision_edge.core import ConfigError

Socket = zmq.Socket[bytes]


def make_station_keys(folder: Path) -> None:
    """Give the station a key pair, unless it has one."""
    folder.mkdir(mode=0o750, parents=True, exist_ok=True)
    (folder / "allowed").mkdir(exist_ok=True)
    if not (folder / "station.key_secret").exists():
        _make_pair(folder, "station")


def make_client_keys(folder: Path, name: str) -> Path:
    """List a client with the station, and return its own folder. It keeps any keys it has."""
    own = folder / "clients" / name
    own.mkdir(mode=0o750, parents=True, exist_ok=True)
    if not (own / "client.key_secret").exists():
        _make_pair(own, "client")
    shutil.copyfile(folder / "station.key", own / "station.key")
    shutil.copyfile(own / "client.key", folder / "allowed" / f"{name}.key")
    return own


def guard(context: zmq.Context[Socket], folder: Path) -> ThreadAuthenticator:
    """Admit only listed clients to the server sockets that ``context`` makes from now on."""
    secret = _read(folder / "station.key_secret")
    allowed = folder / "allowed"
    if not [_read(path) for path in allowed.glob("*.key")]:
        raise ConfigError(
            f"{allowed} lists no client. Add one: canvision-edge keys {folder} --client NAME"
        )
    authenticator = ThreadAuthenticator(context)
    authenticator.start()
    authenticator.configure_curve(location=allowed)
    context.setsockopt(zmq.CURVE_SECRETKEY, secret)
    context.setsockopt(zmq.CURVE_SERVER, 1)
    return authenticator


def client_options(folder: Path) -> dict[int, bytes]:
    """The socket options that identify a client and its station."""
    secret = _read(folder / "client.key_secret")
    return {
        zmq.CURVE_SECRETKEY: secret,
        zmq.CURVE_PUBLICKEY: zmq.curve_public(secret),
        zmq.CURVE_SERVERKEY: _read(folder / "station.key"),
    }


def _make_pair(folder: Path, name: str) -> None:
    (folder / f"{name}.key_secret").touch(mode=0o640)
    zmq.auth.create_certificates(folder, name)


def _read(path: Path) -> bytes:
    try:
        public, secret = zmq.auth.load_certificate(path)
    except (OSError, ValueError) as error:
        raise ConfigError(
            f"Cannot read the key {path}: {error}. Give a folder made by `canvision-edge keys`, "
            "which this user may read."
        ) from error
    key = secret if path.suffix == ".key_secret" else public
    if key is None or len(key) != 40 or not set(key) <= set(z85.Z85CHARS):
        raise ConfigError(f"The key {path} is damaged. Delete it, and run `canvision-edge keys`.")
    return key
