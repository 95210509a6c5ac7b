"""A gateway for one handshake. Its keys are fixed, so every run costs the node alike."""

import hashlib
from dataclasses import dataclass

import cbor2
from cryptography.exceptions import InvalidTag

from motekey.wire import coap
from motekey_common.reference import edhoc, oscore
from motekey_common.reference.encoding import items_of, sequence
from motekey_fw.suites import SUITES, cose_curve
from motekey_meter.errors import MeterError
from motekey_meter.workloads import Reference

_OSCORE_OPTION = 9
_ACKNOWLEDGEMENT = 0x60
_CHANGED = b"\x44"
_C_R = b"\x07"


@dataclass(frozen=True)
class Party:
    secret: int
    kid: bytes
    credential: bytes


def make_party(curve: Reference, name: str, secret: int | None = None) -> Party:
    secret = secret or int.from_bytes(_hash(name.encode())) % curve.n
    point, kid = curve.point(secret), _hash(name.encode(), b"kid")[:4]
    crv = cose_curve(SUITES[curve.name] or 0)
    key = {1: 2, 2: kid, -1: crv, -2: point[: curve.size], -3: point[curve.size :]}
    return Party(secret, kid, cbor2.dumps({2: name, 8: {1: key}}))


def _hash(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()


class _Key:
    """Signs with one fixed nonce, which only a measurement can afford."""

    def __init__(self, curve: Reference, secret: int) -> None:
        self._curve, self._secret = curve, secret
        self.x = curve.point(secret)[: curve.size]

    def agree(self, peer_x: bytes) -> bytes:
        return self._curve.agree(self._secret, peer_x)

    def sign(self, message: bytes) -> bytes:
        nonce = make_party(self._curve, "nonce").secret
        return self._curve.sign(self._secret, nonce, _hash(message))

    def verifies(self, message: bytes, signature: bytes) -> bool:
        return self._curve.verifies(self._secret, _hash(message), signature)


class Responder:
    def __init__(self, curve: Reference, gateway: Party, node: Party) -> None:
        self._gateway, self._node = (
            edhoc.Party(party.kid, party.credential, _Key(curve, party.secret))
            for party in (gateway, node)
        )
        self._ephemeral = _Key(curve, make_party(curve, "ephemeral").secret)
        self.received = b""  # the plaintext of the first protected request

    def answer(self, datagram: bytes) -> bytes:
        try:
            _, _, message_id, token, options, payload = coap.read(datagram)
            header = bytes([_ACKNOWLEDGEMENT | len(token)]) + _CHANGED + message_id + token
            if _OSCORE_OPTION not in options:
                return header + b"\xff" + self._message_2(payload[1:])
            response = self._respond(options[_OSCORE_OPTION], payload)
        except (InvalidTag, ValueError, IndexError, TypeError, cbor2.CBORError) as error:
            raise MeterError(f"the node's handshake is wrong: {error!r}") from error
        return header + bytes([_OSCORE_OPTION << 4, 0xFF]) + response

    def _message_2(self, message_1: bytes) -> bytes:
        self._handshake = edhoc.Responder(message_1, self._gateway, self._ephemeral, _C_R, b"")
        return self._handshake.message_2

    def _respond(self, option: bytes, combined: bytes) -> bytes:
        """`combined` is message 3 and the first request (RFC 9668)."""
        ciphertext_3 = next(items_of(combined), b"")
        context = self._handshake.take_message_3(ciphertext_3, self._node).oscore
        partial_iv = oscore.partial_iv_of(option)
        self.received = context.open_request(partial_iv, combined[len(sequence(ciphertext_3)) :])
        return context.seal_response(partial_iv, _CHANGED)
