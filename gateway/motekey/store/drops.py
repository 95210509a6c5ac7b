"""How many readings each boot of a node has lost. A node reports totals, so the highest holds."""

from sqlalchemy import BigInteger, Connection, cast, func, select

from motekey.store.schema import devices, dropped_readings
from motekey.store.upserts import keep_highest

OF_DEVICE = (
    select(cast(func.coalesce(func.sum(dropped_readings.c.total), 0), BigInteger))
    .where(dropped_readings.c.device_id == devices.c.id)
    .scalar_subquery()
)


def of_site(connection: Connection) -> int:
    return int(connection.scalar(select(func.sum(dropped_readings.c.total))) or 0)


class Drops:
    """The totals that one batch brings."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._totals: dict[tuple[int, bytes], int] = {}

    def note(self, device_id: int, epoch: bytes, total: int) -> None:
        boot = device_id, epoch
        self._totals[boot] = max(total, self._totals.get(boot, 0))

    def save(self) -> None:
        if self._totals:
            rows = [
                {"device_id": device_id, "epoch": epoch, "total": total}
                for (device_id, epoch), total in sorted(self._totals.items())
            ]
            keep_highest(self._connection, dropped_readings.c.total, rows)
