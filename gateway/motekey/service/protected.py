"""Serves a batch of OSCORE requests. Each sequence number is acted on, and answered, only once."""

from collections.abc import Sequence

from motekey import _native
from motekey.service import clones, coap, replay, resources
from motekey.service.batch import Batch
from motekey.service.coap import Exchange, Reply
from motekey.store.ledger import Session

# RFC 8613, sections 7.4 and 8.2.
_UNCACHED = (coap.number_option(coap.MAX_AGE, 0),)
_NO_CONTEXT = Reply(coap.UNAUTHORIZED, _UNCACHED, b"Security context not found")
_REPLAY = Reply(coap.UNAUTHORIZED, _UNCACHED, b"Replay detected")
_FORGED = Reply(coap.BAD_REQUEST, _UNCACHED, b"Decryption failed")

_PROTECTED = ((coap.OSCORE, b""),)


def _has_ended(session: Session, request: _native.Request | None, batch: Batch) -> bool:
    if batch.policy.has_ended(session, batch.ledger.now):
        return True
    # Only a response to /r can ask for a new handshake, so no other request gets the grace.
    return session.rekey_at is not None and (request is None or request.path != resources.READINGS)


def serve(exchanges: Sequence[Exchange], batch: Batch) -> None:
    ledger, log, suites = batch.ledger, batch.log, batch.keyring.allowed_suites
    known: list[tuple[Exchange, Session, bytes]] = []
    unknown = []
    for exchange in exchanges:
        session = ledger.sessions.get(exchange.session_id)
        if session is None or session.suite not in suites:
            log.warn("unknown-session", source=exchange.origin)
            exchange.reply = _NO_CONTEXT
            unknown.append(exchange)
        else:
            known.append((exchange, session, exchange.ciphertext or b""))
    if unknown:
        clones.watch(unknown, batch)
    opened = _native.unprotect([(s.secrets, e.request.partial_iv, text) for e, s, text in known])

    fresh: list[tuple[Exchange, Session, bytes]] = []
    unserved: list[tuple[Exchange, Session, bytes]] = []
    to_protect = []
    for (exchange, session, ciphertext), inner in zip(known, opened, strict=True):
        if inner is False:
            log.warn("bad-request", reason="it does not decrypt", source=exchange.origin)
            exchange.reply = _FORGED
            continue
        partial_iv = exchange.request.partial_iv
        sequence = int.from_bytes(partial_iv)
        entry = exchange, session, replay.request_name(sequence, ciphertext)
        if not _has_ended(session, inner, batch) and replay.accept(session, sequence):
            ledger.use(session, confirms=exchange.message_3 is None)
            reply = resources.serve_protected(inner, session, batch)
            to_protect.append((session.secrets, partial_iv, reply))
            fresh.append(entry)
        else:
            unserved.append(entry)

    for (exchange, session, name), response in zip(fresh, _native.protect(to_protect), strict=True):
        replay.remember(session, name, response)
        exchange.reply = Reply(coap.CHANGED, _PROTECTED, response)
    batch.tally["requests"] += len(fresh)
    for exchange, session, name in unserved:
        if stored := replay.recall(session, name):
            batch.tally["retransmissions"] += 1
            exchange.reply = Reply(coap.CHANGED, _PROTECTED, stored)
        elif replay.is_new(session, int.from_bytes(exchange.request.partial_iv)):
            log.info("session-ended", session=exchange.request.kid, source=exchange.origin)
            exchange.reply = _NO_CONTEXT
        else:
            log.warn("replay", session=exchange.request.kid, source=exchange.origin)
            exchange.reply = _REPLAY
