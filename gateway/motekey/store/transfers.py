"""Block-wise transfers in the store, so that any gateway and any session can carry one on."""

import hashlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, delete, exists, func, select

from motekey.store.database import Store
from motekey.store.schema import pruned_uploads, uploads
from motekey.store.schema import transfer_blocks as blocks
from motekey.store.upserts import insert_new

OPEN_MAX = 4  # for one device; another pushes out the one that has rested longest
LIFETIME_S = 7 * 86400  # from a transfer's first block

_BLOCK_MAX = 1280


class Transfer(NamedTuple):
    device_id: int
    token: bytes


def _of(query: Select[*tuple[Any, ...]], transfer: Transfer) -> Select[*tuple[Any, ...]]:
    return query.where(blocks.c.device_id == transfer.device_id, blocks.c.token == transfer.token)


class Transfers:
    """Blocks are written at once. Whole uploads wait for `save`, which gives them ids in order."""

    def __init__(self, connection: Connection, now: int) -> None:
        self._connection = connection
        self._now = now
        self._finished: dict[Transfer, tuple[str, bytes, bytes]] = {}

    @property
    def finished(self) -> int:
        return len(self._finished)

    def length(self, transfer: Transfer) -> int:
        end = _of(select(blocks.c.start + func.length(blocks.c.content)), transfer)
        return self._connection.scalar(end.order_by(blocks.c.start.desc()).limit(1)) or 0

    def read(self, transfer: Transfer, start: int, end: int) -> bytes:
        """Stops short where a block is missing or damaged."""
        query = _of(select(blocks.c.start, blocks.c.content), transfer)
        near = query.where(blocks.c.start.between(start - _BLOCK_MAX, end - 1))
        found = bytearray()
        for at, content in self._connection.execute(near.order_by(blocks.c.start)).all():
            if not isinstance(content, bytes) or at > start + len(found):
                break
            found += content[start + len(found) - at :]
        return bytes(found[: end - start])

    def session(self, transfer: Transfer) -> bytes | None:
        """What its first block named."""
        first = _of(select(blocks.c.session), transfer).where(blocks.c.start == 0)
        name = self._connection.scalar(first)
        return name if isinstance(name, bytes) else None

    def begin(self, transfer: Transfer, content: bytes, session: bytes | None = None) -> None:
        self.discard(transfer)
        for _, token in sorted(self._open(transfer.device_id), reverse=True)[OPEN_MAX - 1 :]:
            self.discard(transfer._replace(token=token))
        self.extend(transfer, 0, content, session)

    def _open(self, device_id: int) -> Iterator[tuple[int, bytes]]:
        """Each transfer's last time and token. One step in the index each, whatever its length."""
        own = select(blocks.c.received_at, blocks.c.token).where(blocks.c.device_id == device_id)
        query = last = own.order_by(blocks.c.token.desc(), blocks.c.start.desc()).limit(1)
        while row := self._connection.execute(query).first():
            yield row.received_at, row.token
            query = last.where(blocks.c.token < row.token)

    def extend(
        self, transfer: Transfer, start: int, content: bytes, session: bytes | None = None
    ) -> None:
        row = {"start": start, "content": content, "session": session, "received_at": self._now}
        insert_new(self._connection, blocks, [transfer._asdict() | row])

    def discard(self, transfer: Transfer) -> None:
        own = blocks.c.device_id == transfer.device_id, blocks.c.token == transfer.token
        self._connection.execute(delete(blocks).where(*own))

    def was_uploaded(self, transfer: Transfer) -> bool:
        stored, pruned = (
            exists().where(table.c.device_id == transfer.device_id, table.c.token == transfer.token)
            for table in (uploads, pruned_uploads)
        )
        return transfer in self._finished or bool(self._connection.scalar(select(stored | pruned)))

    def contradicts_upload(self, transfer: Transfer, start: int, block: bytes, last: bool) -> bool:
        """Whether the upload that was stored has other bytes there, or another length."""
        if transfer in self._finished:
            content = self._finished[transfer][2]
            size, held = len(content), content[start : start + len(block)]
        else:
            query = select(uploads.c.size, func.substr(uploads.c.content, start + 1, len(block)))
            own = uploads.c.device_id == transfer.device_id, uploads.c.token == transfer.token
            if (row := self._connection.execute(query.where(*own)).first()) is None:
                return False
            size, held = row
        return held != block or (last and size != start + len(block))

    def finish_upload(self, transfer: Transfer, name: str, session: bytes, content: bytes) -> None:
        self._finished[transfer] = name, session, content

    def save(self) -> None:
        if not self._finished:
            return
        rows = [
            {
                **transfer._asdict(),
                "name": name,
                "session": session,
                "size": len(content),
                "sha256": hashlib.sha256(content).digest(),
                "received_at": self._now,
                "content": content,
            }
            for transfer, (name, session, content) in self._finished.items()
        ]
        insert_new(self._connection, uploads, rows)


def sweep(store: Store, now: int) -> int:
    """Deletes the transfers that were abandoned. A sender that returns starts again."""
    first = select(blocks.c.device_id, blocks.c.token).where(blocks.c.start == 0)
    with store.read() as connection:
        old = first.where(blocks.c.received_at < now - 1000 * LIFETIME_S)
        abandoned = [Transfer(*row) for row in connection.execute(old.limit(100))]
    if abandoned:
        with store.write() as connection:
            for transfer in abandoned:
                Transfers(connection, now).discard(transfer)
    return len(abandoned)
