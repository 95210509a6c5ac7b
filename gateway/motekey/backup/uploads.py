"""Uploads in a backup. A transfer that is under way is left out, and its sender starts again."""

from collections.abc import Generator, Sequence
from typing import Any

from sqlalchemy import Connection, delete, func, select

from motekey.fleet import damage
from motekey.fleet.uploads import WHOLE_ROWS, OnDamage, damage_of
from motekey.store.backend import Backend
from motekey.store.schema import cursors, uploads
from motekey.store.upserts import insert_new

_CHUNK_ROWS = 50  # of up to 128 KB of hex each


def chunks(
    connection: Connection, on_damage: OnDamage
) -> Generator[Sequence[Sequence[object]], None, None]:
    in_order = WHOLE_ROWS.order_by(uploads.c.id).execution_options(yield_per=_CHUNK_ROWS)
    with damage.tolerating_bad_text(connection):
        for rows in connection.execute(in_order).partitions():
            sound = []
            for row in rows:
                if found := damage_of(row):
                    on_damage(found)
                else:
                    sound.append(row[:-1])
            if sound:
                yield sound


def merge(connection: Connection, backend: Backend, rows: list[dict[str, Any]]) -> int:
    """Each keeps its id where that is free, and replaces a damaged copy. Counts those added."""
    added = 0
    for row in rows:
        same = uploads.c.device_id == row["device_id"], uploads.c.token == row["token"]
        with damage.tolerating_bad_text(connection):
            own = connection.execute(WHOLE_ROWS.where(*same)).first()
        if own is not None:
            if not damage_of(own):
                continue
            connection.execute(delete(uploads).where(*same))
            row["id"] = own.id
        if connection.scalar(select(uploads.c.id).where(uploads.c.id == row["id"])):
            del row["id"]
        else:
            backend.reserve_upload_ids(connection, row["id"])
        added += insert_new(connection, uploads, [row])
    return added


def reserve_announced_ids(connection: Connection, backend: Backend) -> None:
    """Retention may have removed the uploads that a broker's place has passed."""
    furthest = connection.scalar(select(func.max(cursors.c.upload_position)))
    backend.reserve_upload_ids(connection, furthest or 0)
