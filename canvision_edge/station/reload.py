"""Replaces a running station's models and rules, without stopping for a can."""

from collections.abc import Callable, Sequence
from pathlib import Path

from canvision_edge.core import CanvisionError, ConfigError
from canvision_edge.core.rules import ViewRules
from canvision_edge.service.settings import load_settings
from canvision_edge.station.config import StationConfig
from canvision_edge.station.loop import Station
from canvision_edge.station.setup import View

_RELOADED = {"views": {"__all__": {"model", *ViewRules.model_fields}}}


def reload(
    station: Station,
    path: Path,
    running: StationConfig,
    load_views: Callable[[StationConfig], Sequence[View]],
    adopt: Callable[[StationConfig, Sequence[View]], None],
) -> None:
    """Take all of the file's changes, or log why not and take none. Not for the loop's thread.

    They go to ``adopt``, since the file may not be the recipe in use.
    """
    log = station.log
    with station.supervision.reloading():
        try:
            config = load_settings(path, StationConfig)
            _check_reloadable(config, running)
            views = load_views(config)
        except Exception as error:  # noqa: BLE001 - whatever fails, the station carries on
            cause = str(error) if isinstance(error, CanvisionError) else repr(error)
            log.error("reload refused; the old configuration still runs", cause=cause)  # noqa: TRY400
        else:
            adopt(config, views)
            log.info("reloaded", models={view.name: view.model_id for view in views})


def _check_reloadable(config: StationConfig, running: StationConfig) -> None:
    new, old = (settings.model_dump(exclude=_RELOADED) for settings in (config, running))
    if fixed := [key for key in new if new[key] != old[key]]:
        raise ConfigError(
            f"A reload changes only the views' models and rules. Restart the station for the "
            f"change to: {', '.join(fixed)}."
        )
