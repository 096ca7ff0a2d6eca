"""The subscriber, the request channel and the keys, over real sockets."""

import json
import shutil
import time
from contextlib import closing

import pytest
import zmq
from click.testing import CliRunner

from canvision_edge.cli import main
from canvision_edge.core import ConfigError
from canvision_edge.devices.timer import TimerTrigger
from canvision_edge.simulation.network import Relay
from canvision_edge.wire import Subscriber
from canvision_edge.wire.endpoints import request_endpoint
from canvision_edge.wire.messages import Resend, TriggerRequest, clock_ms
from tests.gate.bench import HERE, PATIENCE_S, THERE, until

FIXED = f"tcp://{THERE}:15556"


@pytest.fixture
def subscribe(stack):
    return lambda *endpoints, **options: stack.enter_context(
        Subscriber(*endpoints, **{"max_age_ms": 60_000} | options)
    )


def become(subscriber, *, ready):
    def look():
        assert subscriber.receive(0.01) is None
        return all(station.ready == ready for station in subscriber.stations)

    until(look)


def take(subscriber, count):
    return [subscriber.receive(PATIENCE_S) for _ in range(count)]


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_follows_two_stations_and_fetches_what_one_never_published(start_station, subscribe):
    first, second = start_station(), start_station()
    second.publisher.is_losing = True
    subscriber = subscribe(first.endpoint, second.endpoint)
    first.see("a", "b")
    second.see("c", "d")
    cans = sorted(take(subscriber, 4), key=lambda can: can.endpoint != first.endpoint)
    assert [(can.can_id, can.passed) for can in cans] == list(
        zip("abcd", [True, False] * 2, strict=True)
    )
    assert cans[1].defect.kind == "dent"


def test_cans_published_just_after_a_restart_of_either_side_are_accounted_for(
    start_station, subscribe
):
    """ZeroMQ drops them, since nobody has joined yet. Nothing here sleeps to let it."""
    subscriber = subscribe(FIXED)
    for run in "ab":
        station = start_station(FIXED)
        station.see(*(f"{run}{n}" for n in range(3)))
        assert [can.can_id for can in take(subscriber, 3)] == [f"{run}{n}" for n in range(3)]
        if run == "a":
            station.close()
    time.sleep(0.01)
    restarted = subscribe(FIXED)
    station.see("last")
    cans = [restarted.receive(PATIENCE_S)]
    while cans[-1].can_id != "last":
        cans += take(restarted, 1)
    assert restarted.stations[0].skipped + len(cans) == 4


def test_connection_cut_without_closing_drops_ready_and_old_passes_are_not_acted_on(
    stack, start_station, subscribe
):
    station = start_station(FIXED, request_port=15557)
    relay = stack.enter_context(closing(Relay(HERE, THERE, [15556, 15557])))
    subscriber = subscribe(f"tcp://{HERE}:15556", max_age_ms=100)
    become(subscriber, ready=True)
    with relay.cut():
        station.see("during")
        become(subscriber, ready=False)
        time.sleep(0.1)
    (can,) = take(subscriber, 1)
    assert (can.seq, can.reason in {"stale", "missing"}) == (1, True)
    become(subscriber, ready=True)


def test_ipc(start_station, subscribe, tmp_path_factory):
    station = start_station(f"ipc://{tmp_path_factory.mktemp('ipc')}/s")
    subscriber = subscribe(station.endpoint)
    station.see("a")
    assert next(iter(subscriber)).passed


@pytest.fixture
def dealer(stack):
    context = stack.enter_context(zmq.Context())

    def connect(station):
        socket = stack.enter_context(context.socket(zmq.DEALER))
        socket.rcvtimeo, socket.linger = PATIENCE_S * 1000, 0
        socket.connect(request_endpoint(station.endpoint, station.publisher.request_port))
        return socket

    return connect


def ask(socket, *frames):
    socket.send_multipart(frames)
    return json.loads(socket.recv_multipart()[1])


