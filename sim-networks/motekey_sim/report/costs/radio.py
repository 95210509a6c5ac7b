"""What each node's radio sent and received."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from motekey_sim.air.dissect import Sighting
from motekey_sim.air.traffic import airtime_us


@dataclass
class RadioUse:
    """Only what is addressed to the node counts as received or lost, and no broadcast."""

    bytes_sent: int = 0  # from the MAC header to the FCS
    frames_received: int = 0
    bytes_received: int = 0
    frames_lost: int = 0  # to or from the node, ACKs included
    retries: int = 0  # frames sent again for want of an ACK
    retransmissions: int = 0  # CoAP requests sent again for want of an answer
    on_ms: float = 0  # listening or sending
    collisions: int = 0  # those of the lost frames that another frame destroyed
    frames_unheard: int = 0  # to or from the node, while the addressee's receiver was off or busy
    channel_busy: int = 0  # the DK's driver does not count a try that an arriving frame prevents
    margin_db: float | None = None  # as Scenario.margin_db, on the physical medium


@dataclass
class Airtime:
    """How long a node has been sending, from the lengths of its frames."""

    _sent_at_s: list[float] = field(default_factory=list)
    _totals_us: list[int] = field(default_factory=lambda: [0])

    def add(self, at_s: float, length: int) -> None:
        self._sent_at_s.append(at_s)
        self._totals_us.append(self._totals_us[-1] + airtime_us(length))

    def until_us(self, at_s: float) -> int:
        return self._totals_us[bisect_right(self._sent_at_s, at_s)]


def tally(
    sightings: Iterable[Sighting],
) -> tuple[defaultdict[str, RadioUse], defaultdict[str, Airtime]]:
    """Both by the node's name. `on_ms` is left for the caller, who has the node's meter."""
    uses: defaultdict[str, RadioUse] = defaultdict(RadioUse)
    airtimes: defaultdict[str, Airtime] = defaultdict(Airtime)
    for seen in sightings:
        frame, content = seen.frame, seen.content
        sender = uses[frame.sender]
        sender.bytes_sent += len(frame.raw)
        airtimes[frame.sender].add(frame.time_us / 1e6, len(frame.raw))
        if seen.retry:
            sender.retries += 1
        elif content.request and content.retransmitted and not content.relayed_for:
            sender.retransmissions += seen.fragment <= 1
        for outcome in frame.outcomes if seen.addressee else ():
            receiver = uses[outcome.receiver]
            if outcome.lost:
                sender.frames_lost += 1
                receiver.frames_lost += 1
                sender.collisions += outcome.fate == "collided"
                receiver.collisions += outcome.fate == "collided"
            elif not outcome.heard:
                sender.frames_unheard += 1
                receiver.frames_unheard += 1
            else:
                receiver.frames_received += 1
                receiver.bytes_received += len(frame.raw)
    return uses, airtimes
