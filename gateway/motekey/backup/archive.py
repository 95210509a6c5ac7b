"""The backup file: gzipped JSON lines. A header, chunks of rows, and an HMAC of all before it."""

import gzip
import hmac
import json
import os
import time
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Connection, LargeBinary, Select, Table, func, literal, select

from motekey import files, interrupts, times
from motekey.backup import uploads
from motekey.errors import GatewayError
from motekey.fleet import audit, damage
from motekey.fleet.devices import LAST_SEEN
from motekey.fleet.uploads import OnDamage as OnUploadDamage
from motekey.fleet.uploads import log_damage as log_upload_damage
from motekey.progress import Progress, unreported
from motekey.store import id_blocks, schema
from motekey.store.database import Store
from motekey.store.vault import MasterKey, Vault
from motekey_common.errors import MotekeyError

FORMAT = 1
# The header also names the store's schema, which fixes the tables' columns.
_SCHEMAS = [f"{number:04}" for number in range(1, int(schema.REVISION) + 1)]

# Each after those it refers to. Sessions stay out: an old replay window would reuse nonces.
TABLES = (
    schema.gateway_keys,
    schema.devices,
    schema.device_tags,
    schema.former_keys,
    schema.barred_keys,
    schema.authorities,
    schema.applicants,
    schema.resting_ids,
    schema.commands,
    schema.device_firmware,
    schema.updates,
    schema.update_parts,
    schema.readings,
    schema.pruned_readings,
    schema.dropped_readings,
    schema.uploads,
    schema.pruned_uploads,
    schema.key_policies,
    schema.kept_keys,
    schema.cursors,
    schema.counters,
    schema.tokens,
    schema.audit,
)

_MAGIC = "motekey_backup"
_CHUNK_ROWS = 1000
_LINE_MAX = 32 << 20
_END = b'{"hmac":'

Row = dict[str, Any]


class Header(NamedTuple):
    made_at: int
    last_reading_id: int
    site: Row


def _binary_columns(table: Table) -> list[str]:
    return [column.name for column in table.columns if isinstance(column.type, LargeBinary)]


def _line(record: object) -> bytes:
    return json.dumps(record, separators=(",", ":"), default=bytes.hex).encode() + b"\n"


def _chunk(table: Table, rows: Sequence[Sequence[object]]) -> dict[str, object]:
    return {"table": table.name, "columns": table.columns.keys(), "rows": list(map(tuple, rows))}


def _rows(chunk: dict[str, Any]) -> list[Row]:
    rows = [dict(zip(chunk["columns"], row, strict=True)) for row in chunk["rows"]]
    for name in _binary_columns(schema.metadata.tables[chunk["table"]]):
        for row in rows:
            if row.get(name) is not None:
                row[name] = bytes.fromhex(row[name])
    if chunk["table"] == schema.devices.name and "interval_s" not in chunk["columns"]:
        for row in rows:
            row["interval_s"] = _interval_in_image(row["network"])
    return rows


def _interval_in_image(network: str | None) -> int | None:
    """Where schema 0001 kept a device's interval."""
    try:
        return int(json.loads(network or "{}")["interval_s"])
    except (ValueError, KeyError):
        return None


def _header(connection: Connection) -> dict[str, object]:
    # Retention may have removed the readings that a cursor has passed.
    given = (select(func.max(id_)) for id_ in (schema.readings.c.id, schema.cursors.c.position))
    return {
        _MAGIC: FORMAT,
        "schema": schema.REVISION,
        "made_at": times.to_stored(time.time()),
        "last_reading_id": max(connection.scalar(query) or 0 for query in given),
        **_chunk(schema.site, connection.execute(select(schema.site)).all()),
    }


def _contents(table: Table) -> Select[Any]:
    if table is schema.resting_ids:
        return id_blocks.at_rest_after_a_restore()
    now = literal(times.to_stored(time.time()), BigInteger)
    stand_ins = {
        schema.devices.c.last_seen: LAST_SEEN,
        # No session survives a restore, so for the backup each has ended by now.
        schema.kept_keys.c.ended_at: func.coalesce(schema.kept_keys.c.ended_at, now),
    }
    columns = [stand_ins.get(column, column) for column in table.columns]
    return select(*columns).order_by(*table.primary_key.columns)


