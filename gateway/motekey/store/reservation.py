"""A range of device ids that one import fills, and that nobody sees until it is released.

Each function needs a write transaction. There is at most one reservation. Its rows yield to
whoever needs their names or keys, so a holder that has died is in nobody's way.
"""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update
from sqlalchemy.sql import column, table

from motekey.store.backend import Backend
from motekey.store.schema import device_tags, devices, gateway_keys, reservation

# A holder that has not renewed it for this long may be replaced. If it lives, it starts again.
ABANDONED_AFTER_MS = 5000

_UNIQUE = ("name", "kid", "public_key", "eui64")
_VALUES_AT_ONCE = 1000
_ALL_DEVICES = table("devices", *(column(n, devices.c[n].type) for n in ("id", *_UNIQUE)))


def _reserved(connection: Connection) -> ColumnElement[bool] | None:
    ends = connection.execute(select(reservation.c.first_id, reservation.c.last_id)).first()
    return None if ends is None else _ALL_DEVICES.c.id.between(*ends)


def _erase(connection: Connection, which: ColumnElement[bool], limit: int | None = None) -> int:
    ids = select(_ALL_DEVICES.c.id).where(which).order_by(_ALL_DEVICES.c.id).limit(limit)
    connection.execute(delete(device_tags).where(device_tags.c.device_id.in_(ids)))
    return connection.execute(delete(_ALL_DEVICES).where(_ALL_DEVICES.c.id.in_(ids))).rowcount


def claim(connection: Connection, holder: bytes, now: int) -> bool:
    """False while another is at work. Otherwise the holder must `clear` what was left before it."""
    held = connection.execute(select(reservation)).first()
    if held is None:
        empty = {"first_id": 0, "last_id": 0, "spoiled": False}
        connection.execute(insert(reservation).values(holder=holder, renewed_at=now, **empty))
    elif held.holder != holder and abs(now - held.renewed_at) < ABANDONED_AFTER_MS:
        return False
    else:
        connection.execute(update(reservation).values(holder=holder, renewed_at=now))
    return True


def renew(connection: Connection, holder: bytes, now: int, even_spoiled: bool = False) -> bool:
    """False if another has taken it, or has taken a row out of it."""
    own = update(reservation).where(reservation.c.holder == holder).values(renewed_at=now)
    return (
        connection.execute(own if even_spoiled else own.where(~reservation.c.spoiled)).rowcount > 0
    )


def clear(connection: Connection, limit: int | None = None) -> int:
    """Deletes reserved rows, and gives how many."""
    if (reserved := _reserved(connection)) is None:
        return 0
    erased = _erase(connection, reserved, limit)
    # Once the blank row has gone, SQLite gives these ids to new devices, which must not be hidden.
    if connection.scalar(select(_ALL_DEVICES.c.id).where(reserved).limit(1)) is None:
        connection.execute(update(reservation).values(first_id=0, last_id=0))
    return erased


def reserve(connection: Connection, backend: Backend, count: int) -> range:
    """For a holder that has cleared it."""
    first = 1 + (connection.scalar(select(func.max(_ALL_DEVICES.c.id))) or 0)
    last = first + count
    connection.execute(update(reservation).values(first_id=first, last_id=last, spoiled=False))
    # SQLite gives a new device the id after the highest, so a blank row marks the range's end.
    blank = dict.fromkeys(("kid", "credential", "public_key"), b"")
    zeros = dict.fromkeys(("suite", "method", "enrolled_at", "keyed_at", "handshakes"), 0)
    any_key = select(func.min(gateway_keys.c.id)).scalar_subquery()
    connection.execute(
        insert(devices).values(id=last, name="", gateway_key_id=any_key, **blank, **zeros)
    )
    backend.reserve_device_ids(connection, last)
    return range(first, last)


def release(connection: Connection) -> None:
    """Whatever rows it has are enrolled devices from now on."""
    _erase(connection, _ALL_DEVICES.c.id == select(reservation.c.last_id).scalar_subquery())
    connection.execute(delete(reservation))


def cancel(connection: Connection) -> None:
    clear(connection)
    connection.execute(delete(reservation))


def make_way(connection: Connection, **wanted: Collection[object]) -> None:
    """Frees these values of the unique columns. An import that had one of them starts again."""
    if (reserved := _reserved(connection)) is None:
        return
    for name, values in wanted.items():
        given = [value for value in values if value is not None]
        for start in range(0, len(given), _VALUES_AT_ONCE):
            having = _ALL_DEVICES.c[name].in_(given[start : start + _VALUES_AT_ONCE])
            ids = list(connection.scalars(select(_ALL_DEVICES.c.id).where(having)))
            if ids and _erase(connection, _ALL_DEVICES.c.id.in_(ids) & reserved):
                connection.execute(update(reservation).values(spoiled=True))
