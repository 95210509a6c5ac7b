"""The log and the application's basics, on every board that has them."""

import json

import pytest

from motekey_common.errors import UsageError
from tests.sim.plans import load
from tests.sim.runs import APPS, simulate

APP = str(APPS / "uses_basics")
PINS = {"cc2538": "PC4", "nrf52840": "P0.11", "atmega1284p": "PD5", "msp430f2618": "P2.3"}
LOGGERS = ("cc2538", "nrf52840", "atmega1284p")
REBOOT_S, LATENCY_S = 130, 0.05


def edge_s(board):
    """Each has the channel to itself."""
    return 76.3 + 0.7 * list(PINS).index(board)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    nodes = [{"name": board, "board": board, "app": APP} for board in PINS]
    nodes += [{"name": f"log-{board}", "board": board, "log": True} for board in LOGGERS]
    events = []
    for board, pin in PINS.items():
        events.append({"at_s": 25, "node": board, "do": "upgrade", "app": APP})
        events.append({"at_s": edge_s(board), "node": board, "do": "pin", "pin": pin, "level": 1})
    for board in LOGGERS:
        events.append({"at_s": 35, "node": f"log-{board}", "do": "cut-link", "for_s": 150})
        events.append({"at_s": REBOOT_S, "node": f"log-{board}", "do": "reboot"})
    plan = {"version": 2, "duration_s": 330, "interval_s": 12, "nodes": nodes, "events": events}
    return simulate(plan, tmp_path_factory.mktemp("unattended"))


def readings_of(run, name):
    rows = map(json.loads, (run.out / "readings.jsonl").read_text().splitlines())
    return [row for row in rows if row["device"] == name]


@pytest.mark.renode
@pytest.mark.parametrize("board", LOGGERS)
def test_an_outage_with_a_reboot_stores_every_reading_once_with_its_time(run, board):
    run.assert_passed()
    node, rows = run.node(f"log-{board}"), readings_of(run, f"log-{board}")
    assert node["readings_stored"] == node["readings_taken"] == len(rows) >= 27
    for row in rows:
        boot_s = 0 if row["epoch"] == rows[0]["epoch"] else REBOOT_S
        assert row["measured_at_s"] == pytest.approx(boot_s + row["values"]["uptime"], abs=2.5)
        assert "time_unknown" not in row


@pytest.mark.renode
@pytest.mark.parametrize("board", PINS)
def test_a_pin_s_interrupt_reaches_the_store_within_200_ms(run, board):
    *_, last = readings_of(run, board)
    assert last["values"] == {"boots": 2, "wakes": 1}
    assert 0 < last["received_at_s"] + LATENCY_S - edge_s(board) < 0.2


@pytest.mark.renode
@pytest.mark.parametrize("board", PINS)
def test_settings_outlast_an_upgrade_and_a_root_is_printed(run, board):
    assert "] boot 002: 1.414\n" in run.console(board)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("board: msp430f2618, log: true", "log: msp430f2618 has no room"),
        ("board: cc2538, defines: [2X]", "defines: bad definition"),
        ("board: cc2538, log: true, release: 7bc7808", "leave this out"),
    ],
)
def test_what_cannot_be_built_is_refused_by_its_line(tmp_path, fields, message):
    text = f"version: 2\nduration_s: 5\nnodes: [{{name: a, {fields}}}]\n"
    with pytest.raises(UsageError, match=f":3: .*{message}"):
        load(tmp_path, text)
