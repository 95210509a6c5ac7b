"""Leaves out what the store has already, before a restore takes the lock that gateways wait for."""

import pickle
from collections.abc import Iterator
from typing import IO, Any

from sqlalchemy import Connection, FromClause, exists, func, select

from motekey.backup.archive import Archive, Row
from motekey.fleet.damage import tolerating_bad_text
from motekey.progress import Progress
from motekey.store import id_blocks, schema

# The tables that grow with the fleet, each with the columns that a merge ignores in a known row.
# Merging a row that is the same in all the others must change nothing.
_IGNORED = {
    "devices": {"handshakes", "last_seen"},
    "resting_ids": {"device_id", "handshakes", "since"},
    "commands": set(),
    "device_firmware": set(),
    "updates": set(),
    "readings": {"resent"},
    "pruned_readings": set(),
    "dropped_readings": set(),
    "uploads": set(),
    "pruned_uploads": set(),
    "key_policies": set(),
    "audit": set(),
}
# After these, a device's id may name another, or none.
_UPSETTING = ("remove", "restore")


def _source(table: str) -> tuple[FromClause, list[str]]:
    """Where the store has such rows, and their primary key."""
    own = schema.metadata.tables[table]
    ended_too = own is schema.resting_ids  # the restore is about to end every session
    source = id_blocks.at_rest_after_a_restore().subquery() if ended_too else own
    return source, own.primary_key.columns.keys()


class Survey:
    """Compares a backup with one view of the store, and keeps the rows that differ in `spool`."""

    def __init__(
        self, connection: Connection, archive: Archive, spool: IO[bytes], progress: Progress
    ) -> None:
        self._connection, self._spool = connection, spool
        self._last_entry = connection.scalar(select(func.max(schema.audit.c.id))) or 0
        self._keys_agree = True
        self._same_ids: set[int] = set()  # of devices that have the same key on both sides
        self.unchanged_devices: set[int] = set()
        self._count = 0
        with tolerating_bad_text(connection):
            for table, rows in archive.chunks(progress, "comparing with the store"):
                if rest := self._differing(table, rows):
                    pickle.dump((table, rest), spool)
                    self._count += 1
        spool.flush()

    def still_holds(self, connection: Connection) -> bool:
        later = schema.audit.c.id > self._last_entry, schema.audit.c.action.in_(_UPSETTING)
        return not connection.scalar(select(exists().where(*later)))

    def chunks(self, progress: Progress) -> Iterator[tuple[str, list[Row]]]:
        self._spool.seek(0)
        for number in range(self._count):
            progress("restoring", number, self._count)
            yield pickle.load(self._spool)

    def _own_rows(self, table: str, rows: list[Row]) -> Iterator[tuple[Row, Row | None]]:
        """Each with the store's row of the same primary key."""
        source, key = _source(table)
        leading = source.c[key[0]].in_({row[key[0]] for row in rows})
        names = source.c.keys()
        found = self._connection.execute(select(source).where(leading))
        own: dict[Any, Row] = {}
        for values in found:
            row = dict(zip(names, values, strict=True))
            own[tuple(row[name] for name in key)] = row
        return ((row, own.get(tuple(row[name] for name in key))) for row in rows)

    def _differing(self, table: str, rows: list[Row]) -> list[Row]:
        if table == "gateway_keys":
            pairs = self._own_rows(table, rows)
            self._keys_agree &= all(own and own["kid"] == row["kid"] for row, own in pairs)
        if table == "device_tags":
            return [row for row in rows if row["device_id"] not in self.unchanged_devices]
        if table not in _IGNORED:
            return rows
        return [row for row, own in self._own_rows(table, rows) if not self._has(table, row, own)]

    def _has(self, table: str, row: Row, own: Row | None) -> bool:
        if own is None or ("device_id" in row and row["device_id"] not in self._same_ids):
            return False
        same = own == own | row | {name: own[name] for name in _IGNORED[table]}
        if table != "devices":
            return same
        if own["public_key"] == row["public_key"]:
            self._same_ids.add(row["id"])
        if same and self._keys_agree:
            self.unchanged_devices.add(row["id"])
        return same and self._keys_agree
