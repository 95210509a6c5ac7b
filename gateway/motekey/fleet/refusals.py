"""Why recent handshakes failed, on any of the site's gateways."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, case, delete, func, insert, select

from motekey import times
from motekey.fleet import names
from motekey.fleet.devices import LAST_SEEN, checked_name
from motekey.store.database import Store
from motekey.store.schema import devices, refusals

# Of each event, with and without a device, so that strangers cannot push out a device's refusal.
KEPT = 500

# A sender is known by its name, or else by the kid that it gave.
_SENDER_AND_CAUSE = (
    refusals.c.device,
    case((refusals.c.device.is_(None), refusals.c.kid)),
    refusals.c.event,
    refusals.c.reason,
)
_HEARD_SINCE = (
    select(devices.c.id).where(devices.c.name == refusals.c.device, refusals.c.at < LAST_SEEN)
).exists()


@dataclass(frozen=True)
class Refusal:
    at: datetime
    event: str
    device: str | None
    kid: bytes | None
    reason: str
    source: str


@dataclass(frozen=True)
class Cause(Refusal):
    """The latest refusal of one sender for one reason."""

    count: int  # of those that are kept
    first_at: datetime
    resolved: bool  # the device has been heard since


def _trim(connection: Connection, *alike: ColumnElement[bool]) -> None:
    """A sender's latest refusal for each reason outlasts another sender's retries."""
    newest = select(refusals.c.id).where(*alike).order_by(refusals.c.id.desc())
    if (surplus := connection.scalar(newest.offset(KEPT).limit(1))) is not None:
        last = func.max(refusals.c.id)
        latest = select(last).where(*alike).group_by(*_SENDER_AND_CAUSE).order_by(last.desc())
        spared = refusals.c.id.in_(latest.limit(KEPT).correlate(None))
        connection.execute(delete(refusals).where(*alike, refusals.c.id <= surplus, ~spared))


def record(store: Store, new: Sequence[Refusal]) -> None:
    rows = [asdict(one) | {"at": times.to_stored(one.at.timestamp())} for one in new]
    with store.write_shared() as connection:
        connection.execute(insert(refusals), rows)
        for event, anonymous in sorted({(one.event, one.device is None) for one in new}):
            named = refusals.c.device.is_not(None)
            _trim(connection, refusals.c.event == event, ~named if anonymous else named)


def _of(device: str | None) -> list[ColumnElement[bool]]:
    return [] if device is None else [names.is_like(refusals.c.device, checked_name(device))]


def recent(store: Store, limit: int = 100, device: str | None = None) -> list[Refusal]:
    """Newest first."""
    query = select(refusals).where(*_of(device)).order_by(refusals.c.id.desc()).limit(limit)
    with store.read() as connection:
        return [
            Refusal(times.from_stored(r.at), r.event, r.device, r.kid, r.reason, r.source)
            for r in connection.execute(query)
        ]


def causes(store: Store, device: str | None = None) -> list[Cause]:
    """Those of enrolled devices first, as anyone can cause the others; then newest first."""
    totals = func.max(refusals.c.id).label("id"), func.count().label("repeats")
    grouped = select(*totals, func.min(refusals.c.at).label("first_at"))
    groups = grouped.where(*_of(device)).group_by(*_SENDER_AND_CAUSE).subquery()
    query = (
        select(refusals, groups.c.repeats, groups.c.first_at, _HEARD_SINCE.label("resolved"))
        .join_from(groups, refusals, refusals.c.id == groups.c.id)
        .order_by(refusals.c.device.is_(None), refusals.c.id.desc())
    )
    with store.read() as connection:
        return [
            Cause(
                *(times.from_stored(r.at), r.event, r.device, r.kid, r.reason, r.source),
                *(r.repeats, times.from_stored(r.first_at), r.resolved),
            )
            for r in connection.execute(query)
        ]


def unresolved(connection: Connection, device_names: Sequence[str]) -> dict[str, str]:
    """The latest reason, for those that have been refused since they were last heard."""
    query = select(refusals.c.device, refusals.c.reason).order_by(refusals.c.id)
    rows = connection.execute(query.where(refusals.c.device.in_(device_names), ~_HEARD_SINCE))
    return {row.device: row.reason for row in rows}
