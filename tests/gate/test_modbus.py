"""The bridge as a process. Every number here is from docs/modbus.md, and none from the code."""

import json
import re
import socket
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.gate.bench import PATIENCE_S, until
from tests.programs import needs

READ = bytes.fromhex("1234 0000 0006 01 03 000a 000e")


@pytest.fixture
def start_bridge(stack, tmp_path):
    def start(settings):
        (path := tmp_path / "modbus.toml").write_text(f"port = 0\n{settings}")
        command = [sys.executable, "-m", "canvision_edge", "modbus", "--config", path]
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
        stack.callback(process.kill)
        return process, json.loads(process.stderr.readline())["port"]

    return start


@needs("mbpoll")
def test_mbpoll_completes_the_handshake(start_station, start_bridge):
    bridge, port = start_bridge(
        f'subscribe = "{start_station().endpoint}"\ndefect_kinds = ["scratch", "dent"]\n'
        "trigger_ms = 9000\nmax_age_ms = 60000"
    )

    def mbpoll(*arguments):
        command = ["mbpoll", "-0", "-1", "-o", "10", "-p", port, *arguments]
        return subprocess.check_output(list(map(str, command)), text=True)

    def write(*values):
        mbpoll("-r", 0, "127.0.0.1", *values)

    def read():
        found = re.findall(r"\[(\d+)\]:\s+(\d+)", mbpoll("-r", 10, "-c", 14, "127.0.0.1"))
        return {int(address): int(value) for address, value in found}

    write(1)
    can_id, results = 0, []
    while len(results) < 2:
        until(lambda: read()[10] == 1)
        can_id += 1
        write(3, 2, can_id)
        registers = read()
        assert (registers[14], registers[15]) == (2, can_id)
        write(1)
        if registers[10] & 4:  # a busy machine may make the station seem silent for a moment
            assert can_id < 20
            continue
        assert registers[10] & 2
        registers = until(lambda: (now := read())[10] & 8 and now)
        assert (registers[16], registers[17]) == (2, can_id)
        results.append([registers[address] for address in (18, 19, 20, 22)])
        write(5)
        assert not read()[10] & 8
        write(1)
    assert results == [[1, 0, 0, 1], [0, 1, 2, 2]]
    until(lambda: read()[11] != registers[11])
    bridge.terminate()
    assert bridge.wait(PATIENCE_S) == 0


def exchange(port, request, source="127.0.0.1"):
    with (
        socket.create_connection(("127.0.0.1", port), PATIENCE_S, (source, 0)) as client,
        suppress(ConnectionError),
    ):
        client.sendall(request)
        return client.recv(300)
    return b""


def test_bytes_on_the_wire_and_the_guards(start_bridge, tmp_path):
    """Written by hand, so that a change of addressing or order in pymodbus shows."""
    _, port = start_bridge(f'subscribe = "ipc://{tmp_path}/none"\nshadow = true')

    def answer(pdu):
        request = bytes.fromhex(pdu)
        return exchange(port, b"\0\1\0\0\0%c\xff" % (len(request) + 1) + request)[7:].hex(" ", -2)

    reply = exchange(port, READ)
    assert reply[:11] + reply[13:] == bytes.fromhex("1234 0000 001f 01 03 1c 0020 0001") + bytes(22)
    assert answer("10 0000 0003 06 0003 0102 0304") == "1000 0000 03"
    assert answer("04 000a 0001") == "0402 0024", "shadow, and a missed trigger"
    assert answer("03 000e 0002") == "0304 0102 0304"
    assert answer("06 0012 0001") == "8602", "the verdict cannot be written"
    assert answer("03 000a 0020") == "8302"
    assert answer("05 0000 ff00") == "8501"
    assert answer("10 0000 0003 02 0001")[0] == "9"
    assert exchange(port, READ, source="127.0.0.2") == b""
    with socket.create_connection(("127.0.0.1", port), PATIENCE_S) as flood:
        with pytest.raises(ConnectionError):  # noqa: PT012
            for _ in range(10_000):
                flood.sendall(READ * 1000)
        assert len(exchange(port, READ)) == 37


def test_port_in_use_is_explained(canvision, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        settings = f'subscribe = "ipc://{tmp_path}/none"\nport = {holder.getsockname()[1]}'
        (tmp_path / "modbus.toml").write_text(settings)
        result = canvision("modbus", "--config", tmp_path / "modbus.toml", timeout=PATIENCE_S)
    assert (result.returncode, "`port` to a free one" in result.stderr) == (1, True)
