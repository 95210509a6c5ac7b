"""The condition of every device, taken as often as the fleet's size allows."""

import threading
import time
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import select

from motekey import times
from motekey.fleet.devices import LAST_SEEN
from motekey.fleet.overview import silence_s
from motekey.store import drops
from motekey.store.database import Store
from motekey.store.schema import device_firmware, devices, updates

_SHARE_OF_TIME = 0.05
_SHORTEST_REST_S, _LONGEST_REST_S = 0.5, 30.0


class Condition(NamedTuple):
    name: str
    board: str | None
    firmware: str | None
    handshakes: int
    readings_dropped: int
    update_version: str | None
    update_state: str | None
    update_reason: str | None
    cloned: bool
    revoked: bool
    online: bool


_FLEET = select(
    devices.c.id,
    devices.c.enrolled_at,
    devices.c.interval_s,
    LAST_SEEN,
    devices.c.revoked_at.is_not(None),
    devices.c.name,
    devices.c.board,
    device_firmware.c.version,
    devices.c.handshakes,
    drops.OF_DEVICE,
    updates.c.version,
    updates.c.state,
    updates.c.reason,
    devices.c.cloned_at.is_not(None),
).select_from(devices.outerjoin(device_firmware).outerjoin(updates))


def rest_s(began: float) -> float:
    """How long to leave the store alone after a query that began then, by the monotonic clock."""
    return min(max((time.monotonic() - began) / _SHARE_OF_TIME, _SHORTEST_REST_S), _LONGEST_REST_S)


class Survey:
    """Threads may share one."""

    def __init__(self, store: Store, default_interval_s: int) -> None:
        self._store, self._default_interval_s = store, default_interval_s
        self._lock = threading.Lock()
        self._fleet: dict[str, Condition] = {}
        self._fresh_until = 0.0

    def latest(self, fresh: bool = False) -> Mapping[str, Condition]:
        """By a key that outlasts a renaming. It is the same object until something changes."""
        with self._lock:
            if (began := time.monotonic()) >= self._fresh_until or fresh:
                if (fleet := self._take()) != self._fleet:
                    self._fleet = fleet
                self._fresh_until = time.monotonic() + rest_s(began)
            return self._fleet

    def _take(self) -> dict[str, Condition]:
        fleet, now = {}, times.to_stored(time.time())
        with self._store.read() as connection:
            for number, enrolled_at, interval_s, seen, revoked, *rest in connection.execute(_FLEET):
                allowed = 1000 * silence_s(interval_s or self._default_interval_s)
                online = not revoked and seen is not None and now - seen <= allowed
                # SQLite gives a removed device's number to the next.
                fleet[f"{number}-{enrolled_at:x}"] = Condition._make((*rest, revoked, online))
        return fleet
