"""Boards that the user has flashed, running in real time in place of hardware."""

import re
import secrets
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from motekey_common.errors import UsageError
from motekey_fw.boards import board_named
from motekey_sim import capacity, needs, rig
from motekey_sim.control import Control
from motekey_sim.guest.host import Host
from motekey_sim.history import History
from motekey_sim.mote import Mote
from motekey_sim.network import Network
from motekey_sim.outputs import Outputs
from motekey_sim.programmer import Image, read_hex
from motekey_sim.progress import Progress
from motekey_sim.renode.staging import SECRET_NOISE
from motekey_sim.scenario.model import MAX_SECONDS, ROUTER_NAME, Router, Scenario
from motekey_sim.site.backhaul import Backhaul

_PLAYED = ("pin", "sensor", "reboot", "power-cut", "cut-link", "restore-link")
_STEP_US = 250_000
_RENODES_PATIENCE_S = 120
_GATEWAYS_PATIENCE_S = 2
_COMPLAINT_PERIOD_S = 60
_OWN_ADDRESS = re.compile(r"motekey: node eui64=([0-9a-f]{16})$")


def _as_hardware(scenario: Scenario, progress: Progress) -> Scenario:
    if scenario.router.elf:
        raise UsageError("an RPL mesh cannot run live; leave out the scenario's `router`")
    if len(boards := sorted({node.board for node in scenario.nodes})) > 1:
        raise UsageError(f"every node gets the same files, but the boards are {', '.join(boards)}")
    events = [one for one in scenario.events if one.do in _PLAYED and one.node != ROUTER_NAME]
    if left := sorted({event.do for event in scenario.events} - set(_PLAYED)):
        progress.stage(f"These events are left to you: {', '.join(left)}")
    plain = {"key": "enrolled", "clone_of": None, "app": None, "elf": None}
    return scenario.model_copy(
        update={
            "nodes": [node.model_copy(update=plain) for node in scenario.nodes],
            "router": Router(at=scenario.router.at),
            "events": events,
            "duration_s": MAX_SECONDS,
        }
    )


def _contents(paths: Sequence[Path], scenario: Scenario) -> Image:
    board = board_named(scenario.nodes[0].board)
    return [segment for path in paths for segment in read_hex(path, board)]


class _Bench:
    """Between steps, it copies the consoles' new lines and waits for the wall's clock."""

    network: Network

    def __init__(self, histories: Sequence[History], consoles: TextIO) -> None:
        self._histories, self._consoles = histories, consoles
        self._copied = [0] * len(histories)
        self._began: float | None = None

    def pace(self, now_us: int) -> int:
        for index, history in enumerate(self._histories):
            for at_s, line in history.console[self._copied[index] :]:
                self._consoles.write(f"[{at_s:10.6f}] {history.node.name}: {line}\n")
                if address := _OWN_ADDRESS.search(line):
                    self.network.learn_address(index, bytes.fromhex(address[1]))
            self._copied[index] = len(history.console)
        self._consoles.flush()
        self._began = self._began or time.monotonic()
        time.sleep(max(0, self._began + now_us / 1e6 - time.monotonic()))
        return now_us + _STEP_US


def run_live(
    scenario: Scenario, flash: Sequence[Path], host: Host, outputs: Outputs, progress: Progress
) -> None:
    """For a day, unless it is interrupted."""
    scenario = _as_hardware(scenario, progress)
    contents = _contents(flash, scenario)
    needs.check(scenario, builds_firmware=False)
    capacity.claim([node.board for node in scenario.nodes])
    outputs.prepare(own_gateway=False)
    rig.install(progress)
    # The boards are new each time, and the keys that they make may enter a real site.
    machines = [
        replace(machine, noise_seed=SECRET_NOISE, eui64=b"\x02" + secrets.token_bytes(7))
        for machine in rig.machines_of(scenario)
    ]
    histories = [History(node) for node in scenario.nodes]
    complain_at = 0.0

    def complain() -> None:
        nonlocal complain_at
        if time.monotonic() >= complain_at:
            complain_at = time.monotonic() + _COMPLAINT_PERIOD_S
            progress.stage(f"No gateway answers at {host.gateway}; start `motekey gateway run`")

    progress.stage(f"Starting Renode. The boards' consoles go to {outputs.consoles}")
    with TemporaryDirectory(prefix="motekey-") as scratch, ExitStack() as stack:
        backhaul = Backhaul(scenario, host.home, outputs, _GATEWAYS_PATIENCE_S, complain)
        stack.enter_context(backhaul).start(host.gateway)
        renode = rig.renode(scenario, machines, Path(scratch), outputs, _RENODES_PATIENCE_S)
        link = stack.enter_context(renode)
        motes = [
            Mote(link, n, history, [], {None: contents}) for n, history in enumerate(histories)
        ]
        capture = stack.enter_context(outputs.capture.open("wb", 0))
        medium = rig.medium(scenario, machines, link, backhaul.router, capture)
        bench = _Bench(histories, stack.enter_context(outputs.consoles.open("w", encoding="utf-8")))
        bench.network = Network(link, motes, medium, backhaul, progress, pace=bench.pace)
        progress.watch(histories, scenario.duration_s)
        bench.network.play(scenario, Control(host.home, backhaul))
