"""The facts of a run, from what the nodes said and what the gateway stored."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from motekey.fleet import readings, updates, uploads
from motekey.home import Home
from motekey_sim.air.dissect import Sighting
from motekey_sim.history import Boot, History
from motekey_sim.report.costs import radio
from motekey_sim.report.costs.energy import Account, EnergyEstimate
from motekey_sim.report.costs.radio import RadioUse
from motekey_sim.verdict import counts
from motekey_sim.verdict.expectations import Result
from motekey_sim.verdict.silence import State

VERSION = 1


@dataclass(frozen=True)
class StoredUpload:
    name: str
    bytes: int
    sha256: str


@dataclass(frozen=True)
class NodeReport:
    """An entry of `nodes` in report.json."""

    name: str
    board: str
    os: str
    suite: str
    method: int
    ise: str | None
    established: bool  # it has made a session since its last boot
    handshake_ms: int | None  # its first, by the node's own timer
    readings_acknowledged: int
    readings_stored: int
    duplicates: int  # readings that came again, and further copies of posts to /data
    frames_sent: int  # ACKs and retries included
    last_reading: dict[str, float] | None
    boots: list[Boot]
    joined_at_s: float | None
    handshake_cycles: int | None  # from the boot's last write to storage until the first session
    cycles: int  # all that the CPU spent awake
    radio: RadioUse
    energy_estimate: EnergyEstimate
    # As in verdict.counts.Counts.
    readings_taken: int | None = None
    readings_waiting: int | None = None
    readings_dropped: int = 0
    readings_dropped_exact: bool = True
    readings_wiped: int | None = None
    readings_rejected: int = 0
    uploads: list[StoredUpload] = field(default_factory=list)
    # For a node that takes updates: its version, and its last update's state or why that failed.
    firmware: str | None = None
    update: str | None = None
    # As in verdict.silence.Standing.
    state: State = "no session"
    silent: bool = False
    unanswered_s: float = 0
    stalls: list[tuple[float, float]] = field(default_factory=list)
    cause: str | None = None
    sha: bool = False  # its unit has the SHA-256 core


@dataclass(frozen=True)
class Report:
    """report.json, which also has `version` and `ok`."""

    scenario: str
    description: str
    seed: int
    virtual_seconds: float
    failures: list[str]
    nodes: list[NodeReport]
    expectations: list[Result]  # empty if the run broke off
    warnings: list[str] = field(default_factory=list)
    medium: str = "ideal"
    channel_use: list[float] = field(default_factory=list)  # the share of airtime, in 200 parts
    last_join: str | None = None  # why the last node joined last

    @property
    def ok(self) -> bool:
        return not self.failures

    def to_json(self) -> str:
        return json.dumps({"version": VERSION, "ok": self.ok, **asdict(self)}, indent=2) + "\n"


def summarise(
    histories: Sequence[History],
    home: Home,
    air: Sequence[Sighting],
    battery_mah: float,
    interval_s: float = 0,
) -> list[NodeReport]:
    """Each node's standing is left for the caller, who knows the scenario."""
    nodes = []
    uses, airtimes = radio.tally(air)
    with home.open() as store:
        for history in histories:
            node = history.node
            known = history.in_store
            duplicates = readings.tally(store, history.device).duplicates if known else 0
            stored = history.stored(store)
            counted = counts.count(history, stored)
            account = Account(history, airtimes[node.name])
            status = next(
                iter(list(updates.statuses(store, history.device) if known else ())), None
            )
            nodes.append(
                NodeReport(
                    name=node.name,
                    board=node.board,
                    os=node.os,
                    suite=node.suite,
                    method=node.method,
                    ise=node.ise,
                    sha=node.sha,
                    established=history.established,
                    handshake_ms=history.handshake_ms,
                    readings_acknowledged=history.readings_acknowledged,
                    readings_stored=counted.stored,
                    duplicates=duplicates + counted.repeats,
                    frames_sent=history.frames_sent,
                    last_reading=dict(stored[-1].values) if stored else None,
                    boots=history.boots,
                    joined_at_s=next(iter(history.sessions_at_s), None),
                    handshake_cycles=account.handshake.cycles if account.handshake else None,
                    cycles=account.whole_run.cycles,
                    radio=replace(uses[node.name], on_ms=account.whole_run.radio_ms),
                    energy_estimate=account.estimate(battery_mah, node.interval_s or interval_s),
                    readings_taken=counted.taken,
                    readings_waiting=counted.waiting,
                    readings_dropped=counted.dropped,
                    readings_dropped_exact=counted.dropped_exact,
                    readings_wiped=counted.wiped,
                    readings_rejected=counted.rejected,
                    uploads=[
                        StoredUpload(one.name, one.size, one.sha256.hex())
                        for one in (uploads.listed(store, history.device) if known else ())
                    ],
                    firmware=status.firmware if status else None,
                    update=status.reason or status.state if status else None,
                )
            )
    return nodes
