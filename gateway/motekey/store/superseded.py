"""Sessions that a later one has replaced. They serve nothing, but show who still uses them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import ClauseElement, ColumnElement, Connection, Dialect, select

from motekey.store.prepared import Change, Lookup
from motekey.store.schema import devices, sessions, superseded_sessions
from motekey.store.upserts import upsert

_LEAST_KEPT_S = 3600
_INTERVALS_KEPT = 3
_LONGEST_KEPT_MS = 22 * 86_400_000  # three of the longest interval, and a day
# Many clones replace one another's sessions before any of them speaks again. So besides the last
# two, every 8th, 64th and 512th session has a slot in which it lasts that long.
_STRIDES = (512, 64, 8)


class Superseded(NamedTuple):
    id: int
    device_id: int
    slot: int
    ordinal: int
    secrets: bytes  # sealed
    replay_highest: int
    until: int


_OF_DEVICES = Lookup(
    select(
        *(sessions.c[n] for n in ("id", "device_id", "ordinal", "secrets", "replay_highest")),
        sessions.c.confirmed,
        devices.c.interval_s,
    )
    .join_from(sessions, devices)
    .where(devices.c.cloned_at.is_(None))
    .order_by(sessions.c.device_id, sessions.c.ordinal),
    sessions.c.device_id,
)
_BY_ID = Lookup(
    select(*(superseded_sessions.c[name] for name in Superseded._fields)), superseded_sessions.c.id
)


@Change
def _put(dialect: Dialect) -> ClauseElement:
    new = upsert(dialect, superseded_sessions)
    return new.on_conflict_do_update(
        index_elements=["device_id", "slot"],
        set_={column: new.excluded[column] for column in Superseded._fields},
    )


def _slot(ordinal: int) -> int:
    return next((stride for stride in _STRIDES if ordinal % stride == 0), ordinal % 2)


def keep(
    connection: Connection,
    before: Mapping[int, int],
    unconfirmed_before: Mapping[int, int],
    now: int,
) -> None:
    """For the sessions that are about to end: by device, those below an ordinal."""
    rows = []
    for row in _OF_DEVICES.rows(connection, before.keys() | unconfirmed_before.keys()):
        number, device, ordinal, secrets, highest, confirmed, interval_s = row
        if ordinal < max(
            before.get(device, 0), 0 if confirmed else unconfirmed_before.get(device, 0)
        ):
            until = now + 1000 * max(_LEAST_KEPT_S, _INTERVALS_KEPT * (interval_s or 0))
            rows.append(
                Superseded(number, device, _slot(ordinal), ordinal, secrets, highest, until)
            )
    _put.apply(connection, [row._asdict() for row in rows])


def find(connection: Connection, ids: Collection[int], now: int) -> dict[int, Superseded]:
    found = (Superseded(*row) for row in _BY_ID.rows(connection, ids))
    return {one.id: one for one in found if one.until >= now}


def expired(now: int) -> ColumnElement[bool]:
    return ~superseded_sessions.c.until.between(now, now + _LONGEST_KEPT_MS)
