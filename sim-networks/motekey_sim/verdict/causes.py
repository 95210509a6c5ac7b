"""What the run knows of why a node did not get through."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from motekey_sim.air.interference import cuts, faults_of
from motekey_sim.history import History
from motekey_sim.scenario.model import ROUTER_NAME, Fault, Node, Scenario, listed

_MOST_CAUSES = 3
_THIN_MARGIN_DB = 1  # long frames need that much more than the sensitivity
_JOINING_S = 15  # enough for the slowest board, or for one hop of a mesh
# After an obstacle has gone, a node may back off for up to about half as long again.
_LINGERING = 1.5


class _Obstacle(NamedTuple):
    start_s: float
    end_s: float
    text: str


class Causes:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._cuts = cuts(scenario)
        self._relays = _relays(scenario)
        self._obstacles: defaultdict[str | None, list[_Obstacle]] = defaultdict(list)
        for name, obstacle in self._scripted():
            self._obstacles[name].append(obstacle)

    def is_cut(self, history: History, at_s: float) -> bool:
        spans = (*self._cuts.get(history.node.name, ()), *self._cuts.get(ROUTER_NAME, ()))
        return any(start_s < at_s <= end_s for start_s, end_s in spans)

    def of(self, history: History, start_s: float, end_s: float) -> str | None:
        """What stood in the node's way between those times."""
        found = list(islice(self._all(history, start_s, end_s), _MOST_CAUSES))
        boot = history.last_boot
        young = end_s - boot.at_s < _JOINING_S and boot.cause != "reset"
        if not found and young and not boot.last_trouble and not boot.readings_acknowledged:
            return f"the run ended only {end_s - boot.at_s:.3g} s after it booted"
        return "; ".join(found) or None

    def _all(self, history: History, start_s: float, end_s: float) -> Iterator[str]:
        node = history.node
        if out_of_range := self._out_of_range(node):
            yield out_of_range
        if node.key == "unknown":
            yield "unknown key: it was never enrolled"
        elif node.key == "wrong":
            proof = "MAC" if node.method == 3 else "signature"
            yield f"wrong {proof}: its private key is not the enrolled one"
        elif not history.in_store:
            yield f"never enrolled: {node.clone_of or 'it'} printed no credential"
        elif history.revoked_at_s is not None and history.revoked_at_s <= end_s:
            yield f"revoked at {history.revoked_at_s:g} s"
        elif history.refusal:
            yield f"the gateway refused it: {history.refusal}"
        obstacles = [*self._obstacles[node.name], *self._obstacles[None]]
        met = [one for one in obstacles if one.start_s <= end_s and start_s <= _forgotten_s(one)]
        for one in sorted(met, key=lambda one: (-one.end_s, -one.start_s)):
            yield one.text + _when(one)

    def _out_of_range(self, node: Node) -> str | None:
        scenario = self._scenario
        what = "the nearest relay" if len(self._relays) > 1 else "the router"
        if scenario.is_physical:
            margin_db = max(
                scenario.margin_db(node, relay) for relay in self._relays if relay != node
            )
            if margin_db >= _THIN_MARGIN_DB:
                return None
            trouble = "out of range" if margin_db < 0 else "at the edge of its range"
            return f"{trouble}: its link to {what} has a margin of {margin_db:.1f} dB"
        if any(_reaches(scenario, relay, node) for relay in self._relays):
            return None
        nearest_m = min(math.dist(node.at, relay.at) for relay in self._relays)
        return (
            f"out of range: {nearest_m:.4g} m from {what}, and radios carry {scenario.range_m:g} m"
        )

    def _scripted(self) -> Iterator[tuple[str | None, _Obstacle]]:
        """Each with the node that it hinders, or None for all."""
        scenario = self._scenario
        for name, spans in self._cuts.items():
            whose, text = (None, "router's link cut") if name == ROUTER_NAME else (name, "link cut")
            yield from ((whose, _Obstacle(*span, text)) for span in spans)
        for event in scenario.events:
            at_s, end_s = event.at_s, event.at_s + (event.for_s or math.inf)
            if event.do == "false-gateway":
                yield event.node, _Obstacle(at_s, end_s, "a false gateway took its traffic")
            elif event.do == "restart-gateway" and event.for_s:
                yield None, _Obstacle(at_s, end_s, "the gateway was away")
        for fault in faults_of(scenario):
            if fault.do in ("drop", "corrupt") and fault.rate:
                obstacle = _Obstacle(fault.from_s, fault.until_s or math.inf, _harm(fault))
                names = listed(fault.node) or [ROUTER_NAME]
                yield from ((None if name == ROUTER_NAME else name, obstacle) for name in names)


def _reaches(scenario: Scenario, relay: Node, node: Node) -> bool:
    if scenario.is_physical:
        return scenario.margin_db(node, relay) >= 0
    return math.dist(node.at, relay.at) <= (scenario.range_m or math.inf)


def _relays(scenario: Scenario) -> list[Node]:
    """The router and, in a mesh, each Contiki-NG node that has a path to it."""
    relays = [Node(name=ROUTER_NAME, board="cc2538", at=scenario.router.at)]
    apart = [node for node in scenario.nodes if scenario.router.elf and node.os == "contiki-ng"]
    for relay in relays:
        relays += [node for node in apart if _reaches(scenario, relay, node)]
        apart = [node for node in apart if not _reaches(scenario, relay, node)]
    return relays


def _forgotten_s(obstacle: _Obstacle) -> float:
    return obstacle.start_s + _LINGERING * (obstacle.end_s - obstacle.start_s)


def _harm(fault: Fault) -> str:
    share = "all" if fault.rate == 1 else f"{100 * fault.rate:g}% of"
    kind = {"all": "frames", "data": "data frames", "acks": "ACKs"}[fault.frames]
    way = {"both": "", "sent": " from it", "received": " to it"}[fault.direction]
    return f"{share} {kind}{way} {'lost' if fault.do == 'drop' else 'corrupted'}"


def _when(obstacle: _Obstacle) -> str:
    if obstacle.end_s < math.inf:
        return f" from {obstacle.start_s:g} to {obstacle.end_s:g} s"
    return f" since {obstacle.start_s:g} s" if obstacle.start_s else ""
