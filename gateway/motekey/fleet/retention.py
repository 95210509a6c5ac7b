"""Deletes readings once they are older than the site keeps them.

A stored reading is what rejects its repeat, and a node may repeat one after any time. So a deleted
reading leaves its sequence number in `pruned_readings`, which the ledger consults.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, FromClause, delete, func, select, true

from motekey import durations, times
from motekey.errors import GatewayError
from motekey.fleet import ageing, audit, upload_retention
from motekey.store import counters
from motekey.store.database import Store, StoreError
from motekey.store.schema import broker_commands, cursors, pruned_readings, readings, told
from motekey.store.upserts import keep_highest
from motekey_common.errors import UsageError

SHORTEST_S = 3600
LONGEST_S = 36500 * 86400
BITE = 2000

_KEEP = "keep_readings_s"
_IDLE_S = 10.0
_LONGEST_TURN_S = 30.0
_OVERDUE_S = 600
_WARNING_PERIOD_S = 3600
_HELD = "only the clock calls these readings old; if it is right: motekey retention --trust-clock"


@dataclass(frozen=True)
class Reader:
    """A broker, for which readings wait however old they are."""

    name: str
    waiting: int


def kept_s(store: Store) -> int | None:
    """None for ever."""
    with store.read() as connection:
        return counters.get(connection, _KEEP) or None


def check(length_s: int) -> None:
    if not SHORTEST_S <= length_s <= LONGEST_S:
        raise UsageError("keep readings for 1h to 36500d, as in 90d (m is minutes), or `forever`")


def keep(store: Store, length_s: int | None) -> None:
    if length_s is not None:
        check(length_s)
    with store.write() as connection:
        # Only a first policy vouches: a start-up script may repeat one under any clock.
        if length_s and not counters.get(connection, _KEEP):
            ageing.vouch(connection, times.to_stored(time.time()))
        counters.put(connection, _KEEP, length_s or 0)
        detail = durations.text(length_s) if length_s else "forever"
        audit.record(connection, "retention", detail=detail)


def readers(store: Store) -> list[Reader]:
    waiting = select(func.count()).where(readings.c.id > cursors.c.position).scalar_subquery()
    with store.read() as connection:
        rows = connection.execute(select(cursors.c.name, waiting).order_by(cursors.c.name))
        return [Reader(*row) for row in rows]


def release(store: Store, name: str) -> None:
    with store.write() as connection:
        if not connection.execute(delete(cursors).where(cursors.c.name == name)).rowcount:
            raise GatewayError(f"no readings wait for {name!r}; see `motekey retention`")
        for table in (told, broker_commands):
            connection.execute(delete(table).where(table.c.broker == name))
        audit.record(connection, "release-broker", detail=name)


def _delivered(connection: Connection) -> ColumnElement[bool]:
    slowest = connection.scalar(select(func.min(cursors.c.position)))
    return true() if slowest is None else readings.c.id <= slowest


def due(store: Store, length_s: int, now: float) -> int:
    with store.read() as connection:
        old = readings.c.received_at < times.to_stored(now - length_s)
        query = select(func.count()).where(old, _delivered(connection))
        return connection.execute(query).scalar_one()


def held(store: Store, length_s: int, now: float) -> int:
    """How many of those that are due have only the clock's word for their age."""
    with store.read() as connection:
        old = readings.c.received_at < times.to_stored(now - length_s)
        certain = _certainly_old(connection, length_s, now, readings)
        query = select(func.count()).where(old, ~certain, _delivered(connection))
        return connection.execute(query).scalar_one()


def trust_clock(store: Store, now: float) -> None:
    """Lets the readings that are due at `now` go."""
    with store.write() as connection:
        ageing.vouch(connection, times.to_stored(now))
        audit.record(connection, "trust-clock")


def _certainly_old(
    connection: Connection, length_s: int, now: float, among: FromClause
) -> ColumnElement[bool]:
    stored = times.to_stored(now)
    return ageing.older_than(connection, length_s, stored, among.c.id, among.c.received_at)


