"""Judges a run that has ended, and puts its report together."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from motekey.home import Home
from motekey_sim.air.dissect import Sighting, dissect
from motekey_sim.air.medium import Medium
from motekey_sim.air.physical import PhysicalMedium
from motekey_sim.air.traffic import Frame
from motekey_sim.control import Control
from motekey_sim.history import History
from motekey_sim.report import channel
from motekey_sim.report.summary import NodeReport, Report, summarise
from motekey_sim.report.warnings import warnings_of
from motekey_sim.scenario.model import Scenario
from motekey_sim.verdict import expectations, silence


@dataclass(frozen=True)
class Ending:
    scenario: Scenario
    histories: Sequence[History]  # as `scenario.machines`
    medium: Medium | PhysicalMedium | None  # None if the run broke off before it had one
    virtual_seconds: float
    error: str | None  # why it broke off

    @property
    def sensors(self) -> Sequence[History]:
        return self.histories[: len(self.scenario.nodes)]

    @property
    def traffic(self) -> list[Frame]:
        return self.medium.traffic if self.medium else []

    @cached_property
    def air(self) -> list[Sighting]:
        return dissect(self.traffic)


def conclude(
    name: str, ending: Ending, home: Home, control: Control, gateway_log: Path | None
) -> Report:
    """A run that broke off is not judged. The user's own gateway has no `gateway_log` here."""
    scenario, sensors, traffic = ending.scenario, ending.sensors, ending.traffic
    for history in sensors:
        control.note_refusal(history)
    nodes, results = _nodes(ending, home), []
    if ending.error is None:
        evidence = map(control.evidence, sensors, map(asdict, nodes))
        log = gateway_log.read_text(errors="replace") if gateway_log else ""
        results = expectations.judge(scenario, evidence, traffic, log)
        for history, node in zip(sensors, nodes, strict=True):
            history.faults += control.shortcomings(history, node.cause)
    failures = [] if ending.error is None else [ending.error]
    failures += [f"{one.node.name}: {fault}" for one in ending.histories for fault in one.faults]
    failures += expectations.failures(results)
    return Report(
        name,
        scenario.description,
        scenario.seed,
        ending.virtual_seconds,
        failures,
        nodes,
        results,
        warnings_of(scenario, nodes, ending.histories, traffic, ending.virtual_seconds),
        medium="physical" if scenario.is_physical else "ideal",
        channel_use=channel.use(traffic, ending.virtual_seconds),
        last_join=channel.last_join(sensors, ending.air),
    )


def _nodes(ending: Ending, home: Home) -> list[NodeReport]:
    scenario, sensors, air = ending.scenario, ending.sensors, ending.air
    nodes = summarise(sensors, home, air, scenario.battery_mah, scenario.interval_s)
    if isinstance(ending.medium, PhysicalMedium):
        for planned, node in zip(scenario.nodes, nodes, strict=True):
            node.radio.channel_busy = ending.medium.channel_busy[node.name]
            node.radio.margin_db = round(scenario.margin_db(planned), 1)
    standings = silence.standings(scenario, sensors, air, ending.virtual_seconds)
    return [replace(node, **vars(one)) for node, one in zip(nodes, standings, strict=True)]
