"""Ask a running station for a recipe, and wait to hear how that went."""

import asyncio
import time
from contextlib import closing
from pathlib import Path

from canvision_edge.core import CanvisionError
from canvision_edge.wire.subscriber import Subscriber
from canvision_edge.wire.trigger import TriggerClient

_CONTACT_S, _LOAD_S = 10, 60
_HEARTBEATS_S = 1.0  # after this, a heartbeat from before the request has been replaced


def switch_recipe(endpoint: str, keys: Path | None, number: int, revision: int, by: str) -> None:
    """Return once the station uses this revision of the recipe, or a later one.

    Raises:
        CanvisionError: The station is silent, or could not load it.
    """
    with Subscriber(endpoint, keys=keys) as subscriber:
        give_up_s = time.monotonic() + _CONTACT_S
        while not subscriber.stations[0].online and time.monotonic() < give_up_s:
            subscriber.receive(0.05)
        if not asyncio.run(_ask(subscriber, keys, number, by)):
            raise CanvisionError(
                f"The station does not answer on {endpoint}. Give --station with the endpoint in "
                "its log, and --keys if it has keys, and switch again."
            )
        asked_s = time.monotonic()
        while (waited_s := time.monotonic() - asked_s) < _LOAD_S:
            subscriber.receive(0.05)
            if (beat := subscriber.stations[0].heartbeat) is None or beat.switching:
                continue
            if beat.recipe_number == number and beat.revision >= revision:
                return
            if beat.recipe_number is None and waited_s > _HEARTBEATS_S:
                raise CanvisionError(f"The station is not ready. {' '.join(beat.holds.values())}")
    raise CanvisionError("The station has not kept the recipe. A PLC may be asking for another.")


async def _ask(subscriber: Subscriber, keys: Path | None, number: int, by: str) -> bool:
    with closing(TriggerClient(keys)) as client:
        client.follow(subscriber.stations[0])
        return await client.switch(str(number), by, 1000 * _CONTACT_S)
