"""What an operator should look at: how many of each trouble there are, and the first few."""

import time
from dataclasses import dataclass
from typing import Generic, TypeVar

from sqlalchemy import BigInteger, Connection, cast, func, select, update

from motekey import times
from motekey.fleet import applicants, audit, overview, refusals, rollouts
from motekey.fleet.devices import LAST_SEEN, find
from motekey.fleet.overview import Member, State
from motekey.store.database import Store
from motekey.store.schema import devices, dropped_readings, updates

SHOWN = 5

_REFUSALS_S = 86400
_FAILURES_S = 7 * 86400
_EXPECTED = (applicants.WAITS, applicants.REJECTED)
_UNSEEN = dropped_readings.c.total > dropped_readings.c.dismissed

Item = TypeVar("Item")


@dataclass(frozen=True)
class Some(Generic[Item]):
    count: int
    first: list[Item]


@dataclass(frozen=True)
class Loss:
    device: str
    readings: int  # since its losses were last dismissed


@dataclass(frozen=True)
class Attention:
    cloned: Some[Member]
    silent: Some[Member]  # the latest to fall silent first
    refused: Some[refusals.Cause]
    dropped: Some[Loss]  # the worst first
    updates: Some[rollouts.Update]
    pending: int


def _in_state(connection: Connection, silent_before: float, state: State) -> Some[Member]:
    query = select(devices.c.id, func.count().over()).where(overview.is_in(state, silent_before))
    rows = connection.execute(query.order_by(LAST_SEEN.desc(), devices.c.name).limit(SHOWN)).all()
    ids = [row.id for row in rows]
    return Some(rows[0][1] if rows else 0, overview.members(connection, silent_before, ids))


def _losses(connection: Connection) -> Some[Loss]:
    lost = cast(func.sum(dropped_readings.c.total - dropped_readings.c.dismissed), BigInteger)
    query = (
        select(devices.c.name, lost, func.count().over())
        .join_from(dropped_readings, devices)
        .where(_UNSEEN, devices.c.revoked_at.is_(None))
        .group_by(devices.c.name)
    )
    rows = connection.execute(query.order_by(lost.desc(), devices.c.name).limit(SHOWN)).all()
    return Some(rows[0][2] if rows else 0, [Loss(name, count) for name, count, _ in rows])


def _updates(connection: Connection, silent_before: float) -> Some[rollouts.Update]:
    troubled = rollouts.is_troubled(silent_before, times.to_stored(time.time() - _FAILURES_S))
    count = connection.scalar(select(func.count()).join_from(updates, devices).where(troubled))
    return Some(count or 0, rollouts.chosen(connection, silent_before, SHOWN, troubled))


def gather(store: Store, silent_before: float) -> Attention:
    since = time.time() - _REFUSALS_S
    refused = [
        cause
        for cause in refusals.causes(store)
        if cause.at.timestamp() >= since and not cause.resolved and cause.reason not in _EXPECTED
    ]
    pending = len(applicants.waiting(store))
    with store.read() as connection:
        return Attention(
            _in_state(connection, silent_before, "cloned"),
            _in_state(connection, silent_before, "silent"),
            Some(len(refused), refused[:SHOWN]),
            _losses(connection),
            _updates(connection, silent_before),
            pending,
        )


def dismiss_losses(store: Store, name: str | None) -> int:
    """Of one device, or of all. Their totals stay. Gives how many readings that concerns."""
    with store.write() as connection:
        device = None if name is None else find(connection, name)
        which = [_UNSEEN, *([dropped_readings.c.device_id == device.id] if device else [])]
        unseen = func.sum(dropped_readings.c.total - dropped_readings.c.dismissed)
        if count := int(connection.scalar(select(unseen).where(*which)) or 0):
            seen = update(dropped_readings).values(dismissed=dropped_readings.c.total)
            connection.execute(seen.where(*which))
            subject = device.name if device else None
            audit.record(connection, "dismiss-losses", subject, f"{count} readings")
    return count
