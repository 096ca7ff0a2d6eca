"""Assemble and run a station, for ``run``, ``replay`` and ``demo``."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from canvision_edge.devices import Trigger
from canvision_edge.service.log import Level, open_log
from canvision_edge.service.signals import stop_on_signals
from canvision_edge.station import Station, View
from canvision_edge.station.config import LoopConfig
from canvision_edge.station.scorers import load_view
from canvision_edge.vision.threads import use_one_thread
from canvision_edge.wire import Publisher

__all__ = ["load_view", "open_station"]


@contextmanager
def open_station(
    trigger: Trigger,
    views: Sequence[View],
    *,
    config: LoopConfig,
    endpoint: str,
    keys: Path | None = None,
    request_port: int | None = None,
    count: int | None = None,
    log_level: Level = "info",
) -> Iterator[tuple[Station, str]]:
    """A station that is ready to run and stops on a signal, and the endpoint that it has bound."""
    use_one_thread()
    with (
        open_log(log_level) as log,
        closing(Publisher(endpoint, keys=keys, request_port=request_port)) as publisher,
    ):
        station = Station(trigger, views, publisher, log, config=config, count=count)
        gc.freeze()  # or each full collection stops every thread to walk the loaded libraries
        with stop_on_signals(station.stop), closing(publisher):  # no signal cuts delivery short
            yield station, publisher.endpoint
