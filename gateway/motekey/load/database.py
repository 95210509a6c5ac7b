"""A throw-away schema on a PostgreSQL server of this machine, and that server's CPU time."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import psycopg

from motekey.errors import GatewayError
from motekey.load import cpu
from motekey.store.database import POSTGRESQL_URLS
from motekey.store.postgresql import Postgresql
from motekey_common.errors import UsageError

_PREFIX = "motekey_bench_"
_SITES = f"""
    SELECT 1 FROM pg_tables
    WHERE tablename = 'gateway_keys' AND NOT starts_with(schemaname, '{_PREFIX}')
"""


class Database:
    """Call `settle` before and after a run, so that it pays for its own deferred work alone."""

    def __init__(self, stack: ExitStack, url: str) -> None:
        if not url.startswith(POSTGRESQL_URLS):
            raise UsageError("--database must be postgresql://USER@HOST/NAME; SQLite always runs")
        self._backend = Postgresql(url)
        with self._explained():
            self._connection = stack.enter_context(self._backend.connect())
            self._connection.autocommit = True
            # A site's gateways would share the benchmark's advisory locks, and wait for it.
            if self._connection.execute(_SITES).fetchone():
                raise GatewayError(
                    f"{self._backend.label} holds a site; make an empty database for the benchmark"
                )
            self._server = self._find_server()
            self._schema = _PREFIX + secrets.token_hex(6)
            stack.callback(self._drop)
            self._connection.execute(f"CREATE SCHEMA {self._schema}")
        options = f"{self._connection.info.options} -csearch_path={self._schema}".strip()
        self.url = f"{url}{'&' if '?' in url else '?'}options={quote(options, safe='')}"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            cause = self._backend.describe(error)
            raise GatewayError(f"cannot use {self._backend.label}: {cause}") from None

    def _drop(self) -> None:
        with self._explained():
            self._connection.execute(f"DROP SCHEMA IF EXISTS {self._schema} CASCADE")

    def _find_server(self) -> int:
        """A backend's title names its user and database, unlike a stranger's with the same pid."""
        [(pid, user, name)] = self._connection.execute(
            "SELECT pg_backend_pid(), session_user, current_database()"
        )
        with suppress(OSError):
            title = Path(f"/proc/{pid}/cmdline").read_text(errors="replace")
            if title.startswith("postgres: ") and f" {user} {name} " in title:
                return cpu.parent_of(pid)
        raise GatewayError(
            f"the processes of {self._backend.label} cannot be seen, so their CPU time cannot be "
            "counted; run the server on this machine, outside a container"
        )

    def cpu_s(self) -> float:
        """Of all the server's processes, including those that have ended."""
        return cpu.of_family(self._server)

    def settle(self) -> None:
        """Does now what the server would do later. Only some roles may ask for a checkpoint."""
        tables = "SELECT tablename FROM pg_tables WHERE schemaname = %s"
        with self._explained():
            names = [name for (name,) in self._connection.execute(tables, [self._schema])]
            self._connection.execute(f"VACUUM {', '.join(f'{self._schema}.{n}' for n in names)}")
            with suppress(psycopg.errors.InsufficientPrivilege):
                self._connection.execute("CHECKPOINT")
