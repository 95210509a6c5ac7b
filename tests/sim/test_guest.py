"""`sim run --gateway`: a run uses a site that is in service, and leaves it as it was."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import closing, contextmanager
from sqlite3 import connect

import pytest
import yaml
from rich.console import Console

from motekey.fleet import commands, devices, keys, readings
from motekey.fleet.suites import suite_named
from motekey.home import Home
from motekey_fw.boards import board_named
from motekey_fw.paths import ROOT
from motekey_sim.guest import stay
from motekey_sim.history import History
from motekey_sim.progress import Progress
from motekey_sim.scenario.model import Node
from tests.gateway.initiator import uplink
from tests.gateway.site import GatewayProcess, Site
from tests.operator.servers import eventually
from tests.sim.runs import MOTEKEY, simulate

BOILER = {"name": "boiler", "board": "cc2538"}
REVOKE = {"at_s": 1, "node": "boiler", "do": "revoke"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its network is not the default one, and its one device shares a simulated node's name."""
    with Site(tmp_path_factory.mktemp("guest") / "site") as site:
        path = site.home.settings_path
        path.write_text(path.read_text().replace("fd00:", "fd12:34:").replace("= 26", "= 15"))
        site.enrol("boiler")
        with GatewayProcess(site.home) as site.process:
            site.options = ["--home", site.home.path, "--gateway", f"127.0.0.1:{site.process.port}"]
            yield site


def plan(folder, **fields):
    path = folder / "plan.yaml"
    path.write_text(yaml.safe_dump({"version": 1, "duration_s": 5, "nodes": [BOILER], **fields}))
    return path


def in_service(site):
    return [device.name for device in devices.listed(site.store) if not device.revoked]


def contents(site):
    with closing(connect(site.home.path / "motekey.db")) as database:
        tables = ("devices", "gateway_keys", "sessions", "commands", "audit")
        return [database.execute(f"SELECT * FROM {table}").fetchall() for table in tables]


@pytest.mark.renode
def test_nodes_deliver_to_the_site_and_its_own_device_notices_nothing(site, tmp_path):
    client = site.process.connect(site.initiator("boiler"))
    earlier = {device.name for device in devices.listed(site.store)}
    (tmp_path / "the results").mkdir()
    (tmp_path / "the results" / "gateway.log").write_text("the user's")
    scenario = {
        "gateway": "running",
        "duration_s": 14,
        "interval_s": 2,
        "nodes": [BOILER, {"name": "cellar", "board": "nrf52840", "method": 3}],
        "events": [
            {"at_s": 3, "node": "boiler", "do": "command", "text": "valve open"},
            {"at_s": 3, "node": "cellar", "do": "rekey"},
            {"at_s": 9, "node": "cellar", "do": "reboot"},
            {"at_s": 10, "node": "boiler", "do": "revoke"},
        ],
    }
    run = simulate(scenario, tmp_path, *site.options)
    run.assert_passed()

    guests = [device for device in devices.listed(site.store) if device.name not in earlier]
    assert sorted(device.name.split("-")[::2] for device in guests) == [
        ["sim", "boiler"],
        ["sim", "cellar"],
    ]
    for device in guests:
        stored = readings.tally(site.store, device.name).stored
        assert stored == run.node(device.name.split("-")[2])["readings_stored"] > 0
        assert device.eui64 is None
    for node in run.report["nodes"]:
        queued = node["readings_waiting"] + node["readings_wiped"]
        assert node["readings_taken"] == node["readings_stored"] + queued
    assert in_service(site) == ["boiler"]
    assert (run.out / "gateway.log").read_text() == "the user's"

    assert not list(commands.listed(site.store, "boiler"))
    request = client.request(uplink(7))
    assert client.open(request, site.process.send(request)).code.is_successful()
    assert site.numbers("boiler") == [7]


@contextmanager
def joined(site, folder):
    """Yields an endless run once its node has had a reading stored."""
    command = [*MOTEKEY, "sim", "run", plan(folder, duration_s=86400, interval_s=1), *site.options]
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "TMPDIR": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            assert any("acknowledged" in line for line in run.stdout)
            assert len(in_service(site)) == 2
            yield run
        finally:
            run.kill()


@pytest.mark.renode
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=str)
def test_an_ended_run_leaves_no_device_in_service(site, tmp_path, ending):
    with joined(site, tmp_path) as run:
        run.send_signal(ending)
        assert "Traceback" not in run.communicate()[0]
    if ending == signal.SIGKILL:
        eventually(lambda: len(in_service(site)) == 1)
    assert in_service(site) == ["boiler"]


