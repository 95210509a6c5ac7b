"""The fleet at a glance, and a page of it at a time, however large it is."""

import re
import time
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, Literal, get_args

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    case,
    cast,
    func,
    literal,
    select,
    true,
)

from motekey import times
from motekey.fleet import names, refusals, tags
from motekey.fleet.devices import DEVICE_ROWS, LAST_SEEN, Device, from_row
from motekey.store.database import Store
from motekey.store.schema import device_tags, devices

State = Literal["reporting", "silent", "never", "cloned", "revoked"]

_MISSED_REPORTS = 3
_LEAST_SILENCE_S = 300
_MARKS: dict[State, ColumnElement[bool]] = {
    "revoked": devices.c.revoked_at.is_not(None),
    "cloned": devices.c.cloned_at.is_not(None),
}
# Fewer digits would match much of any large fleet.
_PART_OF_IDENTIFIER = re.compile("[0-9a-f]{4,}")
_SCANNED_AT_ONCE = 2000


@dataclass(frozen=True)
class Member:
    name: str
    state: State
    eui64: str | None
    suite: str
    method: int
    last_seen: datetime | None
    interval_s: int | None = None
    tags: tuple[str, ...] = ()
    firmware: str | None = None
    readings_dropped: int = 0
    refused: str | None = None  # why, if it has been refused since it was last heard


def silence_s(interval_s: int) -> int:
    """How long a device may be quiet and still count as reporting."""
    return max(_LEAST_SILENCE_S, _MISSED_REPORTS * interval_s)


def silent_from(silent_before: float) -> ColumnElement[int]:
    """A device that was last heard before this stored time is silent.

    `silent_before` judges those that have no interval of their own.
    """
    allowed_s = _MISSED_REPORTS * cast(devices.c.interval_s, BigInteger)
    own_silence_s = case((allowed_s < _LEAST_SILENCE_S, _LEAST_SILENCE_S), else_=allowed_s)
    own_limit = literal(times.to_stored(time.time()), BigInteger) - 1000 * own_silence_s
    return func.coalesce(own_limit, times.to_stored(silent_before))


def _state(silent_before: float) -> ColumnElement[str]:
    # In one test, so that the database looks for the last session once.
    recent = silent_from(silent_before) <= LAST_SEEN
    heard = case({True: "reporting", False: "silent"}, value=recent, else_="never")
    return case(*((mark, state) for state, mark in _MARKS.items()), else_=heard)


def is_in(state: State, silent_before: float) -> ColumnElement[bool]:
    """Where a mark decides, that is tried first, which spares a look at every device's sessions."""
    mark = _MARKS.get(state, true())
    return mark & (_state(silent_before) == state)


def _rows(silent_before: float) -> Select[Any]:
    return DEVICE_ROWS.add_columns(_state(silent_before).label("state"))


def listed(
    store: Store, silent_before: float, tag: str | None = None
) -> Iterator[tuple[Device, State]]:
    query = _rows(silent_before).where(true() if tag is None else tags.carrying(tag))
    with store.read() as connection:
        for row in connection.execute(query.order_by(devices.c.name)):
            yield from_row(row), row.state


def state_of(store: Store, device: Device, silent_before: float) -> State | None:
    """None if it has just been removed."""
    query = select(_state(silent_before)).where(devices.c.id == device.id)
    with store.read() as connection:
        state: State | None = connection.scalar(query)
    return state


def census(store: Store, silent_before: float) -> dict[State, int]:
    states = select(_state(silent_before).label("state")).select_from(devices).subquery()
    with store.read() as connection:
        rows = connection.execute(select(states.c.state, func.count()).group_by(states.c.state))
        counts = {row[0]: row[1] for row in rows}
    return {state: counts.get(state, 0) for state in get_args(State)}


def tag_counts(store: Store, limit: int) -> dict[str, int]:
    """How many devices carry each tag."""
    query = select(device_tags.c.tag, func.count()).group_by(device_tags.c.tag)
    with store.read() as connection:
        return {row[0]: row[1] for row in connection.execute(query.order_by("tag").limit(limit))}


def _folded(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", names.as_typed(text)).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _searched(
    connection: Connection, query: Select[*tuple[Any, ...]], search: str, limit: int
) -> list[int]:
    """Here and not in SQL, as SQLite knows the case of ASCII alone, and PostgreSQL may too."""
    text = _folded(search)
    digits = re.sub(r"^0x|[-: ]", "", text)
    is_hex = _PART_OF_IDENTIFIER.fullmatch(digits) is not None
    query = query.add_columns(devices.c.name, devices.c.kid, devices.c.eui64)
    with connection.execute(query.execution_options(yield_per=_SCANNED_AT_ONCE)) as rows:
        found = (
            device_id
            for device_id, name, kid, eui64 in rows
            if text in _folded(name)
            or (is_hex and (digits in kid.hex() or (eui64 and digits in eui64.hex())))
        )
        return list(islice(found, limit))


def members(connection: Connection, silent_before: float, ids: list[int]) -> list[Member]:
    """In the order of `ids`."""
    rows = connection.execute(_rows(silent_before).where(devices.c.id.in_(ids))).all()
    refused = refusals.unresolved(connection, [row.name for row in rows])
    by_id = {}
    for row in rows:
        device = from_row(row)
        by_id[device.id] = Member(
            device.name,
            row.state,
            device.eui64.hex(":") if device.eui64 else None,
            device.suite.name,
            device.method,
            device.last_seen,
            device.interval_s,
            device.tags,
            device.firmware,
            device.readings_dropped,
            refused.get(device.name),
        )
    return [by_id[device_id] for device_id in ids]


def page(
    store: Store,
    silent_before: float,
    search: str,
    state: State | None,
    after: str,
    limit: int,
    tag: str | None = None,
) -> list[Member]:
    """By name, from the one that follows `after`. `search` is part of a name, EUI-64 or kid."""
    query = select(devices.c.id).where(devices.c.name > after).order_by(devices.c.name)
    if state is not None:
        query = query.where(is_in(state, silent_before))
    if tag is not None:
        query = query.where(tags.carrying(tag))
    with store.read() as connection:
        if search:
            ids = _searched(connection, query, search, limit)
        else:
            ids = list(connection.scalars(query.limit(limit)))
        return members(connection, silent_before, ids)
