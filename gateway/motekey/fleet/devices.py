"""Looks up and revokes enrolled devices."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from motekey import times
from motekey.errors import GatewayError
from motekey.fleet import audit, names, tags
from motekey.fleet.names import checked_name as checked_name
from motekey.fleet.suites import SERVED_SUITES, Suite
from motekey.store import drops, id_blocks, schema, updates
from motekey.store.database import Store
from motekey.store.schema import (
    COMMAND_WAITS,
    commands,
    device_tags,
    devices,
    gateway_keys,
    sessions,
)

NAME_MAX = names.NAME_MAX

# A request stamps only its session. The device keeps the stamp when that ends.
LAST_SEEN = func.coalesce(
    select(func.max(sessions.c.last_seen))
    .where(sessions.c.device_id == devices.c.id)
    .scalar_subquery(),
    devices.c.last_seen,
)
_TAGS = (
    select(func.aggregate_strings(device_tags.c.tag, "\n"))
    .where(device_tags.c.device_id == devices.c.id)
    .scalar_subquery()
)
DEVICE_ROWS = select(
    devices,
    LAST_SEEN.label("seen"),
    gateway_keys.c.kid.label("gateway_kid"),
    _TAGS.label("tags"),
    drops.OF_DEVICE.label("readings_dropped"),
    updates.VERSION_OF_DEVICE.label("firmware"),
).join(gateway_keys, gateway_keys.c.id == devices.c.gateway_key_id)


@dataclass(frozen=True)
class Device:
    id: int
    name: str
    eui64: bytes | None
    board: str | None
    suite: Suite
    method: int
    kid: bytes
    public_key: bytes
    credential: bytes
    enrolled_at: datetime
    revoked_at: datetime | None
    last_seen: datetime | None
    handshakes: int
    gateway_kid: bytes  # of the key that it is known to trust
    network: str | None
    interval_s: int | None = None  # None if it is not known
    message_4: bool = True
    tags: tuple[str, ...] = ()
    authority: bytes | None = None  # the fingerprint of the CA that it came in under
    cloned_at: datetime | None = None
    readings_dropped: int = 0
    firmware: str | None = None  # the version that it last reported, if it takes updates

    @property
    def revoked(self) -> bool:
        return self.revoked_at is not None


def from_row(row: Any) -> Device:
    """Of `DEVICE_ROWS`."""
    return Device(
        id=row.id,
        name=row.name,
        eui64=row.eui64,
        board=row.board,
        suite=SERVED_SUITES[row.suite],
        method=row.method,
        kid=row.kid,
        public_key=row.public_key,
        credential=row.credential,
        enrolled_at=times.from_stored(row.enrolled_at),
        revoked_at=times.from_optional(row.revoked_at),
        last_seen=times.from_optional(row.seen),
        handshakes=row.handshakes,
        gateway_kid=row.gateway_kid,
        network=row.network,
        interval_s=row.interval_s,
        message_4=row.message_4,
        authority=row.authority,
        cloned_at=times.from_optional(row.cloned_at),
        tags=tuple(sorted(row.tags.split("\n"))) if row.tags else (),
        readings_dropped=row.readings_dropped,
        firmware=row.firmware,
    )


def find(connection: Connection, name: str) -> Device:
    """By its very name, or else by one that differs only in what cannot be seen."""
    name = checked_name(name)
    rows = connection.execute(DEVICE_ROWS.where(devices.c.name == name)).all()
    rows = rows or connection.execute(DEVICE_ROWS.where(names.is_like(devices.c.name, name))).all()
    if not rows:
        raise GatewayError(f"there is no device {name!r}; `motekey device list` shows them all")
    if len(rows) > 1:
        alike = " or ".join(repr(row.name) for row in rows)
        raise GatewayError(f"{name!r} could be {alike}; copy one from `motekey device list`")
    return from_row(rows[0])


def named(store: Store, name: str) -> Device:
    with store.read() as connection:
        return find(connection, name)


def listed(store: Store, tag: str | None = None) -> Iterator[Device]:
    query = DEVICE_ROWS if tag is None else DEVICE_ROWS.where(tags.carrying(tag))
    with store.read() as connection:
        yield from map(from_row, connection.execute(query.order_by(devices.c.name)))


def count(store: Store) -> tuple[int, int]:
    """How many are enrolled, and how many of those are revoked."""
    with store.read() as connection:
        query = select(func.count(), func.count(devices.c.revoked_at))
        enrolled, revoked = connection.execute(query).one()
    return enrolled, revoked


def end_sessions(connection: Connection, which: ColumnElement[bool]) -> int:
    """Gives how many it ended."""
    owners = select(sessions.c.device_id).where(which)
    connection.execute(update(devices).where(devices.c.id.in_(owners)).values(last_seen=LAST_SEEN))
    for table in (schema.superseded_sessions, schema.clone_signs):
        connection.execute(delete(table).where(table.c.device_id.in_(owners)))
    id_blocks.rest(connection, which, times.to_stored(time.time()))
    return connection.execute(delete(sessions).where(which)).rowcount


def cancel_all_commands(connection: Connection, which: ColumnElement[bool]) -> int:
    """Those that wait for the devices that meet the condition."""
    theirs = commands.c.device_id.in_(select(devices.c.id).where(which))
    waiting = update(commands).where(theirs, COMMAND_WAITS)
    return connection.execute(waiting.values(cancelled_at=times.to_stored(time.time()))).rowcount


def cancel_commands(connection: Connection, device: Device) -> int:
    return cancel_all_commands(connection, devices.c.id == device.id)


def revoke_all(connection: Connection, which: ColumnElement[bool]) -> int:
    """Gives how many of the devices that meet the condition were not revoked already."""
    changed = connection.execute(
        update(devices)
        .where(which, devices.c.revoked_at.is_(None))
        .values(revoked_at=times.to_stored(time.time()))
        .returning(devices.c.name, devices.c.kid)
    ).all()
    end_sessions(
        connection, sessions.c.device_id.in_(select(devices.c.id).where(which).correlate(None))
    )
    cancel_all_commands(connection, which)
    updates.cancel(connection, which, times.to_stored(time.time()))
    audit.record_each(connection, "revoke", ((name, f"kid {kid.hex()}") for name, kid in changed))
    return len(changed)


def revoke(store: Store, name: str) -> bool:
    """False if it was revoked already. No gateway serves the device once this returns."""
    with store.write() as connection:
        return revoke_all(connection, devices.c.id == find(connection, name).id) > 0


def revoke_tagged(store: Store, tag: str) -> int:
    with store.write() as connection:
        return revoke_all(connection, tags.group(connection, tag))
