"""Decides what becomes of each frame: the scenario's loss, faults and cut links."""

import math
from collections import Counter, defaultdict
from random import Random

from motekey.router import mac
from motekey_sim.air.traffic import Fate, Outcome
from motekey_sim.scenario.model import Fault, Scenario, listed

_USUAL_DELAY_S = 1


class Interference:
    """Each link throws its own dice, from the seed and the count of its frames.

    So the n-th frame from one radio to another meets the same fate in every run, whatever the
    others send and in whatever order the host runs them.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._seed = scenario.seed
        self._faults = [(fault, set(listed(fault.node))) for fault in faults_of(scenario)]
        self._cuts = cuts(scenario)
        self._counts: Counter[tuple[str, str, bool]] = Counter()

    def befall(
        self, frame: mac.Ack | mac.DataFrame, raw: bytes, sender: str, receiver: str, time_us: int
    ) -> list[Outcome]:
        """The frame's own outcome, and then those of its copies."""
        is_ack, at_s = isinstance(frame, mac.Ack), time_us / 1e6
        link = sender, receiver, is_ack
        self._counts[link] += 1
        hits: defaultdict[str, list[tuple[Fault, Random]]] = defaultdict(list)
        for number, (fault, nodes) in enumerate(self._faults):
            if _concerns(fault, nodes, link, at_s):
                dice = Random(f"{self._seed} {number} {link} {self._counts[link]}")
                if dice.random() < fault.rate:
                    hits[fault.do].append((fault, dice))

        def later(fate: Fate, fault: Fault, share: float) -> Outcome:
            delay_us = round((fault.delay_s or _USUAL_DELAY_S) * share * 1e6)
            return Outcome(receiver, fate, time_us + delay_us, raw)

        replays = [later("replayed", fault, 1) for fault, _ in hits["replay"]]
        if hits["drop"] or self._is_cut(sender, at_s) or self._is_cut(receiver, at_s):
            return [Outcome(receiver, "dropped", time_us, b""), *replays]
        own = Outcome(receiver, "delivered", time_us, raw)
        if hits["corrupt"] and isinstance(frame, mac.DataFrame):
            own = Outcome(
                receiver, "corrupted", time_us, _damaged(raw, frame, hits["corrupt"][0][1])
            )
        elif hits["reorder"]:
            fault, dice = hits["reorder"][0]
            own = later("delayed", fault, dice.random())
        copies = [later("duplicated", fault, dice.random()) for fault, dice in hits["duplicate"]]
        return [own, *copies, *replays]

    def _is_cut(self, node: str, at_s: float) -> bool:
        return any(start <= at_s < end for start, end in self._cuts.get(node, ()))


def faults_of(scenario: Scenario) -> list[Fault]:
    """Its `loss` counts as the first."""
    loss = [Fault(do="drop", rate=scenario.loss)] if scenario.loss else []
    return [*loss, *scenario.faults]


def cuts(scenario: Scenario) -> dict[str | None, list[tuple[float, float]]]:
    """By node, from when to when its link is cut."""
    spans: defaultdict[str | None, list[tuple[float, float]]] = defaultdict(list)
    for event in sorted(scenario.events, key=lambda event: event.at_s):
        if event.do == "cut-link":
            spans[event.node].append((event.at_s, event.at_s + (event.for_s or math.inf)))
        elif event.do == "restore-link":
            spans[event.node] = [(start, min(end, event.at_s)) for start, end in spans[event.node]]
    return spans


def _concerns(fault: Fault, nodes: set[str], link: tuple[str, str, bool], at_s: float) -> bool:
    sender, receiver, is_ack = link
    ends = {"sent": {sender}, "received": {receiver}, "both": {sender, receiver}}[fault.direction]
    kinds = fault.frames if fault.do == "drop" else "data"
    return (
        fault.from_s <= at_s < (fault.until_s or math.inf)
        and kinds in ("all", "acks" if is_ack else "data")
        and (not nodes or not nodes.isdisjoint(ends))
    )


def _damaged(raw: bytes, frame: mac.DataFrame, dice: Random) -> bytes:
    """Swaps two bytes that are two apart, which UDP's checksum cannot notice, and mends the FCS."""
    body = bytearray(raw[: -mac.FCS_BYTES])
    payload = range(len(body) - len(frame.payload), len(body) - 2)
    if places := [at for at in payload if body[at] != body[at + 2]]:
        at = places[int(dice.random() * len(places))]
        body[at], body[at + 2] = body[at + 2], body[at]
    else:
        body[-1] ^= 1
    return mac.with_fcs(bytes(body))
