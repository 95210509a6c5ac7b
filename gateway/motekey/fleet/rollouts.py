"""How far updates have come, in all and device by device."""

import time
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, and_, func, or_, select

from motekey import times
from motekey.fleet import overview
from motekey.store import updates as stored
from motekey.store.database import Store
from motekey.store.schema import devices, updates

_STALLED_AFTER_MS = 30 * 60_000
_UNDER_WAY = (*stored.OFFERED, stored.INSTALLING, stored.ON_TRIAL)


@dataclass(frozen=True)
class Update:
    device: str
    firmware: str | None  # the version that it last reported
    version: str
    state: str
    reason: str | None  # why it failed
    stalled: bool
    stored_bytes: int
    total_bytes: int
    changed_at: datetime


def is_stalled(silent_before: float) -> ColumnElement[bool]:
    """It has not moved for half an hour, nor for as long as its device may be silent."""
    return and_(
        updates.c.state.in_(_UNDER_WAY),
        updates.c.changed_at < times.to_stored(time.time()) - _STALLED_AFTER_MS,
        updates.c.changed_at < overview.silent_from(silent_before),
    )


def is_troubled(silent_before: float, failed_since: int = 0) -> ColumnElement[bool]:
    failed = and_(updates.c.state == stored.FAILED, updates.c.changed_at >= failed_since)
    return and_(devices.c.revoked_at.is_(None), or_(is_stalled(silent_before), failed))


def chosen(
    connection: Connection, silent_before: float, limit: int, *which: ColumnElement[bool]
) -> list[Update]:
    """By the device's name."""
    query = select(
        devices.c.name,
        stored.VERSION_OF_DEVICE,
        *(updates.c.version, updates.c.state, updates.c.reason),
        is_stalled(silent_before),
        *(updates.c.stored, updates.c.size, updates.c.changed_at),
    ).join_from(updates, devices)
    rows = connection.execute(query.where(*which).order_by(devices.c.name).limit(limit))
    return [Update(*row[:-1], times.from_stored(row[-1])) for row in rows]


def page(
    store: Store, silent_before: float, name: str | None, state: str | None, after: str, limit: int
) -> list[Update]:
    """`state` may also be "troubled": stalled or failed."""
    which = [devices.c.name > after]
    if name is not None:
        which.append(devices.c.name == name)
    if state is not None:
        which.append(
            is_troubled(silent_before) if state == "troubled" else updates.c.state == state
        )
    with store.read() as connection:
        return chosen(connection, silent_before, limit, *which)


def totals(store: Store) -> dict[str, dict[str, int]]:
    """For each version that is some device's latest update, how many are in each state."""
    kind = updates.c.version, updates.c.state
    found: dict[str, dict[str, int]] = {}
    with store.read() as connection:
        for version, state, count in connection.execute(
            select(*kind, func.count()).group_by(*kind)
        ):
            found.setdefault(version, {})[state] = count
    return found
