"""Reads back what devices have sent."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

from sqlalchemy import Connection, func, select

from motekey import durations, times
from motekey.fleet.damage import (
    READING_ROWS,
    OnDamage,
    log_damage,
    tolerating_bad_text,
    values_if_sound,
)
from motekey.fleet.devices import find
from motekey.fleet.reading_search import Search
from motekey.store.database import Store
from motekey.store.schema import readings
from motekey_common.errors import UsageError

_PAGE = 5000


@dataclass(frozen=True)
class Reading:
    device: str
    measured_at: datetime
    received_at: datetime
    values: dict[str, float]
    payload: bytes
    epoch: bytes | None
    sequence: int | None
    id: int  # rises in order of arrival
    time_unknown: bool = False  # it was measured at `measured_at` or at any time before
    session: bytes | None = None  # None if an earlier release stored it


@dataclass(frozen=True)
class Tally:
    stored: int
    duplicates: int  # rows that share a reading id with an earlier row
    resent: int  # repeats that were recognised, and not stored


@dataclass(frozen=True)
class Filter:
    device: str | None = None
    since: datetime | None = None  # by the time of measurement, inclusive
    until: datetime | None = None  # exclusive
    value: str | None = None  # only readings that have a value of this name


EVERYTHING = Filter()


def record(reading: Reading) -> dict[str, object]:
    return {
        "device": reading.device,
        "measured_at": times.iso(reading.measured_at),
        "received_at": times.iso(reading.received_at),
        "values": reading.values,
        "payload_hex": reading.payload.hex(),
        "session": reading.session.hex() if reading.session else None,
    } | ({"time_unknown": True} if reading.time_unknown else {})


def when_measured(reading: Reading) -> str:
    return "before " * reading.time_unknown + times.iso(reading.measured_at)


def identified_record(reading: Reading) -> dict[str, object]:
    """For a consumer that may get a reading twice."""
    epoch = reading.epoch.hex() if reading.epoch else None
    return record(reading) | {"id": reading.id, "epoch": epoch, "sequence": reading.sequence}


def parse_time(text: str) -> datetime:
    """ISO 8601, in UTC unless it has an offset; or how long ago, such as 2h."""
    try:
        if re.fullmatch(r"[0-9]+ ?[dhms]", text.strip().lower()):
            return datetime.now(UTC) - timedelta(seconds=durations.seconds(text))
        moment = datetime.fromisoformat(text.strip().upper())
    except (ValueError, OverflowError):
        raise UsageError(
            f"bad time {text[:40]!r}: write 2027-01-15, 2027-01-15T08:00+01:00, or an age like 2h"
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _search(connection: Connection, which: Filter, newest_first: bool) -> Search:
    device_id = None if which.device is None else find(connection, which.device).id
    since, until = (
        None if moment is None else times.to_stored(moment.timestamp())
        for moment in (which.since, which.until)
    )
    return Search(device_id, since, until, which.value, newest_first)


def _sound(rows: Iterable[Any], on_damage: OnDamage) -> Iterator[Reading]:
    for row in rows:
        if (values := values_if_sound(row, on_damage)) is not None:
            yield Reading(
                row.device,
                times.from_stored(row.measured_at),
                times.from_stored(row.received_at),
                values,
                row.payload,
                row.epoch,
                row.sequence,
                row.id,
                row.time_unknown,
                row.session,
            )


def page(
    store: Store,
    which: Filter,
    after: int,
    limit: int,
    up_to: int | None = None,
    on_damage: OnDamage = log_damage,
) -> list[Reading]:
    """The first `limit` whose ids are above `after`, in order of arrival.

    A damaged row goes to `on_damage`, and does not count towards `limit`.
    """
    with store.read() as connection, tolerating_bad_text(connection):
        search = _search(connection, which, newest_first=False)
        rows = search.rows(connection, READING_ROWS, after, up_to, limit)
        return list(islice(_sound(rows, on_damage), limit))


def newest(
    store: Store, which: Filter, limit: int, on_damage: OnDamage = log_damage
) -> list[Reading]:
    """The last `limit`, in order of arrival."""
    with store.read() as connection, tolerating_bad_text(connection):
        search = _search(connection, which, newest_first=True)
        rows = search.rows(connection, READING_ROWS, 0, None, limit)
        return list(islice(_sound(rows, on_damage), limit))[::-1]


def last_id(store: Store) -> int:
    with store.read() as connection:
        return connection.scalar(select(func.max(readings.c.id))) or 0


def between(
    store: Store, which: Filter, after: int, up_to: int, on_damage: OnDamage = log_damage
) -> Iterator[Reading]:
    """A page to a transaction, so that a slow reader does not make the store's log grow."""
    while found := page(store, which, after, _PAGE, up_to, on_damage):
        yield from found
        if len(found) < _PAGE:
            return
        after = found[-1].id


def listed(store: Store, device: str | None = None) -> Iterator[Reading]:
    """In order of arrival."""
    return between(store, Filter(device), 0, last_id(store))


def count(store: Store) -> int:
    with store.read() as connection:
        return connection.execute(select(func.count()).select_from(readings)).scalar_one()


def tally(store: Store, device: str) -> Tally:
    with store.read() as connection:
        own = readings.c.device_id == find(connection, device).id
        totals = select(func.count(), func.count(readings.c.epoch), func.sum(readings.c.resent))
        stored, with_id, resent = connection.execute(totals.where(own)).one()
        ids = select(readings.c.epoch, readings.c.sequence).where(
            own, readings.c.epoch.is_not(None)
        )
        distinct = connection.execute(select(func.count()).select_from(ids.distinct().subquery()))
        return Tally(stored, with_id - distinct.scalar_one(), resent or 0)
