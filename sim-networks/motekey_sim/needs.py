"""The tools that a scenario needs, so that a run can name all that lack before it starts."""

from motekey_fw import tools
from motekey_fw.boards import board_named
from motekey_fw.targets import target_named
from motekey_sim.renode.staging import OWN_CORES
from motekey_sim.scenario.model import Scenario


def check(scenario: Scenario, *, builds_firmware: bool = True) -> None:
    programs: list[str] = []
    libraries = []
    for node in scenario.machines:
        target = target_named(board_named(node.board).target)
        upgraded = any(event.app for event in scenario.events if event.node == node.name)
        if builds_firmware and (node.elf is None or upgraded):
            programs += [target.compiler, target.linker or target.compiler]
        if target.name in OWN_CORES:
            programs.append("gcc")
        if target.name == "avr":
            libraries.append(tools.SIMAVR)
        if node.unit:
            programs += ["verilator", "g++"]
    tools.require_all(programs, libraries)
