"""A store in one SQLite file. It has one writer at a time.

Before 3.51.3, a checkpoint that starts just as another connection's commit resets the log can make
SQLite lose later commits ("the WAL-reset bug" in sqlite.org/wal.html). Its automatic checkpoints
run after the write lock is given up, so they are off. Ours run under that lock, where nobody can
commit, and the one that the last connection makes as it closes has the whole file to itself.
"""

import random
import signal
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import Connection, Engine, QueuePool, create_engine

from motekey.errors import GatewayError
from motekey.store import backend
from motekey.store.backend import Access
from motekey.store.sqlite_files import DisplacedError, OpenFiles

# A longer log is due for a checkpoint, after which SQLite cuts it back to this. Fewer checkpoints
# copy a busy page fewer times.
LOG_BYTES = 32 << 20

_SETTLING_S = 3.0
_PRAGMAS = (
    "page_size = 1024",  # in a large fleet, each request rewrites two pages of its own
    "journal_mode = WAL",
    "synchronous = FULL",  # a commit is on disk before it returns
    "secure_delete = ON",  # an ended session's keys are overwritten
    "foreign_keys = ON",
    "wal_autocheckpoint = 0",
    # KiB. A commit that splits a page walks SQLite's whole cache, so a large one costs more than
    # reading from the kernel's.
    "cache_size = -2048",
)

# These change no value. Without one, the driver searches each such value for a way to convert it.
sqlite3.register_adapter(bytes, bytes)
sqlite3.register_adapter(bool, int)


@contextmanager
def _ctrl_z_put_off() -> Iterator[None]:
    """Nothing can take the write lock from a stopped process."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTSTP])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class Sqlite:
    def __init__(self, path: Path) -> None:
        self.path = path
        # It makes the checkpoints. While it is open, SQLite itself removes none of the files.
        self._keeper: tuple[sqlite3.Connection, OpenFiles] | None = None
        self._keeping = threading.Lock()

    @property
    def label(self) -> str:
        return str(self.path)

    @property
    def files(self) -> list[Path]:
        return [self.path.with_name(self.path.name + suffix) for suffix in ("", "-wal", "-shm")]

    def engine(self) -> Engine:
        if not self.path.is_file():
            raise GatewayError(
                f"the store {self.path} is missing; put it back, or run `motekey restore BACKUP`"
            )
        return create_engine(
            "sqlite://", creator=self._join, poolclass=QueuePool, hide_parameters=True
        )

    def close(self) -> None:
        with self._keeping:
            if self._keeper:
                self._keeper[0].close()
            self._keeper = None

    def guard(self, connection: Connection, access: Access) -> AbstractContextManager[None]:
        return _ctrl_z_put_off() if access is Access.EXCLUSIVE else nullcontext()

    def begin(self, connection: Connection, access: Access) -> None:
        connection.begin()
        cursor = connection.connection.cursor()
        if access is Access.READ:
            cursor.execute("BEGIN")
            return
        keeper, files = self._checked()
        cursor.execute("BEGIN IMMEDIATE")
        if files.log_bytes > LOG_BYTES:
            with self._keeping:
                keeper.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
            # Only a transaction that begins after the checkpoint starts the log afresh.
            cursor.execute("ROLLBACK")
            cursor.execute("BEGIN IMMEDIATE")

    def commit(self, connection: Connection) -> None:
        connection.commit()
        self._checked()

    def order_readings(self, connection: Connection) -> None:
        pass

    def reserve_reading_ids(self, connection: Connection, last: int) -> None:
        self._reserve_ids(connection, "readings", last)

    def reserve_upload_ids(self, connection: Connection, last: int) -> None:
        self._reserve_ids(connection, "uploads", last)

    def reserve_device_ids(self, connection: Connection, last: int) -> None:
        pass

    def _reserve_ids(self, connection: Connection, table: str, last: int) -> None:
        raised = "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?"
        if not connection.exec_driver_sql(raised, (last, table)).rowcount:
            connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, last))

    def describe(self, error: BaseException | None) -> str:
        return str(error)

    def is_damaged(self) -> bool:
        """Reads every page. A file that is only locked or unreadable is not damaged."""
        try:
            connection = self._connect()
            try:
                return bool(connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",))
            finally:
                connection.close()
        except sqlite3.DatabaseError as error:
            return error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

    def _checked(self) -> tuple[sqlite3.Connection, OpenFiles]:
        with self._keeping:
            keeper, files = self._keeper = self._keeper or self._keep()
            try:
                files.check()
            except DisplacedError:
                if files.only_log_is_gone():
                    # What it holds was acknowledged, and can still be read through our descriptor.
                    # Unlike a passive checkpoint, this one takes the write lock itself.
                    with suppress(sqlite3.Error):
                        keeper.execute("PRAGMA wal_checkpoint(FULL)").fetchall()
                raise
            return keeper, files

    def _keep(self) -> tuple[sqlite3.Connection, OpenFiles]:
        self._refuse_a_second_log()
        keeper = self._connect()
        try:
            keeper.execute("PRAGMA schema_version").fetchall()  # the first read makes the log
            # SQLite puts the log beside the file that a symbolic link leads to.
            return keeper, OpenFiles(Sqlite(self.path.resolve()).files)
        except (sqlite3.Error, OSError) as error:
            keeper.close()
            raise sqlite3.OperationalError(str(error)) from None

    def _refuse_a_second_log(self) -> None:
        """Were we to make a log or index anew while another process uses the old, both lose."""
        _, log, index = Sqlite(self.path.resolve()).files
        deadline = time.monotonic() + _SETTLING_S
        while missing := [file for file in (log, index) if not file.exists()]:
            with closing(self._open(0)) as alone:
                try:
                    alone.execute("PRAGMA locking_mode = EXCLUSIVE")
                    alone.execute("PRAGMA schema_version").fetchall()
                    return
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                        raise
            if time.monotonic() > deadline:
                raise DisplacedError(str(missing[0]), "deleted")
            time.sleep(random.uniform(0, 0.02))  # the other may only be opening or closing

    def _join(self) -> sqlite3.Connection:
        self._checked()
        return self._connect()

    def _open(self, wait_s: float) -> sqlite3.Connection:
        uri = f"{self.path.as_uri()}?mode=rw"
        return sqlite3.connect(uri, wait_s, isolation_level=None, check_same_thread=False, uri=True)

    def _connect(self) -> sqlite3.Connection:
        connection = self._open(backend.LOCK_WAIT_S)
        try:
            for pragma in (*_PRAGMAS, f"journal_size_limit = {LOG_BYTES}"):
                connection.execute(f"PRAGMA {pragma}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection
