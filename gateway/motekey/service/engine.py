"""The gateway without a socket or a clock: a batch of datagrams in, their responses out."""

import itertools
import math
import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from motekey import _native, times
from motekey.fleet import renewal
from motekey.fleet.keys import Keyring
from motekey.fleet.suites import SERVED_SUITES
from motekey.service import blocks, coap, connection_ids, protected, resources
from motekey.service.admission import Echoes, Limits, amplification_limit
from motekey.service.batch import Batch
from motekey.service.coap import Address, Exchange, Reply
from motekey.service.handshakes import Established, Responder, edhoc_error
from motekey.service.housekeeping import Housekeeper
from motekey.service.keylog import KeyLog
from motekey.service.log import EventLog
from motekey.service.quota import Allowances, Quota
from motekey.service.reassembly import Reassembly
from motekey.store.database import Store, StoreError
from motekey.store.ledger import Ledger

_CBOR_TRUE = b"\xf5"  # in place of C_R before message 1
_CBOR_TEXT = 3  # the major type
_CONFIRMABLE_VERSION_1 = 0x4
_EMPTY = Reply(0)
_MALFORMED = edhoc_error("malformed message")
_LOOPBACK = ("127.0.0.1", "::1")
_REMOTE_TRIAL_PERIOD_S = 30.0


@dataclass(slots=True)
class _Work:
    """The requests of a batch that need the store."""

    message_1s: list[Exchange] = field(default_factory=list)
    in_session: list[Exchange] = field(default_factory=list)  # message 3, OSCORE, or both
    health_checks: list[Exchange] = field(default_factory=list)
    discoveries: list[Exchange] = field(default_factory=list)
    in_blocks: list[Exchange] = field(default_factory=list)  # whose replies may be cut up


def _coap_fault(request: _native.Request) -> str:
    if request.refusal == coap.TOO_LARGE:
        return f"the datagram is over {_native.DATAGRAM_MAX} bytes"
    return f"CoAP option {request.refused_option} is unsupported, repeated or malformed"


def _travels_in_blocks(request: _native.Request) -> bool:
    """Discovery is served afresh for each block, and no other plain resource takes a body."""
    if (request.block1 is None and request.block2 is None) or request.refusal:
        return False
    return request.kid is not None or (request.path, request.code) == (resources.EDHOC, coap.POST)


def _may_be_cut(request: _native.Request, message_2: Reply) -> bool:
    """Not if the client has chosen a size, or is a node, which takes no message 2 in blocks."""
    if message_2.code != coap.CHANGED or _travels_in_blocks(request):
        return False
    return _native.parse_message_1(request.payload[1:])[3] is None


def _is_message_1(payload: bytes) -> bool:
    try:
        _native.parse_message_1(payload)
    except _native.Refused as refusal:
        return bool(refusal.args[0] == _native.UNSUPPORTED)
    return True


def _is_bare_error(payload: bytes) -> bool:
    """Error 1 starts as a request with C_R 1 does, but there no text can follow."""
    return len(payload) > 1 and payload[0] == 1 and payload[1] >> 5 == _CBOR_TEXT


