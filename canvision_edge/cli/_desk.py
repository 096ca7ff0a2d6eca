"""Give a station its history, recipes and page, for ``run``, ``replay`` and ``demo``."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from canvision_edge.core import CanvisionError
from canvision_edge.station import Station
from canvision_edge.station.config import DeskConfig
from canvision_edge.station.desk import open_desk
from canvision_edge.station.keeper import Keeper, Sources
from canvision_edge.station.rig import Rig
from canvision_edge.web.process import PageProcess, PageSettings, listen

_TEMPORARY_CAP_MB = 200
_PAGE_START_S = 60


@dataclass(frozen=True, slots=True)
class Attached:
    """Its ``data`` folder may be a temporary one, and ``url`` is None if there is no page."""

    keeper: Keeper
    data: Path
    url: str | None


@contextmanager
def attach_desk(
    station: Station,
    config: DeskConfig,
    sources: Sources,
    *,
    rig: Rig | None = None,
    calibration: Path | None = None,
    for_page: bool = False,
) -> Iterator[Attached]:
    """Load the recipe that was last in use, and start the page if ``config.web`` is set.

    Args:
        station: Has not begun to run, and has the views that ``sources`` make.
        config: Without ``data``, all is kept in a temporary folder.
        sources: The default recipe's models and rules.
        rig: That of the live cameras.
        calibration: The default recipe's.
        for_page: The page is the point, so wait for it, and fail without it.
    """
    with ExitStack() as stack:
        if (data := config.data) is None:
            scratch = tempfile.TemporaryDirectory(prefix="canvision-", ignore_cleanup_errors=True)
            data = Path(stack.enter_context(scratch))
            small = config.history.model_copy(update={"cap_mb": _TEMPORARY_CAP_MB})
            config = config.model_copy(update={"history": small})
        listener = url = failure = None
        try:
            listener = stack.enter_context(listen(config.web)) if config.web else None
        except CanvisionError as error:
            if for_page:
                raise
            failure = str(error)
        desk = stack.enter_context(open_desk(station, data, config, rig))
        desk.keeper.start(sources, calibration)
        if failure:
            station.log.error("inspection goes on without the page", cause=failure)
        if listener and config.web:
            url = f"http://{config.web.rpartition(':')[0]}:{listener.getsockname()[1]}/"
            settings = PageSettings(station.name, data, config)
            page = PageProcess(listener, desk, settings, station.log)
            page.start()
            stack.enter_context(closing(page))
            if for_page:
                page.serving.wait(_PAGE_START_S)
        station.facts = {"page": url, "data": str(data)}
        yield Attached(desk.keeper, data, url)