def _table_chunks(
    connection: Connection, table: Table, on_damage: damage.OnDamage
) -> Generator[Sequence[Sequence[object]], None, None]:
    if table is not schema.readings:
        found = connection.execute(_contents(table).execution_options(yield_per=_CHUNK_ROWS))
        yield from found.partitions()
        return
    in_order = damage.READING_ROWS.order_by(table.c.id).execution_options(yield_per=_CHUNK_ROWS)
    with damage.tolerating_bad_text(connection):
        for rows in connection.execute(in_order).partitions():
            if sound := [r[:-1] for r in rows if damage.values_if_sound(r, on_damage) is not None]:
                yield sound


def write(
    store: Store,
    path: Path,
    on_damage: damage.OnDamage = damage.log_damage,
    on_upload_damage: OnUploadDamage = log_upload_damage,
    progress: Progress = unreported,
) -> dict[str, int]:
    """One consistent moment, taken without holding up a gateway. Gives each table's row count."""
    mac = hmac.new(store.vault.backup_key, digestmod="sha256")
    counts = dict.fromkeys((table.name for table in TABLES), 0)
    with (
        interrupts.held(),
        files.created(path, files.PRIVATE) as file,
        gzip.GzipFile("", "wb", compresslevel=3, fileobj=file) as packed,
        store.read() as connection,
    ):

        def put(record: object) -> None:
            mac.update(line := _line(record))
            packed.write(line)
            interrupts.check()

        put(_header(connection))
        total = sum(connection.scalar(select(func.count()).select_from(t)) or 0 for t in TABLES)
        for table in TABLES:
            if table is schema.uploads:
                chunks = uploads.chunks(connection, on_upload_damage)
            else:
                chunks = _table_chunks(connection, table, on_damage)
            with closing(chunks):
                for rows in chunks:
                    put(_chunk(table, rows))
                    counts[table.name] += len(rows)
                    progress("backing up", sum(counts.values()), total)
        packed.write(_line({"hmac": mac.hexdigest()}))
    return counts


def record(store: Store, path: Path) -> None:
    with store.write_shared() as connection:
        audit.record(connection, "backup", detail=str(path.absolute()))


class Archive:
    """A backup whose every byte has been checked."""

    def __init__(self, path: Path, key: MasterKey, progress: Progress = unreported) -> None:
        self._path = path
        with self._opened() as packed:
            self.header = self._parse_header(packed.readline(_LINE_MAX))
        site = self.header.site
        self.vault = Vault.checked(key, site["id"], site["key_check"], f"the backup {path}")
        for _ in self._lines(progress, "checking the backup"):
            pass

    def chunks(
        self, progress: Progress = unreported, stage: str = "restoring"
    ) -> Iterator[tuple[str, list[Row]]]:
        """Raises at the end if the file has changed meanwhile."""
        lines = self._lines(progress, stage)
        next(lines)
        for line in lines:
            chunk = json.loads(line)
            yield chunk["table"], _rows(chunk)

    @contextmanager
    def _opened(self) -> Iterator[gzip.GzipFile]:
        try:
            with gzip.open(self._path) as packed:
                yield packed
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise self._unusable() from None
        except OSError as error:
            raise GatewayError(f"cannot read {self._path}: {error.strerror}") from error

    def _unusable(self) -> MotekeyError:
        return GatewayError(
            f"{self._path} is cut short, altered or not from `motekey backup`; use another copy"
        )

    def _parse_header(self, line: bytes) -> Header:
        try:
            header = json.loads(line)
            if header[_MAGIC] != FORMAT or header["schema"] not in _SCHEMAS:
                raise GatewayError(f"{self._path} was made by a later motekey; upgrade this one")
            [site] = _rows(header)
            if header["table"] == schema.site.name and site["id"] and site["key_check"]:
                return Header(header["made_at"], header["last_reading_id"], site)
        except (ValueError, KeyError, TypeError, RecursionError):
            pass
        raise self._unusable()

    def _lines(self, progress: Progress, stage: str) -> Iterator[bytes]:
        mac = hmac.new(self.vault.backup_key, digestmod="sha256")
        with self._opened() as packed:
            size = os.fstat(packed.fileno()).st_size
            while (line := packed.readline(_LINE_MAX)).endswith(b"\n"):
                if line.startswith(_END):
                    break
                mac.update(line)
                interrupts.check()
                progress(stage, os.lseek(packed.fileno(), 0, os.SEEK_CUR), size)
                yield line
            if not hmac.compare_digest(line, _line({"hmac": mac.hexdigest()})) or packed.read(1):
                raise self._unusable()
