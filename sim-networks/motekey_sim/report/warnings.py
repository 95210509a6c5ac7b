"""What a run could not judge, and what is worth a look although it fails no run."""

from collections.abc import Iterable, Sequence

from motekey.store.updates import CANCELLED, FETCHED, OFFERED
from motekey_sim.air.traffic import Frame
from motekey_sim.history import History
from motekey_sim.report import channel
from motekey_sim.report.summary import NodeReport
from motekey_sim.scenario.model import Scenario, listed
from motekey_sim.verdict.expectations import with_cause
from motekey_sim.verdict.silence import patience_s

_NAMES_SHOWN = 5


def warnings_of(
    scenario: Scenario,
    nodes: Sequence[NodeReport],
    histories: Sequence[History],
    traffic: Iterable[Frame],
    end_s: float,
) -> list[str]:
    """`histories` has one for each node, and then that of a router which is a board."""
    overload = None if scenario.is_physical else channel.overload(traffic)
    return [
        *_unjudged(scenario, nodes),
        *_unmodelled(histories),
        *_stopped_measuring(scenario, histories[: len(nodes)], end_s),
        *_failed_updates(scenario, nodes),
        *([overload] if overload else []),
    ]


def _unjudged(scenario: Scenario, nodes: Sequence[NodeReport]) -> list[str]:
    lines = [
        with_cause(f"{node.name}: {_stall(node, patience_s(scenario, node.name))}", node.cause)
        for node in nodes
        if node.state == "stalled"
    ]
    if mute := [node.name for node in nodes if node.readings_taken is None]:
        more = f" and {len(mute) - _NAMES_SHOWN} more" if len(mute) > _NAMES_SHOWN else ""
        lines.append(
            f"{', '.join(mute[:_NAMES_SHOWN])}{more}: the firmware printed no count of the "
            "readings that it took, so those waiting or wiped are unknown"
        )
    return lines


def _stopped_measuring(scenario: Scenario, histories: Iterable[History], end_s: float) -> list[str]:
    """An application may report only when something happens, so this fails no run."""
    return [
        f"{history.node.name} took no reading in the last {end_s - taken_at_s:.0f} s"
        for history in histories
        if (taken_at_s := history.last_taken_at_s) is not None
        and end_s - taken_at_s >= patience_s(scenario, history.node.name)
    ]


def _unmodelled(histories: Iterable[History]) -> list[str]:
    """Each register once, however many nodes of a board touched it."""
    lines: dict[tuple[str, int], str] = {}
    for history in histories:
        node = history.node
        for address, where in history.unmodelled.items():
            line = f"{node.name} touched the register at {address:#x}{where}"
            lines.setdefault((node.board, address), f"{line}, which the {node.board} model lacks")
    return list(lines.values())


def _stall(node: NodeReport, silent_after_s: float) -> str:
    if not node.unanswered_s:
        return "the run ended before it had anything more to send"
    return (
        f"nothing was acknowledged in the last {node.unanswered_s:.0f} s, but the run ended "
        f"before the {silent_after_s:g} s that would make it silent"
    )


def _failed_updates(scenario: Scenario, nodes: Sequence[NodeReport]) -> list[str]:
    """The node has done its job by keeping its firmware, so this fails no run."""
    foreseen = [listed(one.node) for one in scenario.expect if one.update]
    return [
        f"{node.name} kept version {node.firmware}, as its update failed: {node.update}"
        for node in nodes
        if node.update not in (None, *OFFERED, *FETCHED, CANCELLED)
        and not any(not names or node.name in names for names in foreseen)
    ]
