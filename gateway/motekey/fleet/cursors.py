"""A reader's durable place in the readings and uploads, which commit in the order of their ids."""

from sqlalchemy import delete, func, select, update

from motekey.store.database import Store
from motekey.store.schema import cursors
from motekey.store.upserts import keep_highest


def position(store: Store, name: str) -> int:
    """The id of the last reading that `name` has dealt with, or 0."""
    with store.read() as connection:
        return connection.scalar(select(cursors.c.position).where(cursors.c.name == name)) or 0


def upload_position(store: Store, name: str) -> int:
    with store.read() as connection:
        place = select(cursors.c.upload_position).where(cursors.c.name == name)
        return connection.scalar(place) or 0


def advance_in_uploads(store: Store, name: str, upload_id: int) -> None:
    advance(store, name, 0)  # the reader may have been released meanwhile
    with store.write_shared() as connection:
        behind = cursors.c.name == name, cursors.c.upload_position < upload_id
        connection.execute(update(cursors).where(*behind).values(upload_position=upload_id))


def advance(store: Store, name: str, reading_id: int) -> None:
    """Never moves back."""
    with store.write_shared() as connection:
        keep_highest(connection, cursors.c.position, [{"name": name, "position": reading_id}])


def lowest(store: Store) -> int | None:
    with store.read() as connection:
        least: int | None = connection.scalar(select(func.min(cursors.c.position)))
    return least


def forget(store: Store, name: str) -> None:
    with store.write_shared() as connection:
        connection.execute(delete(cursors).where(cursors.c.name == name))
