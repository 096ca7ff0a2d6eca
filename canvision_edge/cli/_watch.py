"""What ``watch`` shows."""

import json
import time
from collections import Counter
from contextlib import closing

import click
from rich.console import Console
from rich.live import Live
from rich.text import Text

from canvision_edge.service.signals import stop_on_signals
from canvision_edge.wire import Outcome, State, Status, Subscriber

_ROW = "{:<12} {:>7}  {:<7} {:>6} {:>9}  {}"
_RECEIVE_S = 0.1
_CONTACT_S = 2.0  # a station has this long before it is called silent
_SILENT = "check that it runs, the endpoint, the firewall and --keys"


def _printable(text: str) -> str:
    """Another machine's words must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


class JsonView:
    """A line for each can, and for each change of a station."""

    def can(self, outcome: Outcome) -> None:
        """The station's message, with the subscriber's verdict and reason in place of its own."""
        said = outcome.message.model_dump(mode="json", by_alias=True) if outcome.message else {}
        names = ("endpoint", "run_id", "seq", "verdict", "reason")
        click.echo(json.dumps({"type": "can"} | said | {n: getattr(outcome, n) for n in names}))

    def station(self, status: Status) -> None:
        """The last heartbeat, with the state as it is now."""
        said = status.heartbeat.model_dump(mode="json", by_alias=True) if status.heartbeat else {}
        now = {"endpoint": status.endpoint, "state": status.state or "silent"}
        click.echo(json.dumps({"type": "station"} | said | now))

    def close(self) -> None:
        """There is nothing to add."""


class TerminalView:
    """Rows that scroll, above totals that stay."""

    def __init__(self) -> None:
        self._console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._reasons: Counter[str | None] = Counter()
        self._names: dict[str, str] = {}
        self._states: dict[str, str] = {}
        self._console.print(
            _ROW.format("station", "can", "verdict", "score", "latency", "why"), style="bold"
        )
        self._live = Live(console=self._console, get_renderable=self._footer)
        self._live.start()

    def can(self, outcome: Outcome) -> None:
        """Print its row."""
        self._reasons[outcome.reason] += 1
        said, defect = outcome.message, outcome.defect
        row = _ROW.format(
            said.station if said else self._names.get(outcome.endpoint, outcome.endpoint),
            outcome.seq,
            outcome.verdict,
            "-" if said is None or said.score is None else f"{said.score:.2f}",
            f"{said.latency_ms:.1f} ms" if said else "-",
            f"{outcome.reason}: {defect.kind}" if defect else outcome.reason or "",
        )
        self._console.print(_printable(row.rstrip()), style="green" if outcome.passed else "red")

    def station(self, status: Status) -> None:
        """Say what has changed."""
        heartbeat, notes = status.heartbeat, [_SILENT]
        if heartbeat:
            self._names[status.endpoint] = heartbeat.station
        if heartbeat and status.online:
            notes = [f"run {heartbeat.run_id}"]
            notes += [f"{fault.view or 'trigger'}: {fault.detail}" for fault in heartbeat.faults]
            notes += heartbeat.holds.values()
        name = self._names.get(status.endpoint, status.endpoint)
        state = self._states[status.endpoint] = _printable(f"{name}: {status.state or 'silent'}")
        style = "bold" if status.state is State.RUNNING else "bold yellow"
        self._console.print(_printable(f"{state} ({'; '.join(notes)})"), style=style)

    def close(self) -> None:
        """Leave the totals on the screen."""
        self._live.stop()
        if not self._console.is_terminal:
            self._console.line()

    def _footer(self) -> Text:
        reasons = Counter(dict(self._reasons))  # a copy, since Rich calls this on its own thread
        passed = reasons.pop(None, 0)
        why = "".join(f", {cans} {reason}" for reason, cans in reasons.most_common())
        totals = f"{passed} passed, {reasons.total()} rejected{why}"
        return Text(" | ".join([*self._states.values(), totals]), style="reverse")


def watch(subscriber: Subscriber, view: JsonView | TerminalView, count: int | None) -> None:
    """Show what happens until a signal comes, or ``count`` cans have."""
    cans, began_s = 0, time.monotonic()
    signals: list[None] = []
    shown: dict[str, object] = {}
    with closing(view), stop_on_signals(lambda: signals.append(None)):
        while cans != count and not signals:
            outcome = subscriber.receive(_RECEIVE_S)
            for status in subscriber.stations:
                heartbeat = status.heartbeat
                news = (status.state, heartbeat and (heartbeat.run_id, heartbeat.faults))
                is_due = status.online or time.monotonic() - began_s > _CONTACT_S
                if is_due and shown.get(status.endpoint) != news:
                    shown[status.endpoint] = news
                    view.station(status)
            if outcome:
                cans += 1
                view.can(outcome)
