"""Blocks of short connection ids, which gateways lease in turn, and which of the ids are taken."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    ClauseElement,
    ColumnElement,
    Connection,
    Dialect,
    Select,
    bindparam,
    delete,
    literal,
    select,
    union_all,
)

from motekey.store.prepared import Query
from motekey.store.schema import devices, id_leases, resting_ids, sessions, superseded_sessions
from motekey.store.upserts import upsert

# A lease that reaches further was written under a wrong clock.
_LONGEST_LEASE_MS = 2 * 86_400_000
_RESTS_MS = 30 * 86_400_000

_LOW, _HIGH = bindparam("low", type_=BigInteger()), bindparam("high", type_=BigInteger())
_TAKEN = Query(
    union_all(
        select(sessions.c.id).where(sessions.c.id.between(_LOW, _HIGH)),
        select(superseded_sessions.c.id).where(superseded_sessions.c.id.between(_LOW, _HIGH)),
        select(resting_ids.c.id)
        .join_from(resting_ids, devices)
        .where(resting_ids.c.id.between(_LOW, _HIGH))
        .where(resting_ids.c.handshakes == devices.c.handshakes),
    )
)


@Query
def _take_lease(dialect: Dialect) -> ClauseElement:
    new = upsert(dialect, id_leases)
    return (
        new.values({column: bindparam(column) for column in ("first", "holder", "until")})
        .on_conflict_do_update(
            index_elements=["first"],
            set_={"holder": new.excluded.holder, "until": new.excluded.until},
            where=(id_leases.c.holder == new.excluded.holder)
            | ~id_leases.c.until.between(bindparam("now"), bindparam("horizon")),
        )
        .returning(id_leases.c.first)
    )


def taken(connection: Connection, ids: range) -> set[int]:
    """Those that name a session, or that a device may still believe to."""
    return {number for (number,) in _TAKEN.rows(connection, low=ids[0], high=ids[-1])}


def lease(connection: Connection, block: range, holder: bytes, now: int, until: int) -> bool:
    """False if another gateway holds the block."""
    terms = {"holder": holder, "until": until, "now": now, "horizon": now + _LONGEST_LEASE_MS}
    return bool(_take_lease.rows(connection, first=block[0], **terms))


def rest(connection: Connection, which: ColumnElement[bool], now: int) -> None:
    """For sessions that end without their devices' knowledge.

    Each id stays taken until the device's next handshake, so that its requests get 4.01 meanwhile
    and do not fall on another's session.
    """
    ending = select(sessions.c.id).where(which)
    connection.execute(delete(resting_ids).where(resting_ids.c.id.in_(ending)))
    columns = ("id", "device_id", "handshakes", "since")
    rows = select(sessions.c.id, devices.c.id, devices.c.handshakes, literal(now))
    connection.execute(
        resting_ids.insert().from_select(columns, rows.join_from(sessions, devices).where(which))
    )


def at_rest_after_a_restore() -> Select[Any]:
    """Rows of `resting_ids` for a backup, which holds no session."""
    live = select(sessions.c.id, devices.c.id, devices.c.handshakes, sessions.c.last_seen)
    ended = select(resting_ids).where(resting_ids.c.id.not_in(select(sessions.c.id)))
    return union_all(ended, live.join_from(sessions, devices)).subquery().select()


def long_rested(now: int) -> ColumnElement[bool]:
    return ~resting_ids.c.since.between(now - _RESTS_MS, now + _RESTS_MS)
