"""A store on a PostgreSQL server, which several gateways may share.

One advisory lock stands for the whole store. Gateways share it and lock the rows they serve; a
command takes it alone, so it sees no batch half done and every later batch sees its change.
"""

import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, Engine, create_engine

from motekey.store import backend, stalls
from motekey.store.backend import Access
from motekey_common.errors import UsageError

_STORE_LOCK = int.from_bytes(b"motekey0")
_READINGS_LOCK = int.from_bytes(b"motekey1")

_STALL = f"set_config('idle_in_transaction_session_timeout', '{stalls.STALL_S}s', true)"
_BEGIN = {
    Access.READ: "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY",
    Access.SHARED: f"SELECT {_STALL}, pg_advisory_xact_lock_shared({_STORE_LOCK})",
    Access.EXCLUSIVE: f"SELECT {_STALL}, pg_advisory_xact_lock({_STORE_LOCK})",
}
_SESSION_SETUP = """
    SELECT set_config('lock_timeout', %s, false),
        set_config('default_transaction_isolation', 'read committed', false),
        CASE WHEN current_setting('synchronous_commit') = 'off'
            THEN set_config('synchronous_commit', 'on', false) END
"""
_DEFAULTS = {
    "application_name": "motekey",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "tcp_user_timeout": "20000",
}

# Were a password to hold a bare @ or /, libpq would take part of it for a host, and quote that.
_WELL_FORMED = re.compile(r"postgresql://([^@/?]*@)?[^@]*")
_BAD_URL = (
    "bad database URL: write postgresql://USER:PASSWORD@HOST:PORT/NAME, with any @ / ? % or space "
    "in a part percent-encoded"
)


def _parameters(url: str) -> dict[str, Any]:
    url = "postgresql://" + url.partition("://")[2]
    try:
        parameters = conninfo_to_dict(url) if _WELL_FORMED.fullmatch(url) else None
    except (psycopg.Error, UnicodeError):
        parameters = None
    if parameters is None or not re.fullmatch("[0-9,]*", str(parameters.get("port", ""))):
        raise UsageError(_BAD_URL)
    # A single host is taken as it is, so that commands may read from a standby.
    hosts = str(parameters.get("hostaddr") or parameters.get("host") or "")
    choice = {"target_session_attrs": "read-write"} if "," in hosts or not hosts else {}
    return _DEFAULTS | choice | parameters


class Postgresql:
    def __init__(self, url: str) -> None:
        self._parameters = _parameters(url)
        self._watchdog: stalls.Watchdog | None = None
        self._starting = threading.Lock()

    @property
    def label(self) -> str:
        host, port, name = (self._parameters.get(part, "") for part in ("host", "port", "dbname"))
        return f"postgresql://{host}{':' if port else ''}{port}/{name}"

    def engine(self) -> Engine:
        return create_engine("postgresql+psycopg://", creator=self.connect, hide_parameters=True)

    def close(self) -> None:
        if self._watchdog:
            self._watchdog.close()
        self._watchdog = None

    @contextmanager
    def guard(self, connection: Connection, access: Access) -> Iterator[None]:
        if access is Access.READ:
            yield
            return
        with self._starting:
            self._watchdog = self._watchdog or stalls.Watchdog(self.connect, _STORE_LOCK)
        may_be_long = access is Access.EXCLUSIVE
        with (
            self._watchdog.watching(connection),
            closing(stalls.Heartbeat(connection)) if may_be_long else nullcontext(),
        ):
            yield

    def begin(self, connection: Connection, access: Access) -> None:
        connection.exec_driver_sql(_BEGIN[access])

    def commit(self, connection: Connection) -> None:
        connection.commit()

    def order_readings(self, connection: Connection) -> None:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_READINGS_LOCK})")

    def reserve_reading_ids(self, connection: Connection, last: int) -> None:
        self._reserve_ids(connection, "readings_id_seq", last)

    def reserve_upload_ids(self, connection: Connection, last: int) -> None:
        self._reserve_ids(connection, "uploads_id_seq", last)

    def reserve_device_ids(self, connection: Connection, last: int) -> None:
        self._reserve_ids(connection, "devices_id_seq", last)

    def _reserve_ids(self, connection: Connection, sequence: str, last: int) -> None:
        raised = f"SELECT setval('{sequence}', greatest(nextval('{sequence}'), %s))"
        connection.exec_driver_sql(raised, (last,))

    def describe(self, error: BaseException | None) -> str:
        # Later lines quote rows.
        line = str(error).partition("\n")[0]
        for name in ("password", "sslpassword"):
            if password := self._parameters.get(name):
                line = line.replace(password, "***")
        return line

    def connect(self) -> psycopg.Connection:
        connection = psycopg.connect(**self._parameters)
        try:
            connection.execute(_SESSION_SETUP, [str(round(1000 * backend.LOCK_WAIT_S))])
            connection.commit()
        except psycopg.Error:
            connection.close()
            raise
        return connection
