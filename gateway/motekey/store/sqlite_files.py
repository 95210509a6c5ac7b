"""Notices when a SQLite store's files are deleted or replaced while it is open.

SQLite would go on committing to files that nobody can open again. Nothing here opens them but
through SQLite: closing a descriptor drops every POSIX lock that the process has on that file.
"""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from motekey import _native

_LINEAGE = """
    SELECT (SELECT id FROM site),
        coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'readings'), 0)
"""


class DisplacedError(sqlite3.OperationalError):
    def __init__(self, file: str, fate: str) -> None:
        super().__init__(
            f"{Path(file).name} was {fate} while in use; stop the gateway, and run "
            "`motekey restore BACKUP`, or `motekey gateway end-sessions` if the store is whole"
        )


class OpenFiles:
    """Takes the database, its log and the log's index, which a connection must be keeping open."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._database = files[0]
        self._name, self._log, self._index = map(os.fsencode, files)
        self._seen = self._database.stat()
        self._first = {name: _native.file_identity(name)[:2] for name in map(os.fsencode, files)}
        self._lineage = self._read_lineage()
        self.log_bytes = 0

    def check(self) -> None:
        name = self._name
        try:
            database = os.stat(name)  # noqa: PTH116 (twice a batch, and faster)
            if (database.st_dev, database.st_ino) != self._first[name]:
                raise DisplacedError(os.fsdecode(name), "replaced")
            for name in (self._log, self._index):
                device, inode, size = _native.file_identity(name)
                if (device, inode) != self._first[name]:
                    raise DisplacedError(os.fsdecode(name), "replaced")
                if name is self._log:
                    self.log_bytes = size
        except OSError:
            raise DisplacedError(os.fsdecode(name), "deleted") from None
        if database.st_ctime_ns != self._seen.st_ctime_ns:
            self._check_content(database)

    def only_log_is_gone(self) -> bool:
        log = Path(os.fsdecode(self._log))
        try:
            return os.path.samestat(self._database.stat(), self._seen) and not log.exists()
        except OSError:
            return False

    def _check_content(self, now: os.stat_result) -> None:
        """A checkpoint keeps the site, and never lowers the readings' id. A copy over it does."""
        old, new = self._lineage, self._read_lineage()
        if old and (new[0] != old[0] or new[1] < old[1] if new else self._is_wrecked(now)):
            raise DisplacedError(str(self._database), "overwritten")
        self._seen, self._lineage = now, new or old

    def _is_wrecked(self, now: os.stat_result) -> bool:
        """Half a checkpoint may leave the file unreadable without its log, but never shorter."""
        return now.st_size < self._seen.st_size

    def _read_lineage(self) -> tuple[bytes, int] | None:
        """From the database file alone, since the log would hide what has happened to it."""
        try:
            uri = f"{self._database.as_uri()}?mode=ro&immutable=1"
            with closing(sqlite3.connect(uri, uri=True)) as connection:
                connection.execute("PRAGMA writable_schema = ON")  # bears with half a checkpoint
                site, last_reading = connection.execute(_LINEAGE).fetchone()
        except sqlite3.Error:
            return None
        return (site, last_reading) if site else None
