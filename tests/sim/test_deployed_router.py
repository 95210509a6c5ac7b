"""`router: {board: B}`: the bridge's firmware and the router's program, in Renode."""

import io
import re
import subprocess
import tarfile

import pytest

from motekey_common.errors import UsageError
from motekey_fw.paths import ROOT
from motekey_sim.site import released
from tests.sim.plans import load
from tests.sim.runs import simulate, tshark


@pytest.mark.renode
def test_dk_and_older_boards_and_released_firmware_deliver_through_a_dk(tmp_path):
    run = simulate("dk", tmp_path)
    run.assert_passed()
    log = run.console("border-router")
    assert re.findall(r"radio-\w+", log) == ["radio-up", "radio-reset", "radio-up"]
    # The kit sends with 0 dBm, and the report's margin is 0 dBm's above -97.
    strength = int(re.search(r"signal node=0200000000010002 dbm=(-\d+)", log)[1])
    assert strength == pytest.approx(run.node("dk-3")["radio"]["margin_db"] - 97, abs=1.5)
    # Only today's firmware counts the readings that it takes.
    assert "taken" in run.console("cc2538") and "taken" not in run.console("released")
    assert tshark(run.out / "air.pcap", "wpan.fcs_ok == 0", "frame.number") == []


@pytest.mark.renode
def test_a_cc2538_is_the_radio_on_a_lossy_link_and_is_reset_in_mid_handshake(tmp_path):
    plan = {
        "version": 2,
        "duration_s": 40,
        "loss": 0.1,
        "gateway_latency_ms": 1500,
        "router": {"board": "cc2538"},
        "nodes": [{"name": "kit", "board": "nrf52840dk", "at": [10, 0]}],
        "events": [{"at_s": 1.4, "node": "border-router", "do": "reboot"}],
        "expect": [{"handshakes": 1, "joined_at_s": {"min": 1.4}, "readings_stored": {"min": 3}}],
    }
    run = simulate(plan, tmp_path)
    run.assert_passed()
    log = run.console("border-router")
    assert 'radio-reset board="cc2538"' in log
    strength = int(re.search(r"signal node=\w+ dbm=(-\d+)", log)[1])
    assert strength == pytest.approx(run.node("kit")["radio"]["margin_db"] - 97, abs=1.5)


@pytest.mark.parametrize(
    ("extra", "complaint"),
    [
        ("router: {board: nrf52840}\nnodes: [{name: a, board: cc2538}]", "nrf52840dk"),
        ("nodes: [{name: a, board: nrf52840dk, release: 7bc7808}]", "has only the boards"),
        ("nodes: [{name: a, board: cc2538, release: 7bc7808, suite: b283}]", "stock sensor"),
        ("nodes: [{name: a, board: cc2538, release: 7bc7808, os: contiki-ng}]", "stock sensor"),
        (
            "router: {board: cc2538}\nnodes: [{name: a, board: cc2538}]\n"
            "events: [{at_s: 1, node: border-router, do: false-gateway}]",
            "name the nodes that it misleads",
        ),
    ],
)
def test_what_cannot_be_run_is_refused(tmp_path, extra, complaint):
    with pytest.raises(UsageError, match=complaint):
        load(tmp_path, f"version: 2\nduration_s: 9\n{extra}\n")


def test_the_kept_sources_are_the_releases_own():
    history = subprocess.run(["git", "-C", ROOT, "archive", "7bc7808"], capture_output=True)
    if history.returncode:
        pytest.skip("this copy of the repository lacks the release's commit")
    with (
        tarfile.open(fileobj=io.BytesIO(history.stdout)) as whole,
        tarfile.open(released.ARCHIVES / "7bc7808.tar.xz") as kept,
    ):
        files = [member.name for member in kept if member.isfile()]
        assert "node-fw/apps/sensor/main.c" in files
        for name in files:
            assert kept.extractfile(name).read() == whole.extractfile(name).read(), name
