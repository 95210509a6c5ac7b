"""Real firmware is updated behind the real boot loader."""

import re

import pytest

from tests.sim.runs import simulate


@pytest.mark.renode
def test_an_update_a_rollback_and_three_refusals(tmp_path):
    result = simulate("update", tmp_path)
    result.assert_passed()
    told = {
        name: " ".join(re.findall(r"motekey: update\S* \w+=(\S+)", result.console(name)))
        for name in ("freezer", "porch")
    }
    assert told == {
        "freezer": "downloading ready on-trial installed "
        "downloading ready altered downloading older",
        "porch": "downloading ready rolled-back downloading ready other-key",
    }
    freezer = result.node("freezer")
    assert (freezer["firmware"], result.node("porch")["firmware"]) == ("1.1.0", "1.0.0")
    [cut] = [boot for boot in freezer["boots"] if boot["power_cut"]]
    assert (cut["cause"], cut["established_at_s"]) == ("reset", None), "it missed the swap"
    assert result.stdout.count("the watchdog reset the chip in main") == 3


@pytest.mark.parametrize(
    ("node", "event", "complaint"),
    [
        ("board: cc2538", "do: update", "add `updatable: true`"),
        ("board: atmega1284p, updatable: true", "do: reboot", "choose a Cortex-M board"),
        ("board: cc2538, updatable: true, os: contiki-ng", "do: update", "only bare-metal"),
        ("board: cc2538, updatable: true", "do: update, version: 1.2.x", "write X.Y.Z"),
        ("board: cc2538, updatable: true", "do: reboot, flaw: altered", "only an update"),
    ],
)
def test_mistakes_in_a_scenario(tmp_path, cli, node, event, complaint):
    plan = tmp_path / "plan.yaml"
    plan.write_text(
        f"version: 2\nduration_s: 9\nnodes: [{{name: a, {node}}}]\n"
        f"events: [{{at_s: 1, node: a, {event}}}]\n"
    )
    assert complaint in cli.fails(2, "sim", "check", plan)
