"""How the site and this gateway are doing, for people and for Prometheus."""

import threading
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from motekey.admin import models
from motekey.admin.paced import Paced
from motekey.fleet import attention, overview, readings, retention, sessions
from motekey.service.metrics import COUNTERS, GAUGES
from motekey.store import drops, trial
from motekey.store.database import Store, StoreError

_STALLED_S = 15
_TRIAL_PERIOD_S = 1.0


class Status(Collector):
    def __init__(self, store: Store, counts: Callable[[], dict[str, float]], interval_s: int):
        self.silent_after_s = overview.silence_s(interval_s)
        self._store, self._counts = store, counts
        self._site = Paced(self._count)
        self.attention = Paced(lambda: attention.gather(store, self.silent_before))
        self._trying = threading.Lock()
        self._tried_until, self._writable = 0.0, True

    @property
    def silent_before(self) -> float:
        return time.time() - self.silent_after_s

    def health(self) -> models.Health:
        counts = self._counts()
        try:
            readings.last_id(self._store)
        except StoreError:
            return models.Health(status="store-failing")
        if time.time() - counts["turned_at"] > _STALLED_S:
            return models.Health(status="stalled")
        commits = counts["store_ok"] and self._takes_a_write()
        return models.Health(status="ok" if commits else "store-failing")

    def _takes_a_write(self) -> bool:
        """An idle gateway has not tried one. Anyone may ask, so an outcome stands for a while."""
        with self._trying:
            if time.monotonic() >= self._tried_until:
                try:
                    trial.write(self._store)
                    self._writable = True
                except StoreError:
                    self._writable = False
                self._tried_until = time.monotonic() + _TRIAL_PERIOD_S
            return self._writable

    def forget(self) -> None:
        self._site.forget()
        self.attention.forget()

    def site(self) -> models.Site:
        return self._site().model_copy(update={"now": datetime.now(UTC)})

    def _count(self) -> models.Site:
        return models.Site(
            now=datetime.now(UTC),
            devices=overview.census(self._store, self.silent_before),
            silent_after_s=self.silent_after_s,
            sessions=sessions.count(self._store),
            keep_readings_s=retention.kept_s(self._store),
            unpublished={reader.name: reader.waiting for reader in retention.readers(self._store)},
        )

    def collect(self) -> Iterator[Metric]:
        """No series is per device, so their number does not grow with the fleet."""
        counts = self._counts()
        for name, meaning in COUNTERS.items():
            yield CounterMetricFamily(f"motekey_{name}", meaning, counts[name])
        for name, meaning in GAUGES.items():
            yield GaugeMetricFamily(f"motekey_{name}", meaning, counts[name])
        healthy = self.health().status == "ok"
        yield GaugeMetricFamily("motekey_healthy", "1 if /health says ok, else 0", healthy)
        try:
            site = self.site()
            with self._store.read() as connection:
                dropped = drops.of_site(connection)
        except StoreError:
            return
        meaning = "Readings that the site's devices have reported lost"
        yield GaugeMetricFamily("motekey_dropped_readings", meaning, dropped)
        yield GaugeMetricFamily("motekey_sessions", "Live sessions of the site", site.sessions)
        devices = GaugeMetricFamily("motekey_devices", "Devices of the site", labels=["state"])
        for state, count in site.devices.items():
            devices.add_metric([state], count)
        yield devices
        backlog = GaugeMetricFamily(
            "motekey_unpublished_readings", "Readings a broker has yet to take", labels=["broker"]
        )
        for broker, count in site.unpublished.items():
            backlog.add_metric([broker], count)
        yield backlog
