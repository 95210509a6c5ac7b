"""Events that drive pins and sensors, a node's overlay, and registers that are not modelled."""

import pytest

from motekey_common.errors import UsageError
from tests.sim.plans import load
from tests.sim.runs import APPS, simulate

APP = str(APPS / "senses")
DOORS = {"cc2538": "PC4", "nrf52840": "P0.11", "atmega1284p": "PD5", "msp430f2618": "P2.3"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "probe.repl").write_text("\ufeffprobe: Sensors.TMP103 @ twi1 0x70\r\n", newline="")
    nodes = [{"name": board, "board": board, "app": APP} for board in DOORS]
    nodes[1] |= {"overlay": "probe.repl"}
    nodes.append({"name": "rebooted", "board": "cc2538", "app": APP, "interval_s": 5})
    events = [
        {"at_s": 1, "node": "nrf52840", "do": "sensor", "name": "probe.temperature", "value": -7}
    ]
    for node, pin in (*DOORS.items(), ("rebooted", "pc4")):
        levels = enumerate([1, 0, 1, 0, 1], 6)
        events += [
            {"at_s": at, "node": node, "do": "pin", "pin": pin, "level": n} for at, n in levels
        ]
        sensors = {"supply": 2.7, "adc3": 0.9} | (
            {} if "atmega" in node else {"temperature": -18.5}
        )
        events += [
            {"at_s": 6, "node": node, "do": "sensor", "name": name, "value": value}
            for name, value in sensors.items()
        ]
    events.append({"at_s": 11, "node": "rebooted", "do": "reboot"})
    return simulate({"version": 2, "duration_s": 23, "nodes": nodes, "events": events}, folder)


@pytest.mark.renode
@pytest.mark.parametrize("board", DOORS)
def test_a_node_reports_its_pin_each_interrupt_and_its_sensors(run, board):
    run.assert_passed()
    reading = run.node(board)["last_reading"]
    assert (reading["door"], reading["n"]) == (1, 3)
    assert (reading["v"], reading["adc"]) == pytest.approx((2.7, 0.9), abs=0.02)
    assert reading["t"] == pytest.approx(0 if board == "atmega1284p" else -18.5, abs=1)
    assert reading["probe"] == (-7 if board == "nrf52840" else 0)


@pytest.mark.renode
def test_inputs_outlast_a_reboot_and_a_node_keeps_its_own_interval(run):
    node = run.node("rebooted")
    assert (node["last_reading"]["door"], round(node["last_reading"]["v"], 1)) == (1, 2.7)
    assert (node["readings_taken"], run.node("cc2538")["readings_taken"]) == (6, 3)


@pytest.mark.renode
def test_each_register_that_is_not_modelled_is_named_once(run):
    named = [line.split(" in ")[0] for line in run.report["warnings"]]
    assert named == [
        "cc2538 touched the register at 0x40031000",
        "nrf52840 touched the register at 0x4001c500",
        "msp430f2618 touched the register at 0x180",
    ]
    assert all("main.c:" in line for line in run.report["warnings"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("events: [{at_s: 1, node: a, do: pin, pin: P0.111, level: 1}]", "did you mean P0.11"),
        ("events: [{at_s: 1, node: a, do: pin, pin: PB3, level: 1}]", "from P0.00 to P1.15"),
        ("events: [{at_s: 1, node: a, do: pin, pin: P0.28, level: 1}]", "uses P0.28 itself"),
        ("events: [{at_s: 1, node: a, do: pin, pin: P0.11}]", "level: `do: pin` needs"),
        ("events: [{at_s: 1, node: a, do: pin, pin: P0.11, levl: 1}]", "did you mean level"),
        (
            "events: [{at_s: 1, node: a, do: sensor, name: temprature, value: 1}]",
            "mean temperature",
        ),
        ("events: [{at_s: 1, node: a, do: sensor, name: supply, value: 3000}]", "1.8 to 3.6 volts"),
        ("events: [{at_s: 1, node: a, do: sensor, name: x.y, value: 1}]", "has no `overlay`"),
        ("walls: [{form: [0, 0], to: [1, 1], loss_db: 3}]", "did you mean from"),
        ("walls: [{from: [1, 1], to: [1, 1], loss_db: 3}]", "give its other end"),
        ("medium: physcal", "did you mean physical"),
        ("gateway_latency: 20", "did you mean gateway_latency_ms"),
    ],
)
def test_a_mistake_in_a_new_field_gets_its_line_and_a_suggestion(tmp_path, line, message):
    text = f"version: 2\nduration_s: 5\nnodes: [{{name: a, board: nrf52840}}]\n{line}\n"
    with pytest.raises(UsageError, match=f":4: .*{message}"):
        load(tmp_path, text)
