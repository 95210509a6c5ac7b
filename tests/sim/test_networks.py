"""The bundled scenarios, from the command line to the capture."""

import os
import pty
import re
import stat
import subprocess
from collections import defaultdict
from contextlib import suppress

import pytest

from motekey.wire.motekey_pb2 import Uplink
from motekey_fw.boards import BOARDS
from tests.sim.runs import MOTEKEY, Run, simulate, tshark

pytestmark = pytest.mark.renode

CONTRACT = {"name", "board", "os", "suite", "method", "ise", "established", "handshake_ms"}
CONTRACT |= {"readings_acknowledged", "readings_stored", "duplicates"}
# tshark 4.0 does not know this option, which marks the combined request.
EDHOC_OPTION = 'coap.opt.name contains "(21)"'


def check_every_node_delivered(run, readings):
    for node in run.report["nodes"]:
        assert set(node) >= CONTRACT
        assert node["established"] and node["handshake_ms"] > 0 and len(node["boots"]) == 1
        assert node["readings_acknowledged"] == node["readings_stored"] == readings
        assert node["readings_taken"] == readings and node["state"] == "delivering"
        assert node["duplicates"] == 0
        assert node["last_reading"]["supply"] == pytest.approx(3, abs=0.05)
        assert node["last_reading"].get("temperature", 25) == pytest.approx(25, abs=3)
        # The node's own timer agrees with virtual time.
        assert node["last_reading"]["uptime"] == pytest.approx(10 * (readings - 1), abs=1)
        assert f"established ms={node['handshake_ms']}" in run.console(node["name"])


def check_capture(run):
    """tshark reads all but the combined requests, and decrypts only with the run's keys."""
    capture, nodes = run.out / "air.pcap", run.report["nodes"]
    assert stat.S_IMODE((run.out / "oscore_contexts").stat().st_mode) == 0o600
    damaged = "wpan.fcs_ok == 0 || udp.checksum.status == 0 || icmpv6.checksum.status == 0"
    unreadable = f"{damaged} || (_ws.malformed && !({EDHOC_OPTION}))"
    assert tshark(capture, unreadable, "frame.number", configuration=run.out) == []
    assert len(tshark(capture, EDHOC_OPTION, "frame.number")) == len(nodes)
    # The router answers as soon as CSMA-CA lets it, between the frames of the others.
    asked = dict(tshark(capture, "icmpv6.type == 133", "wpan.src64", "frame.time_epoch"))
    # The first answer counts: a radio whose FIFO was full gets it again.
    answered = dict(tshark(capture, "icmpv6.type == 134", "wpan.dst64", "frame.time_epoch")[::-1])
    assert len(asked) == len(nodes)
    assert all(float(answered[node]) - float(asked[node]) <= 0.1 for node in asked)
    assert b"uptime" not in capture.read_bytes()

    posts = 'oscore.opt.uri_path == "r"'
    assert tshark(capture, posts, "frame.number") == []
    decrypted = tshark(capture, posts, "ipv6.src", "data.data", configuration=run.out)
    sent = defaultdict(list)
    for source, data in decrypted:
        sent[source] += Uplink.FromString(bytes.fromhex(data.split(",")[-1])).readings
    for number, node in enumerate(nodes, 1):
        *earlier, last = sent[f"fd00::1:{number}"]
        shapes = {reading.shape: reading.values for reading in earlier if reading.defines_shape}
        values = last.values or shapes[last.shape]
        mantissas = last.mantissas or [value.mantissa for value in values]
        seen = {it.name: n * 10**it.exponent for it, n in zip(values, mantissas, strict=True)}
        assert seen == pytest.approx(node["last_reading"])


def test_star(tmp_path):
    run = simulate("star", tmp_path, "--seed", "7")
    run.assert_passed()
    assert (run.report["seed"], run.report["virtual_seconds"]) == (7, 35)
    assert [node["board"] for node in run.report["nodes"]] == ["cc2538"] * 3
    assert "\x1b" not in run.stdout and run.stdout.count("established ms=") == 3
    assert run.stdout.endswith("Passed: every node delivered its readings.\n")
    check_every_node_delivered(run, readings=4)
    check_capture(run)
    expected = {"report.json", "report.html", "air.pcap", "oscore_contexts"}
    assert {path.name for path in run.out.iterdir() if path.suffix != ".log"} == expected


def test_mixed(tmp_path):
    run = simulate("mixed", tmp_path)
    run.assert_passed()
    kinds = {(node["board"], node["method"]) for node in run.report["nodes"]}
    assert kinds == {(board, method) for board in set(BOARDS) - {"nrf52840dk"} for method in (0, 3)}
    check_every_node_delivered(run, readings=3)
    check_capture(run)


def test_demo_on_a_terminal(tmp_path):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(
        [*MOTEKEY, "demo"], cwd=tmp_path, stdout=theirs, stderr=theirs, env=environment
    ) as demo:
        os.close(theirs)
        screen = b""
        with suppress(OSError):  # how a terminal ends
            while chunk := os.read(ours, 65536):
                screen += chunk
        os.close(ours)
    run = Run(tmp_path / "motekey-demo", demo.returncode, screen.decode(), "")
    run.assert_passed()
    assert re.search(r"of 35 virtual seconds; \d of 3 nodes established", run.stdout)
    targets = [BOARDS[node["board"]].target for node in run.report["nodes"]]
    assert targets == ["avr", "msp430", "cortex-m3"]
