"""The Linux port, as a process beside a real gateway. All traffic stays on loopback."""

import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from motekey.fleet import enrolment
from motekey.fleet.suites import suite_named
from motekey.home import Home
from motekey.settings import Settings
from motekey_fw.boards import NATIVE
from motekey_fw.firmware import LINUX_APP, SENSOR_APP
from motekey_fw.paths import ROOT
from tests.port.linux import Node
from tests.rtos.native import LISTENING, PATIENCE_S, Site, seeds_in

EXAMPLE = LINUX_APP / "main.c"
SCRIPTED = Path(__file__).with_name("linux_driver.c")
CRASHED = 9
ERASED = b"\xff" * 32
# Root may write any file, unless it gives that right up.
WITHOUT_PRIVILEGE = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()


@pytest.fixture
def silent_port():
    with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as bound:
        bound.bind(("::1", 0))
        yield bound.getsockname()[1]


@pytest.fixture
def enrol(tmp_path, silent_port):
    """Makes an identity whose gateway never answers."""
    home = Home(tmp_path / "home")
    home.create(Settings())

    def enrol(suite="p256"):
        file, settings = tmp_path / f"{suite}.hex", Settings(gateway=f"[::1]:{silent_port}")
        with home.open() as store:
            enrolment.enrol_node(store, suite, NATIVE, file, settings, suite_named(suite))
        return file

    return enrol


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A site, and the port of its running gateway."""
    site = Site(tmp_path_factory.mktemp("site"))
    with site.gateway() as gateway:
        yield site, int(gateway.wait_for(LISTENING)[1])


def finish(identity, *script, **options):
    with Node(SCRIPTED, identity, *script, **options) as node:
        return node.status(), node.output


def test_the_readme_s_commands_deliver_readings_and_a_command(tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    (script,) = (block for block in blocks if "--board native" in block)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        script = script.replace("5683", str(free.getsockname()[1]))
    # On a busy machine ten seconds may not do, so the pause lasts until the command has come.
    pause = "sleep() { until grep -q '^command: ' output; do command sleep 0.2; done; }\n"
    # The shell forgets the number of a job that has ended, but not its process's status.
    note_jobs = 'kill() { started=$(jobs -p); builtin kill "$@"; }\n'
    script = f"{pause}{note_jobs}{script}for job in ${{started:?}}; do wait $job; done"
    (tmp_path / ".venv").symlink_to(sys.prefix)
    with (tmp_path / "output").open("w") as output:
        shell = subprocess.Popen(
            ["bash", "-ec", f"trap 'kill $(jobs -p)' ERR TERM\n{script}"],
            cwd=tmp_path,
            env=os.environ | {"MOTEKEY_HOME": str(tmp_path / "home")},
            stdout=output,
            stderr=output,
        )
    try:
        status = shell.wait(5 * PATIENCE_S)
    finally:
        shell.terminate()
    printed = (tmp_path / "output").read_text()
    assert status == 0, printed
    assert "command: hello\n" in printed
    assert re.search(r"\bpc\b.*load.*uptime", printed)
    assert "motekey: stopped undelivered=0" in printed


def test_a_node_outlasts_an_outage_and_a_restart_of_each_side(tmp_path):
    site = Site(tmp_path)
    with site.gateway() as gateway:
        port = int(gateway.wait_for(LISTENING)[1])
        identity = site.enrol("pc", port, "--interval", 1)
        node = Node(EXAMPLE, identity)
        node.wait_for("acknowledged")
    with node:
        node.wait_for(rf"cannot reach the gateway at \[::1\]:{port} \(Connection refused\)")
        node.wait_for("taken")
        with site.gateway(port):
            node.wait_for("acknowledged")
            node.signal(signal.SIGINT)
            assert node.status() == 0
            with Node(EXAMPLE, identity) as restarted:
                restarted.wait_for("acknowledged")
                restarted.signal(signal.SIGTERM)
                assert restarted.status() == 0
    assert node.output.count("cannot reach") == 1
    taken = 0
    for run in (node, restarted):
        assert run.output.endswith("motekey: stopped undelivered=0\n")
        taken += int(re.findall(r"taken total=(\d+)", run.output)[-1])
    assert len(site.readings("pc")) == taken


def test_the_bare_metal_sensor_runs_unchanged(served):
    site, port = served
    with Node(SENSOR_APP / "main.c", site.enrol("sensor", port, "--method", 3)) as node:
        node.wait_for("acknowledged")
    assert site.readings("sensor")[0]["uptime"] == 0


def test_readings_leave_at_exit_and_from_another_thread_but_not_from_a_fork(served):
    site, port = served
    identity = site.enrol("brief", port)
    status, output = finish(identity, "start", "send", "fork", "send")
    assert (status, output.count("stopped")) == (0, 1)
    assert "after any fork" in output and "the child ran" not in output
    with Node(SCRIPTED, identity, "start", "send-from-thread", "wait=86400000") as node:
        node.wait_for("acknowledged")
    assert site.readings("brief") == [{"n": 0}, {"n": 1}, {"n": 0}]


def test_a_crash_at_any_write_leaves_a_seed_and_the_next_start_erases_it(served):
    site, port = served
    identity = site.enrol("crashing", port)
    for write in range(100):
        before = set(seeds_in(identity))
        if finish(identity, f"crash-at={write}", "start")[0] != CRASHED:
            break
        assert finish(identity, "start")[0] == 0
        assert set(seeds_in(identity)) & before == {ERASED}
    assert write == 2 * NATIVE.banks[0].size // 16  # each line of both banks
    assert finish(identity, "start", "send")[0] == 0
    assert site.readings("crashing") == [{"n": 0}]


def test_a_silent_gateway_is_reported_and_so_are_the_readings_lost_at_exit(enrol, silent_port):
    with Node(SCRIPTED, enrol(), "start", "send", "send", "wait=86400000") as node:
        node.wait_for(rf"cannot reach the gateway at \[::1\]:{silent_port} \(no answer\)")
        node.signal(signal.SIGTERM)
        assert node.status() == 0
    assert node.output.endswith("motekey: stopped undelivered=2\n")


@pytest.mark.parametrize("closed", [">&-", "2>&-"])
def test_a_closed_standard_stream_does_not_become_the_identity_file(served, closed):
    site, port = served
    identity = site.enrol(name := f"closed-{len(closed)}", port)
    shell = "sh", "-c", f'exec "$@" {closed}', "sh"
    assert finish(identity, "start", "interval", "send", enter=shell)[0] == 0
    assert re.fullmatch(r"(:[0-9A-F]+\n)+", identity.read_text())
    assert finish(identity, "start", "send")[0] == 0
    assert site.readings(name) == [{"n": 0}, {"n": 0}]


def test_a_chosen_interval_outlasts_the_process(enrol):
    identity = enrol()
    assert "interval=60" in finish(identity, "start", "interval", "set-interval=7")[1]
    assert "interval=7" in finish(identity, "start", "interval")[1]
    identity.with_suffix(".hex.preferences").write_bytes(b"")
    assert "interval=60" in finish(identity, "start", "interval")[1]


@pytest.mark.parametrize(("mode", "warned"), [(0o600, False), (0o640, True), (0o602, True)])
def test_an_identity_that_is_open_to_other_users_serves_with_a_warning(enrol, mode, warned):
    (identity := enrol()).chmod(mode)
    status, output = finish(identity, "start")
    assert (status, "chmod 600" in output) == (0, warned)


def test_an_identity_that_cannot_serve_ends_the_program_with_the_cause(enrol):
    def complaint(file, **options):
        status, output = finish(file, "start", **options)
        assert status == 1 and "Sanitizer" not in output
        return output

    def with_a_changed_digit(line):
        lines = intact.splitlines(keepends=True)
        digit = "1" if lines[line][35] == "0" else "0"
        lines[line] = lines[line][:35] + digit + lines[line][36:]
        identity.write_text("".join(lines))
        return identity

    identity = enrol()
    intact = identity.read_text()
    assert "MOTEKEY_IDENTITY: set it" in complaint(identity, MOTEKEY_IDENTITY="")
    assert "absent.hex: No such file" in complaint(identity.with_name("absent.hex"))
    assert "its seed is damaged" in complaint(with_a_changed_digit(1))
    assert "the identity in it is damaged" in complaint(with_a_changed_digit(30))
    assert "build with the same --suite" in complaint(enrol("b283"))
    identity.write_text(intact)
    with Node(SCRIPTED, identity, "start", "wait=86400000") as first:
        first.wait_for("gateway address")
        assert "another process is using this identity" in complaint(identity)
    identity.chmod(0o400)
    assert "must read and write it" in complaint(identity, enter=WITHOUT_PRIVILEGE)


def test_only_a_native_node_is_given_an_ipv4_gateway(served):
    site, _ = served
    add = ("device", "add", "v4", "--out", site.folder / "v4.hex", "--gateway", "127.0.0.1:9")
    with pytest.raises(AssertionError, match="unicast IPv6"):
        site.motekey(*add, "--board", "cc2538")
    site.motekey(*add, "--board", "native")
    again = site.folder / "again.hex"
    site.motekey("device", "replace-key", "v4", "--out", again, "--gateway", "127.0.0.2")
    assert "gateway address=127.0.0.2:5683" in finish(again, "start")[1]
