"""Reads back what devices have uploaded."""

import hashlib
import logging
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from motekey import times
from motekey.errors import GatewayError
from motekey.fleet import damage
from motekey.fleet.devices import find
from motekey.store.database import Store
from motekey.store.schema import devices, uploads

ID_MAX = 2**62
_PAGE = 1000

_OWNER = select(devices.c.name).where(devices.c.id == uploads.c.device_id).scalar_subquery()
WHOLE_ROWS = select(uploads, _OWNER.label("device"))
_HEADS = WHOLE_ROWS.with_only_columns(
    *(column for column in WHOLE_ROWS.selected_columns if column.name != "content")
)


class NoSuchUploadError(GatewayError):
    pass


@dataclass(frozen=True)
class Upload:
    id: int  # rises in order of arrival
    device: str
    name: str
    size: int
    sha256: bytes
    received_at: datetime
    session: bytes  # of the key that its device had last exported, or else of its first block


class Damage(damage.Damage):
    def __str__(self) -> str:
        owner = "" if self.device is None else f" of {self.device!r}"
        return f"upload {self.id}{owner} has a damaged {self.column}"


OnDamage = Callable[[Damage], None]


def log_damage(found: Damage) -> None:
    logging.getLogger("motekey").warning("%s, and is passed over", found)


def record(upload: Upload) -> dict[str, object]:
    return {
        "id": upload.id,
        "device": upload.device,
        "name": upload.name,
        "bytes": upload.size,
        "sha256": upload.sha256.hex(),
        "received_at": times.iso(upload.received_at),
        "session": upload.session.hex(),
    }


def damage_of(row: Any) -> Damage | None:
    """Takes a row of `WHOLE_ROWS`, with or without its content."""
    checks = {
        "device_id": isinstance(row.device, str),
        "token": isinstance(row.token, bytes),
        "name": isinstance(row.name, str) and row.name.isascii() and row.name.isprintable(),
        "size": isinstance(row.size, int),
        "sha256": isinstance(row.sha256, bytes),
        "session": isinstance(row.session, bytes),
        "received_at": damage.is_time(row.received_at),
        "content": "content" not in row._fields
        or (isinstance(row.content, bytes) and hashlib.sha256(row.content).digest() == row.sha256),
    }
    column = next((name for name, is_sound in checks.items() if not is_sound), None)
    if column is None:
        return None
    return Damage(row.id, row.device if isinstance(row.device, str) else None, column)


def _upload(row: Any) -> Upload:
    received_at = times.from_stored(row.received_at)
    return Upload(row.id, row.device, row.name, row.size, row.sha256, received_at, row.session)


def _sound(
    connection: Connection,
    device: str | None,
    after: int,
    limit: int,
    on_damage: OnDamage,
    newest_first: bool,
) -> Iterator[Upload]:
    query = _HEADS.order_by(uploads.c.id.desc() if newest_first else uploads.c.id)
    follows = operator.lt if newest_first else operator.gt
    if device is not None:
        query = query.where(uploads.c.device_id == find(connection, device).id)
    while limit > 0 and (
        rows := connection.execute(query.where(follows(uploads.c.id, after)).limit(limit)).all()
    ):
        after = rows[-1].id
        for row in rows:
            if found := damage_of(row):
                on_damage(found)
            else:
                limit -= 1
                yield _upload(row)


def page(
    store: Store,
    device: str | None,
    after: int,
    limit: int,
    on_damage: OnDamage = log_damage,
    newest_first: bool = False,
) -> list[Upload]:
    """The first `limit` that follow the id `after`. A damaged row does not count."""
    with store.read() as connection, damage.tolerating_bad_text(connection):
        return list(_sound(connection, device, after, limit, on_damage, newest_first))


def listed(
    store: Store, device: str | None = None, on_damage: OnDamage = log_damage
) -> Iterator[Upload]:
    """In order of arrival."""
    after = 0
    while True:
        found = page(store, device, after, _PAGE, on_damage)
        yield from found
        if len(found) < _PAGE:
            return
        after = found[-1].id


def fetch(store: Store, upload_id: int) -> tuple[Upload, bytes]:
    """Only content that still has its SHA-256."""
    with store.read() as connection, damage.tolerating_bad_text(connection):
        row = connection.execute(WHOLE_ROWS.where(uploads.c.id == upload_id)).first()
    if row is None:
        raise NoSuchUploadError(f"there is no upload {upload_id}; see `motekey uploads list`")
    if found := damage_of(row):
        raise GatewayError(f"{found}; `motekey restore` with an earlier backup mends it")
    return _upload(row), row.content
