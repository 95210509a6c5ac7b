"""Commands that wait for a node's next request.

A node ignores a command that has the id of its last, so ids must not repeat even when the store
goes back in time. An id is therefore the second at which it was queued, and none is given early.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select

from motekey import times
from motekey.errors import GatewayError
from motekey.fleet import audit, devices, tags
from motekey.store import counters, schema
from motekey.store.database import Store
from motekey.store.schema import COMMAND_WAITS, commands
from motekey_common.errors import UsageError

PAYLOAD_MAX = 64  # the node's MOTEKEY_PAYLOAD_MAX
WAITING_MAX = 32
KEPT = 1000

_ORIGIN_S = 1_577_836_800  # 2020; 32 bits last until 2156
_ID_MAX = 2**32 - 1
_LONGEST_WAIT_S = 2

# Commits with a command or, raising, undoes it. It gets the device's id and the command's.
Alongside = Callable[[Connection, int, int], None]


@dataclass(frozen=True)
class Command:
    id: int
    device: str
    payload: bytes
    state: str  # queued, sent, confirmed or cancelled
    queued_at: datetime
    sent_at: datetime | None
    closed_at: datetime | None

    @property
    def waiting(self) -> bool:
        return self.closed_at is None


def _command(row: Any, device: str) -> Command:
    stages = {"confirmed": row.confirmed_at, "cancelled": row.cancelled_at, "sent": row.sent_at}
    return Command(
        id=row.id,
        device=device,
        payload=row.payload,
        state=next((state for state, at in stages.items() if at is not None), "queued"),
        queued_at=times.from_stored(row.queued_at),
        sent_at=times.from_optional(row.sent_at),
        closed_at=times.from_optional(row.confirmed_at or row.cancelled_at),
    )


def clock_id() -> int:
    """No id above this has been given, unless the clock has been set back."""
    return int(time.time()) - _ORIGIN_S


def _recipients(connection: Connection, which: ColumnElement[bool]) -> Sequence[Any]:
    """Each device that meets the condition, with its last id and its counts of commands."""
    device = schema.devices.c
    return connection.execute(
        select(
            device.id,
            device.name,
            func.coalesce(func.max(commands.c.id), 0).label("last"),
            func.count(commands.c.id).label("kept"),
            func.count(commands.c.id).filter(COMMAND_WAITS).label("waiting"),
        )
        .outerjoin_from(schema.devices, commands)
        .where(which, device.revoked_at.is_(None))
        .group_by(device.id, device.name)
        .order_by(device.name)
    ).all()


def _next_id(recipient: Any, least: int) -> int:
    if recipient.waiting >= WAITING_MAX:
        raise GatewayError(
            f"{WAITING_MAX} commands already wait for {recipient.name!r}; "
            "let it wake, or cancel them with `motekey device commands NAME --cancel`"
        )
    next_id: int = max(recipient.last + 1, least)
    if next_id > _ID_MAX:
        raise GatewayError("command ids have run out; is this machine's clock right?")
    return next_id


def _drop_oldest(connection: Connection, device_id: int) -> None:
    own = commands.c.device_id == device_id
    newest = select(commands.c.id).where(own).order_by(commands.c.id.desc())
    if (surplus := connection.scalar(newest.offset(KEPT).limit(1))) is not None:
        connection.execute(delete(commands).where(own, commands.c.id <= surplus, ~COMMAND_WAITS))


def _insert(
    connection: Connection, numbered: Sequence[tuple[Any, int]], payload: bytes
) -> list[Command]:
    now = times.to_stored(time.time())
    rows = [{"device_id": to.id, "id": number} for to, number in numbered]
    connection.execute(insert(commands).values(payload=payload, queued_at=now), rows)
    for to, _ in numbered:
        if to.kept >= KEPT:
            _drop_oldest(connection, to.id)
    entries = ((to.name, f"id {number}, {len(payload)} bytes") for to, number in numbered)
    audit.record_each(connection, "command", entries)
    at = times.from_stored(now)
    return [Command(number, to.name, payload, "queued", at, None, None) for to, number in numbered]


def _queue(
    store: Store,
    label: str,
    choose: Callable[[Connection], ColumnElement[bool]],
    payload: bytes,
    alongside: Alongside | None = None,
) -> list[Command]:
    if len(payload) > PAYLOAD_MAX:
        raise UsageError(f"the command is {len(payload)} bytes; a node takes at most {PAYLOAD_MAX}")
    while True:
        with store.write() as connection:
            if not (recipients := _recipients(connection, choose(connection))):
                raise GatewayError(f"{label} is revoked, so it would never get the command")
            least = max((counters.get(connection, counters.COMMAND_FLOOR) or 0) + 1, clock_id())
            numbered = [(to, _next_id(to, least)) for to in recipients]
            early = (number + _ORIGIN_S - time.time() for _, number in numbered)
            early_s = max((wait_s for wait_s in early if wait_s <= _LONGEST_WAIT_S), default=0)
            if early_s <= 0:
                queued = _insert(connection, numbered, payload)
                if alongside is not None:
                    for to, number in numbered:
                        alongside(connection, to.id, number)
                return queued
        time.sleep(early_s)


def queue(store: Store, name: str, payload: bytes, alongside: Alongside | None = None) -> Command:
    """Takes up to a second if the device was given another command in this one."""

    def named(connection: Connection) -> ColumnElement[bool]:
        return schema.devices.c.id == devices.find(connection, name).id

    return _queue(store, repr(name), named, payload, alongside)[0]


def queue_tagged(store: Store, tag: str, payload: bytes) -> list[Command]:
    """For every device of the group that is not revoked, or for none."""
    label = f"every device with the tag {tag!r}"
    return _queue(store, label, lambda connection: tags.group(connection, tag), payload)


def listed(store: Store, name: str) -> list[Command]:
    """Oldest first."""
    with store.read() as connection:
        device = devices.find(connection, name)
        query = select(commands).where(commands.c.device_id == device.id).order_by(commands.c.id)
        return [_command(row, device.name) for row in connection.execute(query)]


def find(store: Store, name: str, command_id: int) -> Command:
    for command in listed(store, name):
        if command.id == command_id:
            return command
    raise GatewayError(f"{name!r} has no command {command_id}")


def cancel(store: Store, name: str) -> int:
    """Stops sending those that wait. One that was sent may have arrived."""
    with store.write() as connection:
        device = devices.find(connection, name)
        if cancelled := devices.cancel_commands(connection, device):
            audit.record(connection, "cancel-commands", device.name, f"{cancelled} waiting")
    return cancelled
