"""``/metrics``, for Prometheus. Every name begins ``canvision_``."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate

import flask
from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.registry import Collector

from canvision_edge.core import Reason
from canvision_edge.station.alarms import KINDS
from canvision_edge.station.desk import Snapshot
from canvision_edge.station.tally import LATENCY_BOUNDS_MS
from canvision_edge.web.link import SilentError
from canvision_edge.web.site import site
from canvision_edge.wire import Heartbeat, State

routes = flask.Blueprint("metrics", __name__)

_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


@routes.get("/metrics")
def scrape() -> flask.Response:
    """Of a silent station there is only ``canvision_up``."""
    now = None
    with suppress(SilentError):
        now = site().live.snapshot()
    registry = CollectorRegistry()
    registry.register(_Station(site().settings.station, now))
    return flask.Response(generate_latest(registry), content_type=_CONTENT_TYPE)


class _Station(Collector):
    def __init__(self, name: str, now: Snapshot | None) -> None:
        self._labels, self._now = {"station": name}, now

    def collect(self) -> Iterator[Metric]:
        now = self._now
        yield self._one("up", "The station's loop is turning.", bool(now and now.heartbeat))
        if now:
            yield from self._cans(now)
        if now and now.heartbeat:
            yield from self._state(now.heartbeat)
            yield from self._health(now, now.heartbeat)

    def _cans(self, now: Snapshot) -> Iterator[Metric]:
        counts, figures = now.counts, now.figures
        verdicts = {"pass": counts.passed, "reject": counts.rejected}
        yield self._each("cans_total", "Cans of production.", "verdict", verdicts)
        reasons = {reason.value: counts.reasons.get(reason, 0) for reason in Reason}
        yield self._each("rejects_total", "Rejects, by reason.", "reason", reasons)
        yield self._each("defects_total", "Cans with each kind of defect.", "kind", figures.kinds)
        yield self._one("challenge_cans_total", "Cans of challenge checks.", counts.challenge)
        name = "canvision_latency_seconds"
        latency = Metric(name, "From trigger to verdict.", "histogram")
        bounds = [*(str(ms / 1000) for ms in LATENCY_BOUNDS_MS), "+Inf"]
        for bound, cans in zip(bounds, accumulate(figures.latencies), strict=True):
            latency.add_sample(f"{name}_bucket", self._labels | {"le": bound}, cans)
        latency.add_sample(f"{name}_count", self._labels, sum(figures.latencies))
        latency.add_sample(f"{name}_sum", self._labels, figures.latency_sum_ms / 1000)
        yield latency

    def _state(self, beat: Heartbeat) -> Iterator[Metric]:
        states = {state.value: state is beat.state for state in State}
        yield self._each("state", "1 for the station's state.", "state", states)
        alarms = {kind: any(alarm.kind == kind for alarm in beat.alarms) for kind in KINDS}
        yield self._each("alarm", "1 while an alarm or a drift warning stands.", "kind", alarms)
        revision = {beat.recipe or "": beat.revision}
        yield self._each("recipe_revision", "That of the recipe in use.", "recipe", revision)
        unproven = {view: view in beat.unproven_limits for view in beat.models}
        yield self._each("limit_unproven", "1 if the limit is an estimate.", "view", unproven)
        yield self._one("deadline_seconds", "From trigger to verdict.", beat.deadline_ms / 1000)

    def _health(self, now: Snapshot, beat: Heartbeat) -> Iterator[Metric]:
        history = now.history
        lost = history.lost_verdicts + now.unrecorded
        yield self._one("lost_edges_total", "Photo-eye edges that were dropped.", beat.lost_edges)
        yield self._one("history_lost_verdicts_total", "Verdicts that were not stored.", lost)
        yield self._one("history_bytes", "The size of the history.", history.used_bytes)
        yield self._one("clock_synchronised", "1 if the clock is.", history.clock_synced)
        if now.temperature_c is not None:
            yield self._one("temperature_celsius", "The processor's.", now.temperature_c)

    def _one(self, name: str, meaning: str, value: float) -> Metric:
        metric = _family(name, meaning)
        metric.add_sample(f"canvision_{name}", self._labels, value)
        return metric

    def _each(self, name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
        metric = _family(name, meaning)
        for key, value in values.items():
            metric.add_sample(f"canvision_{name}", self._labels | {label: key}, value)
        return metric


def _family(name: str, meaning: str) -> Metric:
    kind = "counter" if name.endswith("_total") else "gauge"
    return Metric(f"canvision_{name.removesuffix('_total')}", meaning, kind)
