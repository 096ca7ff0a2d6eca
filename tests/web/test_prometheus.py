"""A real Prometheus and its promtool, with the example rules."""

import json
import re
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import yaml

from tests.devices.boards import until
from tests.programs import needs
from tests.web.line import Client, bad, good

pytestmark = needs("prometheus", "promtool")

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "config" / "prometheus"


def test_promtool_accepts_the_examples_and_their_alerts_fire():
    subprocess.check_output(["promtool", "check", "config", EXAMPLES / "prometheus.yml"])
    subprocess.check_output(["promtool", "test", "rules", Path(__file__).with_name("alerts.yml")])


def test_prometheus_scrapes_two_stations(start, stack, tmp_path):
    lines = [start(tmp_path / name, web=True, name=name) for name in ("north", 'so"uth')]
    lines[0].run(good(), good(), bad())
    lines[1].run(*[bad()] * 10)
    _, text = Client(lines[0].url).fetch("metrics")
    subprocess.run(["promtool", "check", "metrics"], input=text, check=True)
    exported = set(re.findall(r"^canvision_\w+", text.decode(), re.MULTILINE))
    assert (
        set(re.findall(r"(?<!:)canvision_\w+", (EXAMPLES / "alerts.yml").read_text())) <= exported
    )
    manual = (ROOT / "docs" / "metrics.md").read_text()
    assert all(re.sub("_(bucket|count|sum)$", "", name) in manual for name in exported)

    config = yaml.safe_load((EXAMPLES / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "2s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(EXAMPLES / "alerts.yml")]
    targets = [line.url.split("/")[2] for line in lines]
    config["scrape_configs"][0]["static_configs"] = [{"targets": targets}]
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]
    command += [f"--web.listen-address={address}", "--log.level=error"]
    stack.callback(stack.enter_context(subprocess.Popen(command, cwd=tmp_path)).kill)

    def ask(query):
        with suppress(OSError, ValueError):  # it is starting
            _, body = Client(f"http://{address}/").fetch(f"api/v1/query?query={quote(query)}")
            found = json.loads(body)["data"]["result"]
            return {each["metric"]["station"]: each["value"][1] for each in found}

    until(lambda: ask("sum by (station) (canvision_cans_total)") == {"north": "3", 'so"uth': "10"})
    until(lambda: ask('ALERTS{alertname="CanvisionAlarm"}') == {'so"uth': "1"})
