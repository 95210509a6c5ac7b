"""The recipes of docs/integrations.md, against InfluxDB and Prometheus's own tool."""

import re
import subprocess
import time

import httpx
import pytest
import yaml

from motekey.wire.motekey_pb2 import Reading, Uplink, Value
from tests.operator.servers import PATH, ROOT, Gateway, accepts, eventually, free_port, program

PAGE = (ROOT / "docs" / "integrations.md").read_text()
RULES = ROOT / "deploy" / "alerts.yml"


@pytest.fixture
def influx(tmp_path):
    port = free_port()
    (settings := tmp_path / "influxdb.conf").write_text(
        f"reporting-disabled = true\nreporting-enabled = false\n"
        f'bind-address = "127.0.0.1:{free_port()}"\n'
        f'[meta]\ndir = "{tmp_path}/meta"\n'
        f'[data]\ndir = "{tmp_path}/data"\nwal-dir = "{tmp_path}/wal"\n'
        f'[http]\nbind-address = "127.0.0.1:{port}"\n'
    )
    command = [program("influxd"), "-config", settings]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: accepts(port))
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client:
                yield client
        finally:
            server.kill()


def test_influxdb_gets_each_value_once_under_its_own_name(site, influx):
    def ask(query):
        [result] = influx.post("/query", params={"db": "motekey", "q": query}).json()["results"]
        assert "error" not in result
        return result.get("series")

    site.now, name = time.time() - 60, 'Küche, a=b "c" \\'
    values = [
        [Value(name="temperature", mantissa=-185, exponent=-1), Value(name="time", mantissa=3)],
        [Value(name="temperature", mantissa=4), Value(name="a b=1,c\\", mantissa=1, exponent=-30)],
    ]
    uplink = Uplink(epoch=bytes(8), readings=[Reading(values=one) for one in values])
    site.post(site.connect(name), uplink.SerializeToString())
    ask("CREATE DATABASE motekey")
    recipe = re.search(r"```sh\n(motekey readings --influx.*?)```", PAGE, re.DOTALL)[1]
    given = {"PATH": PATH, "MOTEKEY_HOME": str(site.home.path), "INFLUX": str(influx.base_url)}
    for _ in range(2):
        subprocess.run(["bash", "-eo", "pipefail", "-c", recipe], env=given, check=True)

    [points] = ask('SELECT "device", "name", "value" FROM motekey')
    assert {device for _, device, *_ in points["values"]} == {name.replace("\\", "%5C")}
    assert sorted(tuple(point[2:]) for point in points["values"]) == [
        ("a b=1,c%5C", 1e-30),
        ("temperature", -18.5),
        ("temperature", 4),
        ("time", 3),
    ]
    panel = re.search(r"```sql\n(.*?)\n```", PAGE)[1]
    [plot] = ask(panel.replace("$timeFilter", "time > now() - 1h").replace("$__interval", "1m"))
    assert [value for _, value in plot["values"] if value is not None] == [4]


# For each alert: its series, a healthy course of it, and a faulty one, at a sample a minute.
COURSES = {
    "MotekeyGatewayDown": ("up{}", "1x60 0 1x60", "0x120"),
    "MotekeyGatewayUnhealthy": ("motekey_healthy{}", "1x120", "0x120"),
    "MotekeyDevicesCloned": ('motekey_devices{state="cloned",}', "0x120", "1x120"),
    "MotekeyDevicesSilent": ('motekey_devices{state="silent",}', "0x115 1x5", "3x120"),
    "MotekeyReadingsDropped": ("motekey_dropped_readings{}", "9x100 2x20", "9x100 12x20"),
    "MotekeyHandshakesRefused": ("motekey_refused_total{}", "0x110 5x10", "0+1x120"),
    "MotekeyBrokerBehind": ('motekey_unpublished_readings{broker="b",}', "900-5x120", "0+5x120"),
}


def test_each_alert_fires_on_its_fault_alone(tmp_path):
    [group] = yaml.safe_load(RULES.read_text())["groups"]
    assert [rule["alert"] for rule in group["rules"]] == list(COURSES)
    cases = []
    for alert, (series, healthy, faulty) in COURSES.items():
        for values, firing in ((healthy, []), (faulty, [alert])):
            samples = [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing]
            count = 'count by (alertname) (ALERTS{alertstate="firing"})'
            given = {"series": series.replace("}", 'job="motekey"}'), "values": values}
            check = {"expr": count, "eval_time": "120m", "exp_samples": samples}
            cases.append({"interval": "1m", "input_series": [given], "promql_expr_test": [check]})
    (plan := tmp_path / "plan.yml").write_text(
        yaml.safe_dump({"rule_files": [str(RULES)], "tests": cases})
    )
    done = subprocess.run([program("promtool"), "test", "rules", plan], capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_alerts_use_only_series_that_the_gateway_has(site, broker):
    broker.start()
    options = "--admin", "127.0.0.1:0", "--mqtt", broker.url
    site.post(site.connect(), Uplink(epoch=bytes(8), dropped=7).SerializeToString())
    with Gateway(site.home, *options) as gateway, gateway.http() as http:
        metrics = http.get("/metrics").text
    for series in re.findall(r"motekey_\w+(?:\{.*?\})?", RULES.read_text()):
        assert f"\n{series}" in metrics
    assert "\nmotekey_dropped_readings 7.0\n" in metrics
