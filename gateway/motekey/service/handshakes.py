"""The policy of the EDHOC responder: who gets message 2, and whose message 3 makes a session."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import cbor2

from motekey import _native
from motekey.fleet import applicants, authorities
from motekey.fleet.chains import ChainError
from motekey.fleet.keys import Keyring, ServingKey
from motekey.fleet.presentation import Form
from motekey.fleet.suites import SERVED_METHODS, SERVED_SUITES
from motekey.service import claims, coap, connection_ids
from motekey.service.admission import Echoes, Limits, Pending, WaitingRoom
from motekey.service.claims import Claim, UnusableClaimError
from motekey.service.coap import Exchange, Reply
from motekey.service.connection_ids import ConnectionIds
from motekey.service.log import EventLog, Field
from motekey.store.database import Store
from motekey.store.ledger import Claimant, Ledger, Session

_EDHOC = (coap.number_option(coap.CONTENT_FORMAT, coap.EDHOC_FORMAT),)
_UNSPECIFIED_ERROR, _WRONG_SUITE, _UNKNOWN_CREDENTIAL = 1, 2, 3
_NO_KEY = "there is no gateway key for it; `motekey gateway credential` makes one"


def _error(code: int, information: object) -> Reply:
    return Reply(coap.BAD_REQUEST, _EDHOC, cbor2.dumps(code) + cbor2.dumps(information))


def edhoc_error(text: str) -> Reply:
    return _error(_UNSPECIFIED_ERROR, text)


# One answer for every cause, so that nobody can ask which kids are enrolled. The log has the cause.
_REFUSED = edhoc_error("refused")
# Asks a device that sent only an x5t for its chain (RFC 9528, 6.4).
_SEND_THE_CHAIN = _error(_UNKNOWN_CREDENTIAL, True)
# Anyone can send these, so they must not end the handshake.
_UNAUTHENTIC_MESSAGE_3 = {
    _native.AUTH: "message 3 does not decrypt",
    _native.TOO_LARGE: "message 3 is too long",
}


class _BadMessage1Error(Exception):
    def __init__(self, reason: str, reply: Reply | None = None) -> None:
        self.reason = reason
        self.reply = reply or edhoc_error(reason)


class _UnprovedError(Exception):
    """Its argument is the reason, for the log."""


class _Attempt(NamedTuple):
    """A message 3 that decrypts."""

    exchange: Exchange
    claim: Claim
    pending: Pending
    handshake: _native.Handshake


class Established(NamedTuple):
    session: Session
    device: Claimant
    exchange: Exchange


def _describe(refusal: _native.Refused) -> str:
    if refusal.args[0] == _native.UNSUPPORTED:
        return f"unsupported critical EAD item {-refusal.args[1]}"
    reasons = {_native.POINT: "invalid ephemeral key", _native.AUTH: "wrong signature or MAC"}
    return reasons.get(refusal.args[0], "malformed message")


def _digest(message: bytes) -> bytes:
    return hashlib.sha256(message).digest()[:16]


class Responder:
    def __init__(
        self, store: Store, keyring: Keyring, limits: Limits, echoes: Echoes, log: EventLog
    ) -> None:
        self.waiting = WaitingRoom(limits)
        self._ids = ConnectionIds(store, limits.handshake_lifetime_s)
        self._keyring = keyring
        self._echoes = echoes
        self._log = log

    def expire(self, now: float) -> None:
        for pending in self.waiting.expire(now):
            self._ids.give_back(pending.id)

    def refuse(self, exchange: Exchange, reason: str, reply: Reply | None = _REFUSED) -> None:
        self._log.warn("bad-handshake", reason=reason, source=exchange.origin)
        exchange.reply = reply

    def answer_message_1s(self, exchanges: Sequence[Exchange], now: float) -> None:
        self._ids.prepare(len(exchanges), self.waiting.by_id, now)
        for exchange in exchanges:
            try:
                exchange.reply = self._answer_message_1(exchange, now)
            except _BadMessage1Error as error:
                self.refuse(exchange, error.reason, error.reply)

    def _answer_message_1(self, exchange: Exchange, now: float) -> Reply:
        message_1 = exchange.request.payload[1:]
        digest = _digest(message_1)
        if repeated := self.waiting.by_message_1.get(digest):
            if not repeated.message_2:
                raise _BadMessage1Error("invalid ephemeral key")
            return Reply(coap.CHANGED, _EDHOC, repeated.message_2)

        host, places = exchange.source[0], self.waiting.places
        verified = not self.waiting.has_room(host, verified=False)
        if verified and (turned_away := places.turn_away(exchange, self._echoes, self._log, now)):
            return turned_away

        key, identity, c_i = self._negotiate(message_1, exchange)
        number = self._ids.take(c_i)
        try:
            c_r = connection_ids.to_bytes(number)
            handshake, message_2 = _native.respond(identity, message_1, c_r)
        except _native.Refused as refusal:
            # Refusing a point can cost a scalar multiplication, so this takes a place too.
            self.waiting.add(Pending(number, c_i, key, None, digest, b"", host, verified, now))
            raise _BadMessage1Error(_describe(refusal)) from None
        self.waiting.add(
            Pending(number, c_i, key, handshake, digest, message_2, host, verified, now)
        )
        return Reply(coap.CHANGED, _EDHOC, message_2)

    def _negotiate(
        self, message_1: bytes, exchange: Exchange
    ) -> tuple[ServingKey, _native.Identity, bytes]:
        try:
            method, offered, c_i, hint = _native.parse_message_1(message_1)
        except _native.Refused as refusal:
            raise _BadMessage1Error(_describe(refusal)) from None
        supported = self._keyring.suites(method)
        if not supported:
            reason = f"unsupported method {method}"
            remedy = f": {_NO_KEY}" if method in SERVED_METHODS else ""
            raise _BadMessage1Error(reason + remedy, edhoc_error(reason))
        # To select any but the first supported suite is a downgrade (RFC 9528, 6.3).
        *preferred, selected = offered
        if selected not in supported or any(suite in supported for suite in preferred):
            reply = _error(_WRONG_SUITE, supported if len(supported) > 1 else supported[0])
            problem = self._fault_of_suite(selected, method, supported)
            raise _BadMessage1Error(f"suite {selected} {problem}", reply)
        if len(c_i) > _native.CONNECTION_ID_MAX:
            raise _BadMessage1Error("connection id too long")
        key = self._keyring.choose(selected, method, hint)
        if hint is not None and hint != key.kid:
            self._log.warn("unknown-gateway-key", kid=hint[:16], source=exchange.origin)
        return key, key.presented if hint is None and key.presented else key.identity, c_i

    def _fault_of_suite(self, selected: int, method: int, supported: list[int]) -> str:
        if selected in supported:
            return "is not acceptable: the device prefers another that is served"
        if selected in self._keyring.allowed_suites:
            return f"is not acceptable for method {method}: {_NO_KEY}"
        return "needs --allow-weak" if selected in SERVED_SUITES else "is not acceptable"

    def take_error(self, exchange: Exchange, message: bytes) -> bool:
        """Ends a handshake that the initiator gave up. False if `message` is no EDHOC error."""
        if not _native.is_error_message(message):
            return False
        pending = self.waiting.by_id.get(exchange.session_id)
        if pending is None or pending.host != exchange.source[0]:
            # An error is not answered with another EDHOC error.
            reason = "an EDHOC error for no handshake of this address"
            self.refuse(exchange, reason, Reply(coap.BAD_REQUEST))
        else:
            pending.handshake = None
            self.refuse(exchange, "the device gave up", Reply(coap.CHANGED))
        return True

    def finish(self, exchanges: Sequence[Exchange], ledger: Ledger) -> list[Established]:
        """Takes message 3s. A combined request that may go on is left without a reply."""
        claimed = [
            (exchange, claim)
            for exchange in exchanges
            if exchange.session_id not in ledger.sessions
            and (claim := self._claim(exchange)) is not None
        ]
        kids = {claim.kid for _, claim in claimed}
        claimants = ledger.claimants(kids)
        strangers = kids - claimants.keys()
        former_owners = {
            kid: (name, "revoked") for kid, name in ledger.removed_owners(strangers).items()
        }
        former_owners |= {
            kid: (name, "replaced key") for kid, name in ledger.former_owners(strangers).items()
        }
        certified = any(
            c.kid in strangers and c.form in (Form.X5T, Form.X5CHAIN) for _, c in claimed
        )
        trusted = authorities.trusted(ledger.connection) if certified else []
        established = []
        for exchange, claim in claimed:
            pending = self.waiting.by_id.get(exchange.session_id)
            if pending is None or pending.handshake is None:
                continue  # settled by an earlier datagram of this batch
            attempt = _Attempt(exchange, claim, pending, pending.handshake)
            pending.handshake = None  # a proof gets one try
            made = None
            if device := claimants.get(claim.kid):
                made = self._authenticate(attempt, device, ledger)
            elif claim.kid in former_owners:
                name, reason = former_owners[claim.kid]
                self._turn_away(exchange, device=name, reason=reason)
            elif trusted and claim.form == Form.X5CHAIN:
                if made := self._admit(attempt, trusted, ledger):
                    claimants[made.device.kid] = made.device
            else:
                self._turn_away(exchange, kid=claim.kid[:16], reason="not enrolled")
                if trusted and claim.form == Form.X5T:
                    exchange.reply = _SEND_THE_CHAIN
            if made:
                established.append(made)
        for exchange in exchanges:
            if exchange.reply is not None:
                continue
            session = ledger.sessions.get(exchange.session_id)
            if session is None or session.message_3_digest != _digest(exchange.message_3 or b""):
                self.refuse(exchange, "another message 3 has ended this handshake")
            elif exchange.ciphertext is None:
                exchange.reply = Reply(
                    coap.CHANGED, _EDHOC if session.message_4 else (), session.message_4
                )
        return established

    def _claim(self, exchange: Exchange) -> Claim | None:
        pending = self.waiting.by_id.get(exchange.session_id)
        if pending is None or pending.handshake is None:
            self.refuse(exchange, "no such handshake")
            return None
        try:
            return claims.read(*pending.handshake.claim(exchange.message_3 or b""))
        except UnusableClaimError as error:
            pending.handshake = None
            self.refuse(exchange, str(error))
            return None
        except _native.Refused as refusal:
            unauthentic = _UNAUTHENTIC_MESSAGE_3.get(refusal.args[0])
            if unauthentic is None:
                pending.handshake = None
            self.refuse(exchange, unauthentic or _describe(refusal))
            return None

    def _turn_away(self, exchange: Exchange, **fields: Field) -> None:
        self._log.warn("refused", **fields, source=exchange.origin)
        exchange.reply = _REFUSED

    def _prove(
        self, attempt: _Attempt, credential: bytes, public_key: bytes
    ) -> tuple[bytes, bytes]:
        """Gives the session's secrets, and message 4."""
        pending, message_3 = attempt.pending, attempt.exchange.message_3 or b""
        if pending.key.kid not in self._keyring.by_kid:
            raise _UnprovedError("the gateway key was retired")
        c_r = connection_ids.to_bytes(pending.id)
        try:
            return attempt.handshake.finish(message_3, credential, public_key, pending.c_i, c_r)
        except _native.Refused as refusal:
            raise _UnprovedError(_describe(refusal)) from None

    def _authenticate(
        self, attempt: _Attempt, device: Claimant, ledger: Ledger
    ) -> Established | None:
        try:
            if reason := _objection(device, attempt.claim, attempt.pending.key, ledger.now):
                raise _UnprovedError(reason)
            proved = self._prove(attempt, device.credential, device.public_key)
        except _UnprovedError as error:
            self._turn_away(attempt.exchange, device=device.name, reason=str(error))
            return None
        return self._establish(attempt, device, *proved, ledger)

    def _admit(
        self, attempt: _Attempt, trusted: list[authorities.Authority], ledger: Ledger
    ) -> Established | None:
        """A certificate is public, so nothing is stored before its sender has proved its key."""
        exchange, claim, key = attempt.exchange, attempt.claim, attempt.pending.key
        try:
            vouched = applicants.vouch(
                trusted, claim.values, SERVED_SUITES[key.suite], key.method, ledger.now
            )
            proved = self._prove(attempt, vouched.credential.encoded, vouched.credential.public_key)
            kid = applicants.admit(ledger.connection, vouched, str(exchange.origin), ledger.now)
        except ChainError as error:
            self._turn_away(exchange, kid=claim.kid, reason=error.reason, detail=error.detail)
        except _UnprovedError as error:
            self._turn_away(exchange, kid=claim.kid, reason=str(error))
        else:
            return self._establish(attempt, ledger.claimants([kid])[kid], *proved, ledger)
        return None

    def _establish(
        self, attempt: _Attempt, device: Claimant, secrets: bytes, message_4: bytes, ledger: Ledger
    ) -> Established:
        exchange, pending = attempt.exchange, attempt.pending
        # From here the same message 1 gets a new ephemeral key, so no replay repeats these keys.
        self.waiting.remove(pending)
        session = Session(
            id=pending.id,
            device_id=device.id,
            ordinal=ledger.count_handshake(device, pending.key.id),
            suite=device.suite,
            secrets=secrets,
            message_3_digest=_digest(exchange.message_3 or b""),
            message_4=message_4 if device.message_4 else b"",
            method=device.method,
            gateway_key_id=pending.key.id,
            established_at=ledger.now,
        )
        ledger.establish(session)
        return Established(session, device, exchange)


def _objection(device: Claimant, claim: Claim, key: ServingKey, now: int) -> str | None:
    if not claim.names(device.credential):
        return "the credential differs from the enrolled one"
    if device.revoked_at is not None:
        return "revoked"
    if device.expires_at is not None and device.expires_at < now:
        return "a certificate has expired"
    if device.method != key.method:
        return f"enrolled for method {device.method}, but used {key.method}"
    if device.suite != key.suite:
        return f"enrolled for suite {device.suite}, but used {key.suite}"
    return None
