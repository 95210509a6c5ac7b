"""Opens the store, brings its schema up to date, and hands out transactions."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, column, inspect, make_url, select, table
from sqlalchemy.exc import ArgumentError, DBAPIError

from motekey.errors import GatewayError
from motekey.store import schema
from motekey.store.backend import Access, Backend
from motekey.store.sqlite import Sqlite
from motekey.store.vault import MasterKey, Vault
from motekey_common.errors import UsageError

POSTGRESQL_URLS = ("postgresql://", "postgres://", "postgresql+psycopg://")


class StoreError(GatewayError):
    """The database failed. If that was during the commit, the transaction may have happened."""


def backend_for(url: str, folder: Path) -> Backend:
    """A relative SQLite path starts at `folder`."""
    if url.startswith(POSTGRESQL_URLS):
        from motekey.store.postgresql import Postgresql

        return Postgresql(url)
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed and parsed.drivername == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return Sqlite(folder.absolute() / str(parsed.database))
    raise UsageError("the database must be sqlite:///FILE or postgresql://USER@HOST/NAME")


class Store:
    """`master_key` is called only when a secret is needed, so most commands work without it."""

    def __init__(self, backend: Backend, master_key: Callable[[], MasterKey]) -> None:
        self.backend = backend
        self.label = backend.label
        self.master_key = master_key
        self.engine = backend.engine()
        self._driver_error = self.engine.dialect.loaded_dbapi.Error
        # A shared write leaves its connection here, to spare each batch a trip through the pool.
        self._spare: deque[Connection] = deque()
        try:
            if self._revision() != schema.REVISION:
                self._migrate()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._spare:
            self._spare.pop().close()
        self.engine.dispose()
        self.backend.close()

    @cached_property
    def vault(self) -> Vault:
        key = self.master_key()
        with self.read() as connection:
            site = connection.execute(select(schema.site)).one()
        return Vault.checked(key, site.id, site.key_check, f"the store {self.label}")

    def read(self) -> AbstractContextManager[Connection]:
        """One consistent view, which holds up no writer."""
        return self._transaction(Access.READ)

    def write(self) -> AbstractContextManager[Connection]:
        """Commits durably on leaving. No other writer changes what it has read."""
        return self._transaction(Access.EXCLUSIVE)

    def write_shared(self) -> AbstractContextManager[Connection]:
        """Like `write`, but may run beside others of its kind; it locks the rows it relies on."""
        return self._transaction(Access.SHARED)

    @contextmanager
    def _transaction(self, access: Access) -> Iterator[Connection]:
        try:
            connection = self._connection()
            try:
                with self.backend.guard(connection, access):
                    self._begin(connection, access)
                    yield connection
                    self._commit(connection)
            except BaseException as error:
                with connection:
                    if isinstance(error, (DBAPIError, self._driver_error)):
                        connection.invalidate()  # it may have hung up, or lead to a standby by now
                raise
            if access is Access.SHARED and not self._spare:
                self._spare.append(connection)
            else:
                connection.close()
        except (DBAPIError, self._driver_error) as error:
            cause = self.backend.describe(getattr(error, "orig", error))
            raise StoreError(f"the store {self.label} failed: {cause}") from None

    def _connection(self) -> Connection:
        try:
            return self._spare.pop()
        except IndexError:
            return self.engine.connect()

    def _begin(self, connection: Connection, access: Access) -> None:
        try:
            self.backend.begin(connection, access)
        except DBAPIError as error:
            if not error.connection_invalidated:
                raise
            # The server has restarted since this connection was last used.
            connection.rollback()
            self.backend.begin(connection, access)

    def _commit(self, connection: Connection) -> None:
        try:
            self.backend.commit(connection)
        except BaseException:
            connection.invalidate()  # its transaction may still be open
            raise

    def _revision(self) -> str | None:
        with self.read() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            return connection.scalar(table("alembic_version", column("version_num")).select())

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        config.set_main_option("script_location", "motekey.store:migrations")
        with self.write() as connection:
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise GatewayError(
                    f"the store {self.label} was made by a later motekey; upgrade this one"
                ) from error
