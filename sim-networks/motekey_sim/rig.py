"""A scenario's hardware: its machines in Renode, and the air between them."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from motekey.router.border import BorderRouter
from motekey_sim.air.interference import Interference
from motekey_sim.air.layout import Layout
from motekey_sim.air.medium import Medium
from motekey_sim.air.physical import PhysicalMedium
from motekey_sim.outputs import Outputs
from motekey_sim.progress import Progress
from motekey_sim.renode.install import SIZE, VERSION, find_renode, install_renode
from motekey_sim.renode.link import Link
from motekey_sim.renode.process import start_renode
from motekey_sim.renode.staging import Machine
from motekey_sim.scenario.model import ROUTER_NAME, Scenario
from motekey_sim.site import provision


def install(progress: Progress) -> None:
    if find_renode() is None:
        progress.stage(f"Installing Renode {VERSION} from conda-forge (once; {SIZE})")
        install_renode()


def machines_of(scenario: Scenario) -> Sequence[Machine]:
    def noise_seed(name: str) -> int:
        return int.from_bytes(provision.node_seed(scenario, name, "noise")[:4], "big") >> 1

    return [
        Machine(
            node.board,
            noise_seed(node.name),
            provision.eui64(number),
            node.unit,
            node.overlay,
            node.name,
        )
        for number, node in enumerate(scenario.machines, 1)
    ]


def air_seed(scenario: Scenario) -> int | None:
    """None stands for the ideal medium, whose chances are all decided in this process."""
    return scenario.seed if scenario.is_physical else None


def renode(
    scenario: Scenario,
    machines: Sequence[Machine],
    scratch: Path,
    outputs: Outputs,
    patience_s: float,
) -> AbstractContextManager[Link]:
    program, log = find_renode() or install_renode(), outputs.renode_log
    return start_renode(program, machines, scratch / "renode", log, patience_s, air_seed(scenario))


def medium(
    scenario: Scenario,
    machines: Sequence[Machine],
    link: Link,
    router: BorderRouter | None,
    capture: BinaryIO,
) -> Medium | PhysicalMedium:
    names = [*(node.name for node in scenario.nodes), ROUTER_NAME]
    positions = [*(node.at for node in scenario.nodes), scenario.router.at]
    layout = Layout(names, positions, [machine.eui64 for machine in machines], scenario.range_m)
    if scenario.is_physical:
        return PhysicalMedium(link, layout, router, capture, scenario)
    return Medium(link, layout, router, capture, Interference(scenario))
