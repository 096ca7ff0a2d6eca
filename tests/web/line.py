"""A real station with its history and page, whose camera shows the cans that a test chooses."""

import json
import queue
import shutil
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cache
from http.cookiejar import CookieJar
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from canvision_edge.cli._demo import demo_model
from canvision_edge.cli._desk import attach_desk
from canvision_edge.core.rules import ViewRules
from canvision_edge.history import History, HistoryConfig
from canvision_edge.simulation.line import Belt
from canvision_edge.station import Station
from canvision_edge.station.config import DeskConfig, LoopConfig, SimulationConfig
from canvision_edge.station.plc import PlcTrigger
from canvision_edge.station.recipes import Recipes
from canvision_edge.station.scorers import load_view
from canvision_edge.vision.inspector import Inspector
from canvision_edge.vision.model import load_model
from canvision_edge.vision.threads import use_one_thread
from canvision_edge.web.users import Role, Users
from canvision_edge.wire import ANY_LOOPBACK_PORT, CanVerdict, Heartbeat, Listener, Publisher
from tests.daemon.test_service import receive
from tests.devices.boards import until
from tests.gate.bench import quiet_log

PASSWORD = "correct horse"
PATIENCE_S = 120
MODEL = demo_model("side")


@cache
def _cans(count, defective_share):
    frames = (
        Belt(SimulationConfig(cans=count, defective_share=defective_share)).camera("side").frames
    )
    inspector = Inspector(load_model(MODEL))
    return sorted(frames, key=lambda frame: inspector.inspect(frame).score)


def good_cans():
    return _cans(22, 0)[:20]


def good():
    return _cans(2, 0)[0]


def bad():
    """A can with a plain defect."""
    return _cans(6, 1)[-1]


def stamped(strength=1.0):
    """A good can with a blue dot."""
    rows, columns = good().shape[:2]
    dotted = cv2.circle(good().copy(), (columns // 2, rows // 3), 7, (200, 60, 40), -1)
    return cv2.addWeighted(dotted, strength, good(), 1 - strength, 0)


@cache
def near_miss():
    """A can that scores about 0.8."""
    inspector, weak, strong = Inspector(load_model(MODEL)), 0, 1
    for _ in range(8):
        middle = (weak + strong) / 2
        is_weak = inspector.inspect(stamped(middle)).score < 0.8
        weak, strong = (middle, strong) if is_weak else (weak, middle)
    return stamped(weak)


@cache
def _users():
    folder = TemporaryDirectory()
    for role in Role:
        Users(Path(folder.name)).add(role.value, role, PASSWORD)
    with folder:
        return Path(folder.name, "users.json").read_bytes()


class Line:
    """With ``web``, it has the users "operator" and "quality"."""

    def __init__(self, data, *, web=None, name="line-1", rules=None, **settings):
        use_one_thread()
        self.data, self.recipes, self.history = data, Recipes(data), History(data / "history")
        self.trigger, self._frames, self._fed = PlcTrigger(), queue.SimpleQueue(), 0
        if web:
            data.mkdir(exist_ok=True)
            (data / "users.json").write_bytes(_users())
        rules = rules or ViewRules()
        history = HistoryConfig(flush_s=0.05, pass_every=1, photos_per_minute=1000, reserve_mb=0)
        with ExitStack() as stack:
            publisher = stack.enter_context(closing(Publisher(ANY_LOOPBACK_PORT)))
            self.endpoint = publisher.endpoint
            config = LoopConfig(station=name, deadline_ms=60_000, queue_cans=1000)
            views = [load_view("side", self, MODEL, rules)]
            self.station = Station(self.trigger, views, publisher, quiet_log(stack), config=config)
            desk = DeskConfig(data=data, web=web and "127.0.0.1:0", history=history, **settings)
            attached = stack.enter_context(
                attach_desk(self.station, desk, {"side": (MODEL, rules)}, for_page=True)
            )
            self.keeper, self.url = attached.keeper, attached.url
            self._listener = stack.enter_context(closing(Listener(self.endpoint)))
            stack.enter_context(ThreadPoolExecutor(1)).submit(self.station.run)
            stack.callback(self.station.stop)
            receive(self._listener, Heartbeat)
            self.close = stack.pop_all().close

    def capture(self, arrival, deadline_ns):
        return self._frames.get()

    def show(self, *frames):
        """Put these before the camera, for cans that something else triggers."""
        for frame in frames:
            self._frames.put(frame)

    def run(self, *frames):
        """Inspect these cans, and return their verdicts."""
        self.show(*frames)
        for _ in frames:
            self._fed += 1
            assert self.trigger.fire(f"can-{self._fed}")
        return [self.verdict() for _ in frames]

    def verdict(self):
        return receive(self._listener, CanVerdict)

    def reasons(self, *frames):
        return [can.reason for can in self.run(*frames)]

    def heartbeat(self, wanted):
        """The station's present one, once it is as wanted."""
        return until(lambda: wanted(beat := self.station.reporter.heartbeat) and beat)

    def stored(self, can):
        return until(lambda: [c for c in self.history.search().cans if c.can_id == can.can_id])[0]

    def audited(self, action):
        return until(lambda: [line for line in self.history.audit_log() if line.action == action])[
            0
        ]

    def add_recipe(self, name, number, model=MODEL, **rules):
        plan = self.recipes.plan({"side": (model, ViewRules(**rules))}, None)
        return self.recipes.add(name, number, plan, by="test")

    def damage(self, recipe):
        """Put another sound model in the place of its own."""
        shutil.copy(MODEL, self.recipes.file(recipe.plan.views["side"].model))


class Client:
    """Speaks HTTP to a page, and keeps its cookie."""

    def __init__(self, url, user=None):
        self._url = url
        handlers = urllib.request.HTTPCookieProcessor(CookieJar()), urllib.request.ProxyHandler({})
        self._opener = urllib.request.build_opener(*handlers)
        if user:
            assert self.post("login", name=user, password=PASSWORD) == (200, None)

    def fetch(self, path, body=None, **headers):
        request = urllib.request.Request(self._url + path, body, headers)
        try:
            response = self._opener.open(request, timeout=PATIENCE_S)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            self.headers = response.headers
            return response.status, response.read()

    def get(self, path):
        status, body = self.fetch(f"api/{path}")
        assert status == 200, body
        return json.loads(body)

    def post(self, path, headers=None, /, **body):
        """The status, and the error's words if there is one."""
        headers = {"Content-Type": "application/json"} | (headers or {})
        status, said = self.fetch(f"api/{path}", json.dumps(body).encode(), **headers)
        return status, (json.loads(said) or {}).get("error")

    def job(self):
        return until(lambda: not (job := self.get("job"))["is_running"] and job)
