"""Bounds what unauthenticated senders can cost: quotas for unfinished handshakes, and Echo."""

import hmac
import secrets
from collections import Counter, OrderedDict
from dataclasses import dataclass

from motekey import _native
from motekey.fleet.keys import ServingKey
from motekey.service import coap
from motekey.service.coap import ECHO, UNAUTHORIZED, Address, Exchange, Reply
from motekey.service.log import EventLog

_ECHO_TIME_BYTES, _ECHO_MAC_BYTES = 4, 8
_LOWER_HEADERS = 62  # Ethernet, IPv6 and UDP
_BUSY = Reply(coap.UNAVAILABLE, (coap.number_option(coap.MAX_AGE, 60),))


@dataclass(frozen=True)
class Limits:
    """Places for unfinished handshakes. An address that answers Echo draws on a second pool."""

    per_source: int = 256
    per_verified_source: int = 64
    per_pool: int = 16384
    handshake_lifetime_s: float = 300
    echo_lifetime_s: float = 120
    # The same two pools for messages that travel in blocks.
    transfers_per_source: int = 32
    transfers_per_pool: int = 1024
    # A longer message 2 goes in blocks unasked, unless its message 1 had a node's key hint.
    block_bytes: int = 1024


def amplification_limit(request_bytes: int) -> int:
    """The longest response to an unverified address (RFC 9175, section 2.4)."""
    return 3 * (request_bytes + _LOWER_HEADERS) - _LOWER_HEADERS


class Echoes:
    """Echo values that need no state: a time, and a MAC over it and the address."""

    def __init__(self, lifetime_s: float) -> None:
        self._key = secrets.token_bytes(32)
        self._lifetime_s = lifetime_s

    def challenge(self, source: Address, now: float) -> Reply:
        stamp = (int(now) % 2**32).to_bytes(_ECHO_TIME_BYTES)
        return Reply(UNAUTHORIZED, ((ECHO, stamp + self._mac(stamp, source)),))

    def verifies(self, echo: bytes | None, source: Address, now: float) -> bool:
        if echo is None:
            return False
        stamp, mac = echo[:_ECHO_TIME_BYTES], echo[_ECHO_TIME_BYTES:]
        age = (int(now) - int.from_bytes(stamp)) % 2**32
        return age <= self._lifetime_s and hmac.compare_digest(mac, self._mac(stamp, source))

    def _mac(self, stamp: bytes, source: Address) -> bytes:
        message = stamp + source[1].to_bytes(2) + source[0].encode()
        return hmac.digest(self._key, message, "sha256")[:_ECHO_MAC_BYTES]


class Places:
    """Counts what each address holds of two pools: one open to all, and one behind Echo."""

    def __init__(self, per_source: int, per_verified_source: int, per_pool: int) -> None:
        self._quotas = {False: per_source, True: per_verified_source}
        self._per_pool = per_pool
        self._by_source: Counter[tuple[str, bool]] = Counter()
        self._by_pool: Counter[bool] = Counter()

    def has_room(self, host: str, verified: bool) -> bool:
        return (
            self._by_source[host, verified] < self._quotas[verified]
            and self._by_pool[verified] < self._per_pool
        )

    def take(self, host: str, verified: bool) -> None:
        self._by_source[host, verified] += 1
        self._by_pool[verified] += 1

    def give_back(self, host: str, verified: bool) -> None:
        self._by_source[host, verified] -= 1
        if not self._by_source[host, verified]:
            del self._by_source[host, verified]
        self._by_pool[verified] -= 1

    def turn_away(
        self, exchange: Exchange, echoes: Echoes, log: EventLog, now: float
    ) -> Reply | None:
        """For a sender without room in the open pool. None if it may draw on the other."""
        if not echoes.verifies(exchange.request.echo, exchange.source, now):
            log.warn("over-quota", action="echo", address=exchange.origin.host)
            return echoes.challenge(exchange.source, now)
        if not self.has_room(exchange.source[0], verified=True):
            log.warn("over-quota", action="busy", address=exchange.origin.host)
            return _BUSY
        return None


@dataclass(slots=True)
class Pending:
    id: int
    c_i: bytes
    key: ServingKey
    # None once it has failed. It keeps its place, so that failing quickly buys no more work.
    handshake: _native.Handshake | None
    message_1_digest: bytes
    message_2: bytes
    host: str
    verified: bool
    started: float


class WaitingRoom:
    """Handshakes between message 2 and message 3. None is ever pushed out by another."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.by_id: OrderedDict[int, Pending] = OrderedDict()
        self.by_message_1: dict[bytes, Pending] = {}
        self.places = Places(limits.per_source, limits.per_verified_source, limits.per_pool)

    def has_room(self, host: str, verified: bool) -> bool:
        return self.places.has_room(host, verified)

    def add(self, pending: Pending) -> None:
        self.by_id[pending.id] = self.by_message_1[pending.message_1_digest] = pending
        self.places.take(pending.host, pending.verified)

    def remove(self, pending: Pending) -> None:
        del self.by_id[pending.id], self.by_message_1[pending.message_1_digest]
        self.places.give_back(pending.host, pending.verified)

    def expire(self, now: float) -> list[Pending]:
        expired = []
        while self.by_id:
            oldest = next(iter(self.by_id.values()))
            # The clock may also have been set back.
            if abs(now - oldest.started) <= self._limits.handshake_lifetime_s:
                break
            self.remove(oldest)
            expired.append(oldest)
        return expired
