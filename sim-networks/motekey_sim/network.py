"""Takes a network through its scenario in virtual time."""

from collections.abc import Callable, Sequence
from typing import get_args

from motekey_sim.air.medium import Medium
from motekey_sim.air.physical import PhysicalMedium
from motekey_sim.control import Control
from motekey_sim.debug import stops
from motekey_sim.debug.gdb import GdbServer
from motekey_sim.errors import SimulatorError
from motekey_sim.factory import Factory
from motekey_sim.mote import Mote
from motekey_sim.progress import Progress
from motekey_sim.renode.link import Link
from motekey_sim.scenario.model import BenchAction, DeviceAction, Event, InputAction, Scenario
from motekey_sim.site.backhaul import Backhaul

_IN_BACKHAUL = ("restart-gateway", "false-gateway")


class Network:
    def __init__(
        self,
        link: Link,
        motes: Sequence[Mote],
        medium: Medium | PhysicalMedium,
        backhaul: Backhaul,
        progress: Progress,
        gdb: GdbServer | None = None,
        pace: Callable[[int], int] | None = None,
    ) -> None:
        """`pace` gets the time before each step, and gives the latest at which that may end."""
        self._link, self._gdb, self._pace = link, gdb, pace
        self.now_us = 0
        self._motes = motes
        self._medium, self._backhaul, self._progress = medium, backhaul, progress
        self._by_name = {mote.history.node.name: mote for mote in motes}

    def play(self, scenario: Scenario, control: Control, factory: Factory | None = None) -> None:
        self._control, self._factory = control, factory
        for mote in self._motes:
            mote.install()
        if self._gdb:
            self._gdb.attach(self._link)
        moments = [(event.at_s, False, event) for event in scenario.events]
        moments += [(e.at_s + e.for_s, True, e) for e in scenario.events if e.for_s]
        for at_s, is_over, event in sorted(moments, key=lambda moment: moment[0]):
            if at_s >= scenario.duration_s:
                break
            self._run_until(round(at_s * 1e6))
            text = f"{event.do} is over" if is_over else event.do
            self._progress.event(self.now_us / 1e6, event.node or "gateway", text)
            if not is_over:
                self._begin(event)
            elif event.do in _IN_BACKHAUL:
                self._backhaul.end(event)
        self._run_until(round(scenario.duration_s * 1e6))
        # Switching off has each chip check its flash, and one more step brings the findings.
        for mote in self._motes:
            mote.power_off()
        self._step(self.now_us, briefly=True)

    def learn_address(self, index: int, eui64: bytes) -> None:
        self._medium.learn_address(index, eui64)
        self._backhaul.learn_address(self._motes[index].history.node.name, eui64)

    def _begin(self, event: Event) -> None:
        """A cut link needs nothing here, as the medium knows its times."""
        if event.do in _IN_BACKHAUL:
            self._backhaul.begin(event)
        elif event.node is None:
            self._control.act_on_site(event)
        elif event.do in get_args(DeviceAction):
            self._control.act_on_node(event, self._by_name[event.node].history)
        elif event.do in get_args(InputAction):
            self._by_name[event.node].take_input(event)
        elif event.do in get_args(BenchAction):
            self._by_name[event.node].undergo(event)

    def _run_until(self, end_us: int) -> None:
        start_us = self.now_us  # what an event has set off is soon looked at
        while self.now_us < end_us:
            if self._gdb:
                self._gdb.look_for_interrupt()
            deadlines = filter(None, (mote.prepare_step(self.now_us) for mote in self._motes))
            briefly = self.now_us == start_us or any(mote.needs_watching for mote in self._motes)
            paced_us = self._pace(self.now_us) if self._pace else end_us
            self.now_us = self._step(min((end_us, paced_us, *deadlines)), briefly)
            self._progress.advance(self.now_us / 1e6)

    def _step(self, until_us: int, briefly: bool) -> int:
        self._backhaul.keep_time(self.now_us)
        reached_us, notes = self._medium.step(self.now_us, until_us, briefly)
        for note in notes:
            mote = self._motes[note.node]
            name = mote.history.node.name
            if note.kind == "crash":
                address, *caller = map(int, note.detail.split())
                raise SimulatorError(
                    f"{name}: the CPU crashed at address {address:#x}"
                    f"{stops.where(mote.elf, address, *caller)}, "
                    f"{note.time_us / 1e6:.3f} s into the run"
                )
            if note.kind == "boot" and mote.history.boots:
                self._control.note_reboot(mote.history)
            if text := mote.observe(note):
                self._progress.event(note.time_us / 1e6, name, text)
        if self._factory:
            self._factory.observe(notes)
        return reached_us
