"""The bare-metal drivers against the chips' awkward habits."""

import re

import pytest

from motekey_fw.boards import BOARDS
from tests.sim.runs import APPS, simulate

pytestmark = pytest.mark.renode


def test_drivers_survive_a_full_fifo_the_shortest_sleep_and_the_rom(tmp_path):
    nodes = [{"name": name, "board": name, "app": str(APPS / "probes_drivers")} for name in BOARDS]
    nodes.append({"name": "chatter", "board": "cc2538", "app": str(APPS / "chatters")})
    run = simulate({"duration_s": 15, "nodes": nodes}, tmp_path)

    printed = {name: re.findall(r"\] (\w=.)$", run.console(name), re.MULTILINE) for name in BOARDS}
    # Two frames of 53 bytes fit in 128. A receiver that is not flushed keeps none the second time.
    expected = {name: ["k=2", "k=2", "s=0"] for name in BOARDS}
    expected["cc2538"].insert(0, "c=1")  # the flash cache is on
    # The amplitude detector is on. A watchdog's wake stays on the RC oscillator, with the crystal
    # off; the radio and the end of a wait get the crystal.
    expected["cc2538"] += ["o=7", "o=6", "o=6"]
    for name in ("nrf52840", "msp430f2618"):
        expected[name].append("p=0")  # nothing pulls on the sleeping radio's FIFOP
    expected["nrf52840dk"] = ["k=7", "k=7", "s=0", "p=0"]  # its driver has room for seven
    assert printed == expected
    run.assert_passed()


def test_an_msp430_runs_its_own_interrupt_handler_from_far_away(tmp_path):
    node = {"name": "far", "board": "msp430f2618", "app": str(APPS / "handles_interrupts")}
    run = simulate({"duration_s": 15, "nodes": [node]}, tmp_path)
    assert "handled" in run.console("far")
    run.assert_passed()