def _oldest(connection: Connection, now: float, limit: int, trust_now: bool) -> Sequence[Any]:
    """Those of the first `limit` that are due. One dated in the future holds up no other."""
    if not (length_s := counters.get(connection, _KEEP)):
        return []
    columns = "id", "device_id", "epoch", "sequence", "received_at"
    candidates = select(*(readings.c[name] for name in columns)).where(_delivered(connection))
    if trust_now:
        candidates = candidates.where(readings.c.received_at <= times.to_stored(now))
    first = candidates.order_by(readings.c.id).limit(limit).subquery()
    if trust_now:
        old = first.c.received_at < times.to_stored(now - length_s)
    else:
        old = _certainly_old(connection, length_s, now, first)
    return connection.execute(select(first).where(old)).all()


def _is_held_up(store: Store, now: float) -> bool:
    """Whether the clock calls one of the next readings well overdue."""
    with store.read() as connection:
        if not (length_s := counters.get(connection, _KEEP)):
            return False
        stamps = select(readings.c.received_at).where(_delivered(connection))
        first = stamps.order_by(readings.c.id).limit(BITE).subquery()
        oldest: int | None = connection.scalar(select(func.min(first.c.received_at)))
    return oldest is not None and oldest < times.to_stored(now - 1.01 * length_s - _OVERDUE_S)


def _leave_marks(connection: Connection, rows: Sequence[Any]) -> None:
    highest: dict[tuple[int, bytes], int] = {}
    for _, device_id, epoch, sequence, _ in rows:
        if epoch is not None:
            highest[device_id, epoch] = max(sequence, highest.get((device_id, epoch), 0))
    marks = [{"device_id": d, "epoch": e, "sequence": s} for (d, e), s in highest.items()]
    keep_highest(connection, pruned_readings.c.sequence, marks)


def prune(store: Store, now: float, limit: int = BITE, trust_now: bool = True) -> int:
    """One short transaction. Gives how many it deleted."""
    with store.read() as connection:
        if not _oldest(connection, now, limit, trust_now):
            return 0
    with store.write() as connection:
        rows = _oldest(connection, now, limit, trust_now)
        _leave_marks(connection, rows)
        connection.execute(delete(readings).where(readings.c.id.in_([row.id for row in rows])))
    return len(rows)


class Pruner:
    """A chore of the datagram loop: a bite at each turn while it is behind.

    Make it before the gateway stores anything. `warn` takes an event and its fields.
    """

    def __init__(self, store: Store, warn: Callable[..., None] | None = None) -> None:
        self._store = store
        self._warn = warn
        self._turned_at = time.monotonic()
        self._ran_s = self._rest_until = self._warn_at = 0.0
        self._counted: tuple[int, float] | None = None  # the site's running time, and ours by then
        with suppress(StoreError):  # the first turn tries again, and reports it
            self._count_time()

    def __call__(self) -> None:
        # A longer gap is a freeze, or a fault of the monotonic clock itself.
        before, self._turned_at = self._turned_at, time.monotonic()
        self._ran_s += min(max(self._turned_at - before, 0), _LONGEST_TURN_S)
        if self._ran_s < self._rest_until:
            return
        self._rest_until = self._ran_s + _IDLE_S
        if self._counted is None or self._ran_s - self._counted[1] >= ageing.TICK_S:
            self._count_time()
        length_s = kept_s(self._store)
        if length_s and upload_retention.prune(self._store, length_s, time.time()):
            self._rest_until = 0.0
        if prune(self._store, time.time(), trust_now=False) > BITE // 2:
            self._rest_until = 0.0
        elif self._warn and self._ran_s >= self._warn_at and _is_held_up(self._store, time.time()):
            self._warn_at = self._ran_s + _WARNING_PERIOD_S
            self._warn("retention-held", reason=_HELD)

    def _count_time(self) -> None:
        # After a failure we count afresh. Handed in late, the time would age readings that another
        # gateway has stored since.
        (run, ran_s), self._counted = self._counted or (0, self._ran_s), None
        if not (length_s := kept_s(self._store)):
            return
        run += times.to_stored(self._ran_s - ran_s)
        with self._store.write() as connection:
            run = ageing.advance(connection, run, length_s, times.to_stored(time.time()))
        self._counted = run, self._ran_s
