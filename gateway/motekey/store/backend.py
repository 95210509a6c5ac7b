"""What the store needs of a database."""

from contextlib import AbstractContextManager
from enum import Enum, auto
from typing import Protocol

from sqlalchemy import Connection, Engine

LOCK_WAIT_S = 10.0


class Access(Enum):
    READ = auto()
    SHARED = auto()
    EXCLUSIVE = auto()


class Backend(Protocol):
    @property
    def label(self) -> str:
        """Names the database to the operator. It holds no password."""

    def engine(self) -> Engine: ...

    def close(self) -> None:
        """Frees what it holds beside the engine's connections."""

    def guard(self, connection: Connection, access: Access) -> AbstractContextManager[None]:
        """Surrounds a transaction, from before it begins until it has committed."""

    def begin(self, connection: Connection, access: Access) -> None: ...

    def commit(self, connection: Connection) -> None:
        """Raises the driver's error unless the transaction can be found in the store afterwards."""

    def order_readings(self, connection: Connection) -> None:
        """Makes readings and uploads inserted from now on commit in the order of their ids."""

    def reserve_reading_ids(self, connection: Connection, last: int) -> None:
        """Makes every id that the database gives from now on greater than `last`."""

    def reserve_upload_ids(self, connection: Connection, last: int) -> None:
        """The same for uploads."""

    def reserve_device_ids(self, connection: Connection, last: int) -> None:
        """The same for devices, while a row has the id `last`."""

    def describe(self, error: BaseException | None) -> str:
        """The driver's error as one line, fit for a log."""
