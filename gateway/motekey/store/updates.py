"""What the gateway reads and writes while it serves firmware to nodes."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, select, update

from motekey.store.schema import device_firmware, devices, sessions, update_parts, updates
from motekey.store.upserts import upsert

# An update's states, in order. Until it is `INSTALLING`, it can be cancelled.
WAITING, DOWNLOADING, INSTALLING, ON_TRIAL = "waiting", "downloading", "installing", "on-trial"
INSTALLED, FAILED, CANCELLED = "installed", "failed", "cancelled"
OFFERED = (WAITING, DOWNLOADING)
FETCHED = (INSTALLING, ON_TRIAL, INSTALLED)

# No block is larger, so each lies within one part.
PART_BYTES = 1024

VERSION_OF_DEVICE = (
    select(device_firmware.c.version)
    .where(device_firmware.c.device_id == devices.c.id)
    .scalar_subquery()
)


class Update(NamedTuple):
    device_id: int
    file_hash: bytes
    digest: bytes
    version: str
    size: int
    state: str
    stored: int


def cancel(connection: Connection, which: ColumnElement[bool], now: int) -> None:
    """Those still offered to the devices that meet the condition."""
    theirs = updates.c.device_id.in_(select(devices.c.id).where(which))
    offered = update(updates).where(theirs, updates.c.state.in_(OFFERED))
    connection.execute(offered.values(state=CANCELLED, changed_at=now))


class Updates:
    """Few requests need these, so each statement runs at once, in the batch's transaction."""

    def __init__(self, connection: Connection, now: int) -> None:
        self._connection, self._now = connection, now

    def of(self, device_id: int) -> Update | None:
        columns = (updates.c[name] for name in Update._fields)
        query = select(*columns).where(updates.c.device_id == device_id).with_for_update()
        row = self._connection.execute(query).first()
        return Update(*row) if row else None

    def change(self, pushed: Update, **columns: object) -> None:
        own = update(updates).where(updates.c.device_id == pushed.device_id)
        self._connection.execute(own.values(changed_at=self._now, **columns))

    def read(self, pushed: Update, offset: int, length: int) -> bytes:
        number, start = divmod(offset, PART_BYTES)
        part = update_parts.c.file_hash == pushed.file_hash, update_parts.c.number == number
        content = self._connection.scalar(select(update_parts.c.content).where(*part)) or b""
        return bytes(content[start : start + length])

    def note_report(self, session_id: int, device_id: int, **columns: object) -> None:
        columns["reported_at"] = self._now
        new = upsert(self._connection.dialect, device_firmware).values(
            device_id=device_id, **columns
        )
        self._connection.execute(
            new.on_conflict_do_update(index_elements=["device_id"], set_=columns)
        )
        told = update(sessions).where(sessions.c.id == session_id, sessions.c.update_waits)
        self._connection.execute(told.values(update_waits=False))