class Engine:
    """For one thread. Engines on one store share everything but unfinished handshakes."""

    def __init__(
        self,
        store: Store,
        allow_weak: bool = False,
        keylog: KeyLog | None = None,
        limits: Limits | None = None,
        quota: Quota | None = None,
    ) -> None:
        limits = limits or Limits()
        self._housekeeper = Housekeeper(store)
        self.log = EventLog(self._housekeeper.witness)
        self.tally: Counter[str] = Counter()
        self.store_ok = True
        self._store = store
        self._keylog = keylog
        self._keyring = Keyring(store.vault, allow_weak)
        self._read_keys()
        self._echoes = Echoes(limits.echo_lifetime_s)
        self._responder = Responder(store, self._keyring, limits, self._echoes, self.log)
        self._block_bytes = limits.block_bytes
        self._reassembly = Reassembly(limits, self._echoes, self.log)
        self._allowances = Allowances(quota)
        self._message_ids = itertools.count(secrets.randbits(16))
        self._trial_asked_at = -math.inf

    @property
    def unfinished_handshakes(self) -> int:
        return len(self._responder.waiting.by_id)

    def handle(self, datagrams: Sequence[tuple[bytes, Address]], now: float) -> list[bytes | None]:
        """One response or None for each datagram. What they acknowledge is already on disk.

        `now` is in seconds since 1970. An empty batch just lets time pass.
        """
        self.log.advance(now)
        self.tally["datagrams"] += len(datagrams)
        self._responder.expire(now)
        self._reassembly.expire(now)
        requests = _native.decode([datagram for datagram, _ in datagrams])
        exchanges = [
            None if request is None else Exchange(request, source)
            for request, (_, source) in zip(requests, datagrams, strict=True)
        ]
        work = _Work()
        for exchange in exchanges:
            if exchange is None:
                continue
            if _travels_in_blocks(exchange.request):
                if not self._reassembly.take(exchange, now):
                    continue
                work.in_blocks.append(exchange)
            self._route(exchange, work)
        try:
            if work.message_1s or work.discoveries:
                self._read_keys()
            if work.message_1s:
                self._responder.answer_message_1s(work.message_1s, now)
            if work.in_session and (established := self._transact(work.in_session, now)):
                self._announce(established)
        except StoreError as error:
            # Silence brings a retransmission. A protected error would spend the response's nonce.
            self.store_failed(error, now, of_batch=True)
            for exchange in work.in_session:
                exchange.reply = None
        try:
            probe = self._earn_a_trial(work.health_checks, now) or not self.store_ok
            self.store_ok |= self._housekeeper.attend(now, probe)
        except StoreError as error:
            self.store_failed(error, now)
        for exchange in work.health_checks:
            exchange.reply = Reply(coap.CONTENT if self.store_ok else coap.UNAVAILABLE)
        for exchange in work.discoveries:
            exchange.reply = resources.discovery(exchange.request, *self._keyring.advertised())
        if work.in_blocks or work.message_1s:
            self._cut_into_blocks(work, now)
        return self._encode(datagrams, exchanges, now)

    def store_failed(self, error: StoreError, now: float, of_batch: bool = False) -> None:
        self.store_ok = False
        self._housekeeper.note_failure(now, of_batch)
        self.log.warn("store-failed", reason=str(error))

    def _earn_a_trial(self, health_checks: Sequence[Exchange], now: float) -> bool:
        """Anyone may ask, and each trial write wears the disk, so other machines get few."""
        if health_checks and abs(now - self._trial_asked_at) >= _REMOTE_TRIAL_PERIOD_S:
            self._trial_asked_at = now
            return True
        return any(exchange.origin.host in _LOOPBACK for exchange in health_checks)

    def _cut_into_blocks(self, work: _Work, now: float) -> None:
        for exchange in work.in_blocks:
            if exchange.reply is not None:
                exchange.reply = self._reassembly.answer(exchange, exchange.reply, now)
        for exchange in work.message_1s:
            request, reply = exchange.request, exchange.reply
            if reply and len(reply.payload) > self._block_bytes and _may_be_cut(request, reply):
                first = blocks.Block(0, False, self._block_bytes)
                exchange.request = blocks.changed(request, block2=first.value)
                exchange.reply = self._reassembly.answer(exchange, reply, now)

    def _read_keys(self) -> None:
        with self._store.read() as connection:
            self._keyring.refresh(connection)

    def _route(self, exchange: Exchange, work: _Work) -> None:
        request = exchange.request
        if request.refusal:
            if request.confirmable or request.refusal != coap.BAD_OPTION:  # RFC 7252, 5.4.1
                exchange.reply = coap.refusal(request.refusal)
            if request.edhoc or request.path == resources.EDHOC:
                self._responder.refuse(exchange, _coap_fault(request), exchange.reply)
        elif request.kid is not None:
            self._route_protected(exchange, request.kid, work)
        elif request.edhoc:
            reason = "the EDHOC option came without the OSCORE option"
            self._responder.refuse(exchange, reason, Reply(coap.BAD_REQUEST))
        elif request.path == resources.EDHOC:
            self._route_edhoc(exchange, work)
        elif request.path == resources.CORE:
            work.discoveries.append(exchange)
        elif request.path == resources.HEALTH and request.code == coap.GET:
            work.health_checks.append(exchange)
        elif request.path in (resources.READINGS, resources.DATA) or (
            request.path[:1] == resources.UPLOADS
        ):
            exchange.reply = Reply(coap.UNAUTHORIZED)
        else:
            exchange.reply = Reply(coap.NOT_FOUND)

    def _route_protected(self, exchange: Exchange, kid: bytes, work: _Work) -> None:
        exchange.session_id = connection_ids.to_number(kid)
        if not exchange.request.edhoc:
            exchange.ciphertext = exchange.request.payload
        elif parts := _native.split_message_3(exchange.request.payload):
            exchange.message_3, exchange.ciphertext = parts
        else:
            reason = "a combined request does not start with message 3"
            self._responder.refuse(exchange, reason, Reply(coap.BAD_REQUEST))
            return
        work.in_session.append(exchange)

    def _route_edhoc(self, exchange: Exchange, work: _Work) -> None:
        request, refuse = exchange.request, self._responder.refuse
        if request.code != coap.POST:
            refuse(exchange, "the request is not a POST", Reply(coap.METHOD_NOT_ALLOWED))
        elif request.content_format not in (None, coap.CID_EDHOC_FORMAT):
            reason = f"Content-Format is {request.content_format}, not {coap.CID_EDHOC_FORMAT}"
            refuse(exchange, reason, Reply(coap.UNSUPPORTED_FORMAT))
        elif request.accept not in (None, coap.EDHOC_FORMAT):
            reason = f"Accept is {request.accept}, not {coap.EDHOC_FORMAT}"
            refuse(exchange, reason, Reply(coap.NOT_ACCEPTABLE))
        elif request.payload.startswith(_CBOR_TRUE):
            work.message_1s.append(exchange)
        elif _is_message_1(request.payload):
            reason = "message 1 lacks its prefix, 0xf5"
            refuse(exchange, reason, edhoc_error(reason))
        elif _is_bare_error(request.payload):
            reason = "the device gave up, and its EDHOC error lacks its prefix, C_R"
            refuse(exchange, reason, Reply(coap.BAD_REQUEST))
        elif parts := _native.split_connection_id(request.payload):
            exchange.session_id = connection_ids.to_number(parts[0])
            if not self._responder.take_error(exchange, parts[1]):
                exchange.message_3 = parts[1]
                work.in_session.append(exchange)
        else:
            refuse(exchange, "the payload starts with neither 0xf5 nor a connection id", _MALFORMED)

    def _transact(self, exchanges: Sequence[Exchange], now: float) -> list[Established]:
        with self._store.write_shared() as connection:
            session_ids = {exchange.session_id for exchange in exchanges}
            ledger = Ledger(self._store, connection, session_ids, times.to_stored(now))
            for session in ledger.damaged:
                self.log.warn("damaged-session", device=ledger.device_name(session))
            self._keyring.refresh(connection)
            self._allowances.begin(ledger.now)
            policy = renewal.read(connection)
            batch = Batch(ledger, self._keyring, policy, self.log, allowances=self._allowances)
            established = []
            if message_3s := [e for e in exchanges if e.message_3 is not None]:
                established = self._responder.finish(message_3s, ledger)
                exchanges = [e for e in exchanges if e.reply is None]
            protected.serve(exchanges, batch)
            ledger.save()
        self._allowances.commit()
        if ledger.readings or ledger.transfers.finished:
            self.store_ok = True
            self._housekeeper.note_readings_stored()
        for name, count in (
            *batch.tally.items(),
            ("batches", 1),
            ("readings", len(ledger.readings)),
            ("commands_sent", len(ledger.mailbox.sent)),
            ("uploads", ledger.transfers.finished),
        ):
            self.tally[name] += count
        return established

    def _announce(self, established: Sequence[Established]) -> None:
        for session, device, exchange in established:
            self.log.info(
                "established",
                device=device.name,
                suite=SERVED_SUITES[device.suite].name,
                method=device.method,
                session=connection_ids.to_bytes(session.id),
                source=exchange.origin,
            )
            if self._keylog is not None:
                try:
                    self._keylog.add(session.secrets)
                except OSError as error:
                    self.log.warn("keylog-failed", reason=error.strerror)

    def _encode(
        self,
        datagrams: Sequence[tuple[bytes, Address]],
        exchanges: Sequence[Exchange | None],
        now: float,
    ) -> list[bytes | None]:
        outgoing = {}
        for index, ((datagram, _), exchange) in enumerate(zip(datagrams, exchanges, strict=True)):
            if exchange is None:
                # A ping, or a confirmable message that is no request (RFC 7252, 4.2).
                if len(datagram) >= 4 and datagram[0] >> 4 == _CONFIRMABLE_VERSION_1:
                    outgoing[index] = coap.RST, int.from_bytes(datagram[2:4]), b"", _EMPTY
            elif exchange.reply is not None:
                outgoing[index] = self._framed(exchange.request, exchange.reply)
        responses: list[bytes | None] = [None] * len(datagrams)
        for index, response in zip(outgoing, _native.encode(list(outgoing.values())), strict=True):
            exchange = exchanges[index]
            if exchange and len(response) > amplification_limit(len(datagrams[index][0])):
                response = self._if_verified(response, exchange, now)
            responses[index] = response
        return responses

    def _framed(self, request: _native.Request, reply: Reply) -> tuple[int, int, bytes, Reply]:
        if request.confirmable:
            return coap.ACK, request.message_id, request.token, reply
        return coap.NON, next(self._message_ids) & 0xFFFF, request.token, reply

    def _if_verified(self, response: bytes, exchange: Exchange, now: float) -> bytes:
        if self._echoes.verifies(exchange.request.echo, exchange.source, now):
            return response
        challenge = self._echoes.challenge(exchange.source, now)
        return _native.encode([self._framed(exchange.request, challenge)])[0]
