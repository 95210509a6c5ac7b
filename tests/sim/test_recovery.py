"""What the simulated hardware does to a node, and how each board's firmware comes through."""

import re

import pytest

from motekey_fw.boards import BOARDS
from motekey_fw.paths import NODE_FW
from tests.sim.runs import APPS, simulate, tshark

pytestmark = pytest.mark.renode

ALARM = str(NODE_FW / "apps" / "alarm")

# An AVR's boot writes its EEPROM byte by byte, in three passes over a bank. Cutting all of those
# writes takes minutes, so these are the ends of each pass and a sample between.
AVR_CUTS = sorted({*range(1, 528, 44), 2, 176, 178, 352, 354, 527, 528})


def check_power_cuts(node):
    first, *cut, last = node["boots"]
    every_write = list(range(1, first["storage_writes"] + 1))
    expected = AVR_CUTS if node["board"] == "atmega1284p" else every_write
    assert [boot["storage_writes"] for boot in cut] == expected
    assert expected[-1] == every_write[-1]
    assert all(boot["power_cut"] for boot in cut) and not last["power_cut"]
    assert not any(boot["last_trouble"] for boot in node["boots"])


def check_identity_is_kept(node):
    assert [boot["cause"] for boot in node["boots"]] == ["power-on", "reboot", "reflash", "upgrade"]
    assert all(boot["readings_acknowledged"] for boot in node["boots"])
    assert node["readings_stored"] == node["readings_acknowledged"]
    assert set(node["last_reading"]) == {"supply", "low"}  # only the new firmware sends these


def test_every_board_survives_power_cuts_reflashing_and_an_upgrade(tmp_path):
    nodes, events = [], []
    for board in BOARDS:
        nodes += [{"name": f"{role}-{board}", "board": board} for role in ("cut", "kept")]
        cuts = AVR_CUTS if board == "atmega1284p" else "each"
        events += [
            {"at_s": 2, "node": f"cut-{board}", "do": "power-cut", "write": cuts},
            {"at_s": 10, "node": f"kept-{board}", "do": "reboot"},
            {"at_s": 20, "node": f"kept-{board}", "do": "reflash"},
            {"at_s": 30, "node": f"kept-{board}", "do": "upgrade", "app": ALARM},
        ]
    run = simulate({"duration_s": 40, "interval_s": 60, "nodes": nodes, "events": events}, tmp_path)
    run.assert_passed()
    for board in BOARDS:
        check_power_cuts(run.node(f"cut-{board}"))
        check_identity_is_kept(run.node(f"kept-{board}"))

    # No boot repeats an ephemeral key, not even after the same identity image is flashed again.
    openings = 'coap.code == 2 && coap.opt.uri_path == "edhoc"'
    messages = {row[0] for row in tshark(run.out / "air.pcap", openings, "udp.payload")}
    keys = {re.search("f500025820(.{64})", message)[1] for message in messages}
    assert len(keys) == len(messages) >= 5 * len(BOARDS)


def test_hardware_faults_fail_the_run_and_say_why(tmp_path):
    def node(name, board, app=None):
        return {"name": name, "board": board} | ({"app": str(APPS / app)} if app else {})

    nodes = [node(f"stall-{board}", board, "stalls") for board in BOARDS]
    writable = [board for board in BOARDS if board != "atmega1284p"]
    nodes += [node(f"store-{board}", board, "scribbles") for board in writable]
    nodes += [node("rom", "cc2538", "probes_rom"), node("late", "cc2538")]
    events = [
        {"at_s": 1, "node": "rom", "do": "reboot"},
        {"at_s": 1, "node": "late", "do": "power-cut", "write": 5000},
        {"at_s": 6.99, "node": "late", "do": "reboot"},
    ]
    plan = {"description": "<b>&", "duration_s": 7, "nodes": nodes, "events": events}
    run = simulate(plan, tmp_path)

    assert run.status == 1 and run.report["ok"] is False
    assert run.stderr.startswith("motekey: the run failed: ") and run.stderr.count("\n") == 1
    failures = "\n".join(run.report["failures"])
    for board in BOARDS:
        assert f"stall-{board}: the watchdog reset the chip" in failures
        assert f"stall-{board}: established no session" in failures
        assert run.node(f"stall-{board}")["boots"][1]["cause"] == "reset"
    for board in writable:
        assert failures.count(f"store-{board}: the firmware stored to flash") == 2
    assert "late: the power cut at storage write 5000 never came" in failures
    assert "late: established no session after its boot at 6.99 s" in failures

    assert "rom: " not in failures
    printed = re.findall(r"\] (\w=\w{8})$", run.console("rom"), re.MULTILINE)
    answers = ["c=cbf43926", "s=00080000", "m=332211aa", "u=fffffffe", "p=0f000f00", "e=ffffffff"]
    assert printed[1:7] == printed[8:] == answers
    assert printed[0] != printed[7]  # RAM is scrambled at each boot

    page = (run.out / "report.html").read_text()
    assert "\\u003cscript\\u003e" in page and "&lt;b&gt;&amp;" in page
    assert "\\x1b[2J [bold]" in run.stdout and "\x1b" not in run.stdout


def test_a_crashed_cpu_ends_the_run_at_once(tmp_path):
    nodes = [{"name": "wild", "board": "cc2538", "app": str(APPS / "crashes")}]
    run = simulate({"duration_s": 60, "nodes": nodes}, tmp_path)
    assert run.status == 1 and run.report["virtual_seconds"] < 1
    assert "wild: the CPU crashed at address 0x10000000" in run.stderr
