"""Real firmware makes its keys, and the real commands' code collects and imports them."""

import csv
import re

import pytest
import yaml

from motekey_sim.scenario import reader
from tests.sim.runs import simulate

# In a key page, two seed banks and the seal: five erases, and 47 + 44 + 44 + 1 words.
FIRST_BOOT_WRITES = 141


@pytest.mark.renode
def test_from_template_to_readings_and_the_clone_alarm(tmp_path):
    plan = yaml.safe_load(reader.locate("factory").read_text())
    plan["nodes"].append(
        {"name": "old", "board": "cc2538", "release": "7bc7808", "key": "generated"}
    )
    plan["expect"].append({"node": "old", "established": False, "frames_sent": 0})
    result = simulate(plan, tmp_path)
    result.assert_passed()

    with (result.out / "collected.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len({row["kid"] for row in rows}) == 6
    *cut, last = [boot for boot in result.node("batch-1")["boots"] if boot["storage_writes"]]
    assert [boot["storage_writes"] for boot in cut] == list(range(1, len(cut) + 1))
    assert len(cut) >= FIRST_BOOT_WRITES
    assert all(boot["power_cut"] for boot in cut) and last["readings_acknowledged"]
    for name in ("batch-1", "batch-2"):
        assert len(set(re.findall(r"enrol credential=.*", result.console(name)))) == 1
    assert result.console("batch-2").count("enrol credential=") == 2
    assert "node eui64=0200000000010004" in result.console("kit")

    alarms = re.findall(r'clone-alarm device="(.*?)"', (result.out / "gateway.log").read_text())
    assert alarms == ["batch-3"]
    for name in ("batch-3", "copy"):
        assert 0 < result.node(name)["readings_stored"] <= result.node(name)["readings_taken"] < 16
    assert set(re.findall(r"halted reason=(\w+)", result.console("old"))) == {"unsupported"}


@pytest.mark.parametrize(
    ("node", "event", "complaint"),
    [
        ("key: generated", "reflash", "would make a new key"),
        ("key: generated, os: zephyr", "reboot", "only bare-metal firmware makes a key"),
        ("clone_of: mode", "reboot", "did you mean made?"),
        ("clone_of: a", "reboot", "must have `key: generated`"),
        ("clone_of: made, method: 3", "reboot", "the suite and the method of made"),
        ("clone_of: made, key: wrong", "reboot", "has its original's key"),
    ],
)
def test_mistakes_in_a_scenario(tmp_path, cli, node, event, complaint):
    plan = tmp_path / "plan.yaml"
    plan.write_text(
        "version: 2\nduration_s: 9\nnodes:\n- {name: made, board: cc2538, key: generated}\n"
        f"- {{name: a, board: nrf52840, {node}}}\n"
        f"events: [{{at_s: 1, node: a, do: {event}}}]\n"
    )
    assert complaint in cli.fails(2, "sim", "check", plan)
