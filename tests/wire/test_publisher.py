import time
from contextlib import closing

import pytest
import zmq

from canvision_edge.core import CanvisionError, ConfigError
from canvision_edge.wire import ANY_LOOPBACK_PORT, Publisher


@pytest.fixture
def publisher():
    with closing(Publisher(ANY_LOOPBACK_PORT)) as publisher:
        yield publisher


@pytest.fixture
def subscriber(publisher):
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.rcvtimeo, socket.linger = 20_000, 0
        socket.connect(publisher.endpoint)
        yield socket


def becomes(publisher, subscribed):
    give_up = time.monotonic() + 20
    while publisher.read_subscriptions() != subscribed and time.monotonic() < give_up:
        time.sleep(0.005)
    return publisher.read_subscriptions() == subscribed


@pytest.mark.parametrize("topic", [b"", b"verdict"])
def test_notices_a_subscriber_come_and_go(publisher, subscriber, topic):
    subscriber.subscribe(topic)
    assert becomes(publisher, subscribed=True)
    subscriber.unsubscribe(topic)
    assert becomes(publisher, subscribed=False)


def test_heartbeat_subscriber_is_not_a_verdict_subscriber(publisher, subscriber):
    subscriber.subscribe(b"heartbeat")
    while not subscriber.poll(5):
        publisher.read_subscriptions()
        publisher.send((b"heartbeat", b"{}"))
    assert not publisher.read_subscriptions()


def test_closing_delivers_a_burst_to_a_subscriber_that_has_not_read_yet(publisher, subscriber):
    subscriber.subscribe(b"verdict")
    assert becomes(publisher, subscribed=True)
    bodies = [b"%400d" % number for number in range(3000)]
    for body in bodies:
        publisher.send((b"verdict", body))
    publisher.close()
    assert [subscriber.recv_multipart()[1] for _ in bodies] == bodies


def test_busy_port_is_not_a_configuration_mistake(publisher):
    """It may come free, so a service manager should try again."""
    with pytest.raises(CanvisionError, match="choose another port") as caught:
        Publisher(publisher.endpoint)
    assert not isinstance(caught.value, ConfigError)


def test_impossible_endpoint_is_a_configuration_mistake(tmp_path):
    with pytest.raises(ConfigError, match="Cannot publish on ipc://"):
        Publisher(f"ipc://{tmp_path}/missing/socket")
