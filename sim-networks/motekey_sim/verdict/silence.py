"""When a node had something to send and nothing was acknowledged, and how it stands at the end."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from motekey_sim.air.dissect import Sighting
from motekey_sim.history import History, Sign
from motekey_sim.scenario.model import Scenario
from motekey_sim.verdict.causes import Causes

State = Literal["delivering", "idle", "stalled", "silent", "no session", "revoked"]

_SILENT_INTERVALS, _SILENT_LEAST_S = 3, 60
_STALLED_S = 10  # longer than the slowest board's handshake, and than one CoAP retransmission
_LOG_DELAY_S = 2  # an RTOS may print a line this long after its event


@dataclass(frozen=True)
class Standing:
    state: State
    silent: bool
    unanswered_s: float  # at the end of the run
    stalls: list[tuple[float, float]]  # each wait of _STALLED_S or more, from and to
    cause: str | None  # what the run knows stands in the node's way


def patience_s(scenario: Scenario, name: str) -> float:
    """A node that goes unanswered for this long is silent."""
    own_s = next((node.interval_s for node in scenario.nodes if node.name == name), None)
    return max(_SILENT_INTERVALS * (own_s or scenario.interval_s), _SILENT_LEAST_S)


def standings(
    scenario: Scenario, histories: Sequence[History], air: Iterable[Sighting], end_s: float
) -> list[Standing]:
    causes, exchanges = Causes(scenario), _exchanges(air)
    found = []
    for history in histories:
        counting = history.last_boot.readings_taken is not None
        signs = history.signs if counting else _overheard(history, exchanges[history.node.name])
        spans, since_s = _waits(signs, history.last_boot.at_s)
        unanswered_s = 0 if since_s is None else round(max(0, end_s - since_s), 3)
        spans += [] if since_s is None else [(since_s, end_s)]
        silent = unanswered_s >= patience_s(scenario, history.node.name)
        stalled = unanswered_s >= _STALLED_S or causes.is_cut(history, end_s)
        state = _state(history, silent, stalled)
        start_s = end_s - unanswered_s if history.established else history.last_boot.at_s
        cause = None if state in ("delivering", "idle") else causes.of(history, start_s, end_s)
        stalls = [(round(a, 3), round(b, 3)) for a, b in spans if b - a >= _STALLED_S]
        found.append(Standing(state, silent, unanswered_s, stalls, cause))
    return found


def _state(history: History, silent: bool, stalled: bool) -> State:
    if history.revoked_at_s is not None:
        return "revoked"
    if not history.established:
        return "no session"
    if silent or stalled:
        return "silent" if silent else "stalled"
    return "delivering" if history.last_boot.readings_acknowledged else "idle"


def _waits(
    signs: Iterable[Sign], last_boot_s: float
) -> tuple[list[tuple[float, float]], float | None]:
    """The waits that ended, and the start of one that did not. A wait may outlast a reboot."""
    spans: list[tuple[float, float]] = []
    since_s, latest_s = None, 0.0
    for latest_s, waiting in signs:
        if waiting and since_s is None:
            since_s = latest_s
        elif not waiting and since_s is not None:
            spans.append((since_s, latest_s))
            since_s = None
    if since_s is not None and latest_s < last_boot_s:
        return [*spans, (since_s, last_boot_s)], None
    return spans, since_s


def _exchanges(air: Iterable[Sighting]) -> defaultdict[str, list[Sign]]:
    """By node: the protected requests that it sent, and the responses that its radio took."""
    signs: defaultdict[str, list[Sign]] = defaultdict(list)
    for seen in air:
        frame, content = seen.frame, seen.content
        if content.protocol != "oscore" or content.relayed_for or not seen.addressee:
            continue
        if content.request:
            signs[frame.sender].append(Sign(frame.time_us / 1e6, True))
        elif frame.outcomes and frame.outcomes[0].fate == "delivered" and not seen.unanswered:
            signs[seen.addressee].append(Sign(frame.time_us / 1e6, False))
    return signs


def _overheard(history: History, exchanges: Iterable[Sign]) -> list[Sign]:
    """For firmware that does not say when it takes a reading.

    A request with no reading in it gets no line on the console, so a response ends a wait too,
    unless the node then reports a failure.
    """
    failed_at_s = [at_s for at_s, said in history.troubles if said.startswith("delivery-failed")]

    def is_refusal(at_s: float) -> bool:
        following = bisect_left(failed_at_s, at_s)
        return following < len(failed_at_s) and failed_at_s[following] - at_s < _LOG_DELAY_S

    signs = [sign for sign in exchanges if sign.waiting or not is_refusal(sign.at_s)]
    signs += [Sign(at_s, True) for at_s in (*failed_at_s, *(at_s for at_s, _ in history.drops))]
    return sorted([*signs, *history.signs])