def test_bad_requests_are_refused_and_trigger_nothing(start_station, dealer):
    socket = dealer(start_station())
    run_id = ask(socket, b"hello")["run_id"]

    def trigger(run_id, within_ms):
        when = clock_ms() + within_ms
        request = TriggerRequest(run_id=run_id, token=5, can_id="7", not_after_ms=when)
        return ask(socket, *request.frames())["refused"]

    assert ask(socket, b"trigger", b"{}")["refused"] == "malformed"
    assert [trigger("old", 60_000), trigger(run_id, -1)] == ["other_run", "expired"]
    assert ask(socket, b"resend", b"{}", b"extra")["seq"] == 0
    assert trigger(run_id, 60_000) is None
    socket = dealer(start_station(trigger=TimerTrigger(0.001)))
    assert trigger(ask(socket, b"")["run_id"], 60_000) == "no_triggers"


def test_oversized_request_loses_its_connection(start_station, dealer):
    socket = dealer(start_station())
    with socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor:
        socket.send_multipart([b"resend", b" " * 2000])
        assert monitor.poll(PATIENCE_S * 1000)
        socket.disable_monitor()


def test_flood_is_refused_while_others_are_served(start_station, subscribe, dealer):
    station = start_station()
    subscriber, socket = subscribe(station.endpoint), dealer(station)
    station.see(*range(60))
    take(subscriber, 60)
    request = Resend(run_id=ask(socket, b"")["run_id"], token=1, after=0)

    def is_refused():
        for _ in range(20):
            socket.send_multipart(request.frames())
        replies = iter(lambda: socket.poll(20) and socket.recv_multipart(), 0)
        return any(json.loads(body).get("refused") == "flood" for _, body in replies)

    until(is_refused)
    station.publisher.is_losing = True
    station.see("next")
    assert take(subscriber, 1)[0].passed


def test_only_listed_clients_get_in(tmp_path, start_station, subscribe):
    assert invoke("keys", tmp_path, "--client=plc", "--client=gone").exit_code == 0
    secret = (tmp_path / "station.key_secret").read_bytes()
    assert invoke("keys", tmp_path, "--client=línea").exit_code == 0
    assert (tmp_path / "station.key_secret").read_bytes() == secret
    assert not any(path.stat().st_mode & 0o007 for path in tmp_path.rglob("*.key_secret"))
    (tmp_path / "allowed/gone.key").unlink()
    station = start_station(keys=tmp_path)
    strangers = [
        subscribe(station.endpoint, keys=keys) for keys in (None, tmp_path / "clients/gone")
    ]
    listed = subscribe(station.endpoint, keys=tmp_path / "clients/línea")
    station.see("a")
    assert take(listed, 1)[0].passed
    assert [(s.receive(0.2), s.stations[0].heartbeat) for s in strangers] == [(None, None)] * 2


def test_wrong_keys_are_explained(tmp_path, start_station):
    invoke("keys", tmp_path, "--client=plc")
    with pytest.raises(ConfigError, match=r"client\.key_secret.*canvision-edge keys"):
        Subscriber(FIXED, keys=tmp_path)
    (tmp_path / "clients/plc/station.key").write_text('public-key = "short"')
    with pytest.raises(ConfigError, match="damaged"):
        Subscriber(FIXED, keys=tmp_path / "clients/plc")
    shutil.rmtree(tmp_path / "allowed")
    with pytest.raises(ConfigError, match="lists no client"):
        start_station(keys=tmp_path)
    assert invoke("keys", tmp_path, "--client=../up").exit_code == 2


def test_watch_shows_cans_and_the_station(start_station):
    station = start_station(trigger=TimerTrigger(1200), name="[red]\x1b")
    watch = ("watch", station.endpoint, "--count=4", "--max-age-ms=60000")
    lines = [json.loads(line) for line in invoke(*watch, "--json").stdout.splitlines()]
    cans = [line for line in lines if line["type"] == "can"]
    assert [can["seq"] - cans[0]["seq"] for can in cans] == [0, 1, 2, 3]
    assert all((can["verdict"] == "pass") == can["seq"] % 2 for can in cans)
    shown = invoke(*watch).stdout
    assert "defect: dent" in shown
    assert "2 passed, 2 rejected" in shown
    assert "[red]? " in shown


@pytest.mark.parametrize(("endpoint", "status"), [("5556", 2), ("tcp://*:5556", 78)])
def test_watch_explains_a_wrong_endpoint(endpoint, status):
    result = invoke("watch", endpoint)
    assert (result.exit_code, "tcp://127.0.0.1:5556" in result.stderr) == (status, True)