def test_a_failed_run_leaves_no_device_in_service(site, tmp_path, monkeypatch):
    (tmp_path / "renode").write_text("#!/bin/sh\necho 'Error: no runtime'\n")
    (tmp_path / "renode").chmod(0o755)
    monkeypatch.setenv("MOTEKEY_RENODE", str(tmp_path))
    enrolled = len(list(devices.listed(site.store)))
    run = simulate({"duration_s": 5, "nodes": [BOILER]}, tmp_path, *site.options)
    assert run.status == 1 and "Renode stopped early" in run.stderr
    assert len(list(devices.listed(site.store))) == enrolled + 1
    assert in_service(site) == ["boiler"]


def test_two_runs_of_one_scenario_share_no_name_key_or_seed(site):
    progress = Progress(Console(quiet=True))
    one, other = History(Node(**BOILER)), History(Node(**BOILER))
    with stay.enrolled(site.home, [one], 10, progress) as [first]:
        with stay.enrolled(site.home, [other], 10, progress) as [second]:
            both = [devices.named(site.store, history.device) for history in (one, other)]
        assert in_service(site) == ["boiler", one.device]
    assert both[0].public_key != both[1].public_key
    bank = board_named("cc2538").banks[0].start
    assert dict(first)[bank] != dict(second)[bank]


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"events": [{"at_s": 1, "do": "restart-gateway"}]}, 2, "restart-gateway cannot be used"),
        ({"events": [{"at_s": 1, "do": "rotate-gateway-key"}]}, 2, "rotate-gateway-key cannot"),
        ({"events": [{"at_s": 1, "do": "retire-gateway-keys"}]}, 2, "retire-gateway-keys cannot"),
        ({"nodes": [{**BOILER, "name": "hall"}], "events": [REVOKE]}, 2, "boiler"),
        ({"nodes": [{**BOILER, "suite": "b283"}]}, 1, "no key for b283"),
    ],
    ids=["restart", "rotate", "retire", "revoke another", "new key"],
)
def test_what_would_change_the_site_is_refused_first(site, tmp_path, cli, fields, status, cause):
    before, out = contents(site), tmp_path / "out"
    assert cause in cli.fails(
        status, "sim", "run", plan(tmp_path, **fields), "--out", out, *site.options
    )
    assert contents(site) == before and not out.exists()


def test_a_weak_suite_needs_a_gateway_that_allows_it(site, tmp_path, cli):
    keys.serving(site.store, suite_named("b163"), 0)
    path = plan(tmp_path, nodes=[{**BOILER, "suite": "b163"}])
    assert "--allow-weak" in cli.fails(1, "sim", "run", path, *site.options)


def test_only_the_command_line_names_the_site(site, tmp_path, cli, monkeypatch):
    before = contents(site)
    monkeypatch.setenv("MOTEKEY_HOME", str(site.home.path))
    assert "--home DIR" in cli.fails(2, "sim", "run", plan(tmp_path), *site.options[2:])
    assert "--gateway HOST:PORT" in cli.fails(2, "sim", "run", plan(tmp_path, gateway="running"))
    addressed = plan(tmp_path, gateway=site.options[3])
    assert "gateway: should be 'own' or 'running'" in cli.fails(2, "sim", "run", addressed)
    assert contents(site) == before


def test_the_gateway_must_answer_and_serve_that_home(site, tmp_path, cli):
    other = Home(tmp_path / "other")
    other.create()
    start = ["sim", "run", plan(tmp_path), "--home", other.path, "--gateway"]
    assert "does not hold the keys" in cli.fails(1, *start, site.options[3])
    with socket.socket(type=socket.SOCK_DGRAM) as deaf:
        deaf.bind(("127.0.0.1", 0))
        deaf.connect(deaf.getsockname())  # so that it refuses everyone else
        assert "no gateway answers" in cli.fails(1, *start, f"127.0.0.1:{deaf.getsockname()[1]}")
    assert "HOST:PORT" in cli.fails(2, *start, "5683")
    with other.open() as store:
        assert not list(devices.listed(store))


@pytest.mark.renode
def test_released_firmware_delivers_to_a_site_of_that_release(tmp_path):
    home = Home(shutil.copytree(ROOT / "tests/project/stored/1/home", tmp_path / "old"))
    (home.path / "master.key").chmod(0o600)
    nodes = [{**BOILER, "name": f"m{m}", "method": m, "release": "7bc7808"} for m in (0, 3)]
    scenario = {"version": 2, "duration_s": 8, "interval_s": 2, "nodes": nodes}
    with GatewayProcess(home) as gateway:
        address = f"127.0.0.1:{gateway.port}"
        run = simulate(scenario, tmp_path, "--home", home.path, "--gateway", address)
    run.assert_passed()
    assert all(node["readings_stored"] >= 2 for node in run.report["nodes"])
