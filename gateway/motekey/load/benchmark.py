"""Measures servers in alternating rounds, so that a busy machine slows them all alike."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from motekey.errors import GatewayError
from motekey.fleet import readings, sessions
from motekey.fleet.suites import SIGNATURE, STATIC_DH
from motekey.load import openssl_speed
from motekey.load.client import Handshake, Session
from motekey.load.database import Database
from motekey.load.planting import plant
from motekey.load.servers import AIOCOAP_SESSIONS, Aiocoap, Gateway, Server
from motekey.wire.motekey_pb2 import Reading, Uplink, Value

BASELINE_SESSIONS = 1000
LOADS = ("handshakes", "handshakes_method_0", "requests", "readings", "requests_one_by_one")

_POST = bytes(16)
_REQUESTS_A_ROUND = 20 * AIOCOAP_SESSIONS
_PLANTED_AT_ONCE = 5000
_ROUNDS_A_SPEED_SAMPLE = 5


@dataclass(frozen=True)
class Result:
    server: str
    sessions: int
    peak_memory_bytes: int
    per_cpu_second: dict[str, float | None]
    database: str | None = None
    openssl_allows: dict[str, float] | None = None  # handshakes a CPU-second


def _uplink(session: Session) -> bytes:
    values = [Value(name="temperature", mantissa=2137, exponent=-2)]
    one = Uplink(epoch=bytes(8), first_sequence=session.requests, readings=[Reading(values=values)])
    return one.SerializeToString()


@dataclass
class _Subject:
    server: Server
    window: int
    live: list[Session] = field(default_factory=list)
    newcomers: dict[int, list[list[Handshake]]] = field(default_factory=dict)  # by method and round
    done: Counter[str] = field(default_factory=Counter)
    cpu_s: dict[str, float] = field(default_factory=dict)
    began_at_cpu_s: float = 0
    dice: random.Random = field(default_factory=lambda: random.Random(0))

    @contextmanager
    def _counting(self, load: str, count: int) -> Iterator[None]:
        before = self.server.cpu_s()
        yield
        self.cpu_s[load] = self.cpu_s.get(load, 0) + self.server.cpu_s() - before
        self.done[load] += count

    def connect(self, load: str, handshakes: list[Handshake]) -> list[Session]:
        with self._counting(load, len(handshakes)):
            return self.server.link(self.window).connect(handshakes, _POST)

    def _chosen(self, count: int) -> list[Session]:
        """At random, and each once before any comes again."""
        chosen: list[Session] = []
        while len(chosen) < count:
            chosen += self.dice.sample(self.live, min(len(self.live), count - len(chosen)))
        return chosen

    def post(self, load: str, count: int, window: int) -> None:
        with self._counting(load, count):
            self.server.link(window).post(self._chosen(count), b"data", [_POST] * count)

    def report(self) -> None:
        chosen = self._chosen(min(_REQUESTS_A_ROUND, len(self.live)))
        with self._counting("readings", len(chosen)):
            self.server.link(self.window).post(chosen, b"r", list(map(_uplink, chosen)))

    def round(self) -> None:
        if isinstance(self.server, Aiocoap):
            self.live = self.connect("handshakes", self.server.admit())
        elif isinstance(self.server, Gateway):
            self.connect("handshakes", self.newcomers[STATIC_DH].pop())
            self.connect("handshakes_method_0", self.newcomers[SIGNATURE].pop())
            self.report()
        self.post("requests", _REQUESTS_A_ROUND, self.window)
        self.post("requests_one_by_one", AIOCOAP_SESSIONS, 1)

    def begin(self) -> None:
        if isinstance(self.server, Gateway) and self.server.database:
            self.server.database.settle()
        self.began_at_cpu_s = self.server.cpu_s()

    def _deferred_s(self, gateway: Gateway) -> float:
        """For each request, what PostgreSQL spent between the loads, and on tidying up after."""
        if gateway.database is None:
            return 0
        gateway.database.settle()
        outside_s = gateway.cpu_s() - self.began_at_cpu_s - sum(self.cpu_s.values())
        return outside_s / self.done.total()

    def result(self, bounds: dict[str, float] | None) -> Result:
        server, held = self.server, (len(self.live), self.server.peak_memory_bytes())
        deferred_s = self._deferred_s(server) if isinstance(server, Gateway) else 0
        rates = {
            load: 1 / (self.cpu_s[load] / self.done[load] + deferred_s) if self.done[load] else None
            for load in LOADS
        }
        if not isinstance(server, Gateway):
            return Result("aiocoap", *held, rates)
        store = server.store
        if readings.count(store) != self.done.total() or sessions.count(store) < len(self.live):
            raise GatewayError("the gateway's store lacks something that it acknowledged")
        return Result("motekey", *held, rates, store.engine.dialect.name, bounds)


def has_aiocoap() -> bool:
    return all(find_spec(name) for name in ("aiocoap", "lakers"))


def run(
    session_count: int,
    rounds: int,
    window: int,
    parent: Path | None,
    progress: Callable[[str], None],
    database_url: str | None = None,
) -> list[Result]:
    """The gateway at the baseline, at `session_count` if that is more, and on PostgreSQL at
    `session_count` if asked; then aiocoap."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="motekey-load-", dir=parent)))
        sizes = sorted({min(BASELINE_SESSIONS, session_count), session_count})
        sites: list[tuple[int, Database | None]] = [(size, None) for size in sizes]
        if database_url is not None:
            sites.append((session_count, Database(stack, database_url)))
        subjects, speed = [], openssl_speed.Speed()
        burst = max(window, AIOCOAP_SESSIONS)
        for number, (size, database) in enumerate(sites):
            gateway = Gateway(stack, folder.absolute() / str(number), database)
            subjects.append(subject := _Subject(gateway, window))
            while missing := min(size - len(subject.live), _PLANTED_AT_ONCE):
                progress(f"{len(subject.live)} of {size} sessions")
                subject.live += plant(gateway.store, missing)
            # Now, because another process's write empties the gateway's page cache.
            for method in (STATIC_DH, SIGNATURE):
                groups = [gateway.admit(burst, method) for _ in range(rounds)]
                subject.newcomers[method] = groups
        if has_aiocoap():
            subjects.append(_Subject(Aiocoap(stack, folder), window))
        for subject in subjects:
            subject.begin()
        for number in range(rounds):
            progress(f"round {number + 1} of {rounds}")
            if number % _ROUNDS_A_SPEED_SAMPLE == 0 and openssl_speed.is_installed():
                speed.sample()
            for subject in subjects:
                subject.round()
        return [subject.result(speed.bounds()) for subject in subjects]
