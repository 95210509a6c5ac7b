"""Bounds what one enrolled device can cost: readings and bytes an hour, and a share of a batch.

A device may use a whole hour's quota at once, and earns it back evenly. The account is the
device's, so a new session changes nothing. It is kept in memory, so it costs the store no write.
"""

from dataclasses import dataclass
from typing import NamedTuple

from motekey.settings import QUOTA_BYTES, QUOTA_READINGS

_PERIOD_S = 3600
_PERIOD_MS = 1000 * _PERIOD_S
_FORGETTING_PERIOD_MS = 60_000
# Others wait while a batch is stored. A device with one request open at a time never meets this.
_READINGS_PER_BATCH = 2048


@dataclass(frozen=True)
class Quota:
    """For one device and one hour. A request counts as at least one reading."""

    readings: int = QUOTA_READINGS
    payload_bytes: int = QUOTA_BYTES


class Excess(NamedTuple):
    limit: str
    wait_s: int


class _Account:
    """What each device has used of one resource, and not yet earned back."""

    def __init__(self, per_period: int, unit: str) -> None:
        self.in_batch: dict[int, int] = {}
        self._per_period = per_period
        self._limit = f"{per_period} {unit} an hour"
        # When each device will owe nothing, in milliseconds times `per_period`, which is exact.
        self._clear_at: dict[int, int] = {}

    def excess(self, device_id: int, now_ms: int) -> Excess | None:
        earlier = self._clear_at.get(device_id, 0) - now_ms * self._per_period
        over = (self.in_batch.get(device_id, 0) - self._per_period) * _PERIOD_MS
        if earlier > 0:
            over += earlier
        if over < 0:
            return None
        return Excess(self._limit, min(_PERIOD_S, over // (1000 * self._per_period) + 1))

    def commit(self, now_ms: int) -> None:
        now, clear_at = now_ms * self._per_period, self._clear_at
        for device_id, used in self.in_batch.items():
            clear_at[device_id] = max(now, clear_at.get(device_id, 0)) + used * _PERIOD_MS

    def forget_cleared(self, now_ms: int) -> None:
        now = now_ms * self._per_period
        self._clear_at = {device: at for device, at in self._clear_at.items() if at > now}


class Allowances:
    """What a batch uses counts at once, but is kept only if the batch commits."""

    def __init__(self, quota: Quota | None = None) -> None:
        quota = quota or Quota()
        self._readings = _Account(quota.readings, "readings")
        self._bytes = _Account(quota.payload_bytes, "bytes")
        self._reported_at: dict[int, int] = {}
        self._wall_ms = self._now_ms = self._forgot_at = 0

    def begin(self, wall_ms: int) -> None:
        # Only forward steps count, so that a clock that is set back shuts nobody out.
        self._now_ms += max(0, wall_ms - self._wall_ms)
        self._wall_ms = wall_ms
        self._readings.in_batch.clear()
        self._bytes.in_batch.clear()
        if self._now_ms - self._forgot_at >= _FORGETTING_PERIOD_MS:
            self._forget()

    def excess(self, device_id: int) -> Excess | None:
        """None while anything is left. The last request may overdraw, so none need be parsed."""
        readings = self._readings.excess(device_id, self._now_ms)
        octets = self._bytes.excess(device_id, self._now_ms)
        if readings and octets:
            return max(readings, octets, key=lambda excess: excess.wait_s)
        if readings or octets:
            return readings or octets
        if self._readings.in_batch.get(device_id, 0) >= _READINGS_PER_BATCH:
            return Excess(f"{_READINGS_PER_BATCH} readings at once", 1)
        return None

    def charge(self, device_id: int, readings: int, payload_bytes: int = 0) -> None:
        counts, sizes = self._readings.in_batch, self._bytes.in_batch
        counts[device_id] = counts.get(device_id, 0) + readings
        sizes[device_id] = sizes.get(device_id, 0) + payload_bytes

    def commit(self) -> None:
        self._readings.commit(self._now_ms)
        self._bytes.commit(self._now_ms)

    def is_news(self, device_id: int) -> bool:
        """Whether the device's excess is to be logged: once an hour at most."""
        if device_id in self._reported_at:
            return False
        self._reported_at[device_id] = self._now_ms
        return True

    def _forget(self) -> None:
        self._forgot_at = now_ms = self._now_ms
        self._readings.forget_cleared(now_ms)
        self._bytes.forget_cleared(now_ms)
        self._reported_at = {
            d: at for d, at in self._reported_at.items() if now_ms - at < _PERIOD_MS
        }
