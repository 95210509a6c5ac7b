"""Both roles of EDHOC (RFC 9528), for methods 0 to 3 with credentials named by kid."""

import hashlib
import hmac
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Generic, Self, TypeVar

import cbor2
from cryptography.hazmat.primitives.ciphers.aead import AESCCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

from motekey_common.reference.encoding import (
    compact,
    encrypt0,
    identifier_of,
    items_of,
    sequence,
    xor,
)
from motekey_common.reference.keys import PrivateKey, PublicKey
from motekey_common.reference.oscore import KEY_BYTES, NONCE_BYTES, TAG_BYTES, Context

SIGNATURE, STATIC_DH = 0, 3

# The labels of RFC 9528, figure 6. Each key's IV has the next label.
_KEYSTREAM_2, _SALT_3E2M, _MAC_2, _K_3, _SALT_4E3M, _MAC_3 = 0, 1, 2, 3, 5, 6
_PRK_OUT, _K_4, _PRK_EXPORTER = 7, 8, 10
_HASH_BYTES = 32

Key = TypeVar("Key", covariant=True)


@dataclass(frozen=True)
class Party(Generic[Key]):
    kid: bytes
    credential: bytes
    key: Key


def kdf(prk: bytes, label: int, context: bytes, length: int) -> bytes:
    return HKDFExpand(SHA256(), length, sequence(label, context, length)).derive(prk)


def message_1(method: int, suites: int | list[int], g_x: bytes, c_i: bytes) -> bytes:
    return sequence(method, suites, g_x) + compact(c_i)


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


@dataclass(frozen=True)
class Schedule:
    """The transcript hash and the pseudorandom key at one point of a handshake."""

    method: int
    th: bytes
    prk: bytes

    @classmethod
    def after_message_1(cls, method: int, message: bytes, g_y: bytes, g_xy: bytes) -> Self:
        th_2 = _hash(sequence(g_y, _hash(message)))
        return cls(method, th_2, hmac.digest(th_2, g_xy, "sha256"))

    def masked(self, text_2: bytes) -> bytes:
        return xor(text_2, kdf(self.prk, _KEYSTREAM_2, self.th, len(text_2)))

    def _signs(self, label: int) -> bool:
        """Does the party whose salt or MAC has this label sign? RFC 9528, table 2."""
        return self.method in ((0, 2) if label in (_SALT_3E2M, _MAC_2) else (0, 1))

    def with_static_key(self, label: int, key: PrivateKey, peer_x: bytes) -> Self:
        if self._signs(label):
            return self
        salt = kdf(self.prk, label, self.th, _HASH_BYTES)
        return replace(self, prk=hmac.digest(salt, key.agree(peer_x), "sha256"))

    def after(self, plaintext: bytes, credential: bytes) -> Self:
        return replace(self, th=_hash(sequence(self.th) + plaintext + credential))

    def _claim(self, label: int, c_r: bytes, party: Party[object], ead: bytes) -> bytes:
        """The MAC itself, or what is signed."""
        id_cred, external = sequence({4: party.kid}), sequence(self.th) + party.credential + ead
        if not self._signs(label):
            return kdf(self.prk, label, c_r + id_cred + external, TAG_BYTES)
        mac = kdf(self.prk, label, c_r + id_cred + external, _HASH_BYTES)
        return sequence(["Signature1", id_cred, external, mac])

    def prove(self, label: int, c_r: bytes, own: Party[PrivateKey], ead: bytes) -> bytes:
        claim = self._claim(label, c_r, own, ead)
        return own.key.sign(claim) if self._signs(label) else claim

    def proof_in(self, text: bytes, label: int, c_r: bytes, peer: Party[PublicKey]) -> bytes:
        """`text` is ID_CRED, the proof and any EAD. Raises ValueError unless it is the peer's."""
        _, proof = islice(items_of(text), 2)
        head = compact(peer.kid) + sequence(proof)
        claim = self._claim(label, c_r, peer, text[len(head) :])
        holds = peer.key.verifies(claim, proof) if self._signs(label) else proof == claim
        if not (holds and text.startswith(head)):
            whose = "gateway" if label == _MAC_2 else "node"
            kind = "signature" if self._signs(label) else "MAC"
            raise ValueError(f"it lacks the {whose}'s {kind}")
        return bytes(proof)

    def _cipher(self, label: int) -> tuple[AESCCM, bytes]:
        key = kdf(self.prk, label, self.th, KEY_BYTES)
        return AESCCM(key, TAG_BYTES), kdf(self.prk, label + 1, self.th, NONCE_BYTES)

    def seal(self, label: int, plaintext: bytes) -> bytes:
        cipher, nonce = self._cipher(label)
        return sequence(cipher.encrypt(nonce, plaintext, encrypt0(self.th)))

    def open(self, label: int, ciphertext: bytes) -> bytes:
        cipher, nonce = self._cipher(label)
        return cipher.decrypt(nonce, ciphertext, encrypt0(self.th))


class Outcome:
    """What both ends hold after message 3."""

    def __init__(self, last: Schedule, c_i: bytes, c_r: bytes) -> None:
        self.prk_4e3m = last.prk
        self.message_4 = last.seal(_K_4, b"")
        prk_out = kdf(last.prk, _PRK_OUT, last.th, _HASH_BYTES)
        self.prk_exporter = kdf(prk_out, _PRK_EXPORTER, b"", _HASH_BYTES)
        self.master_secret = kdf(self.prk_exporter, 0, b"", 16)
        self.master_salt = kdf(self.prk_exporter, 1, b"", 8)
        self.oscore = Context.derived(self.master_secret, self.master_salt, c_r, c_i)


class Initiator:
    """A step may be taken again, and then replaces what it and the later steps gave."""

    def __init__(
        self, method: int, suites: int | list[int], c_i: bytes, ephemeral: PrivateKey, ead: bytes
    ) -> None:
        self._method, self._c_i, self._ephemeral = method, c_i, ephemeral
        self.message_1 = message_1(method, suites, ephemeral.x, c_i) + ead

    def open_message_2(self, message: bytes) -> bytes:
        """Gives the kid that the responder claims, and checks nothing."""
        content, size = cbor2.loads(message), len(self._ephemeral.x)
        self.g_y = content[:size]
        g_xy = self._ephemeral.agree(self.g_y)
        self._second = Schedule.after_message_1(self._method, self.message_1, self.g_y, g_xy)
        self._plaintext_2 = self._second.masked(content[size:])
        self.c_r, kid = map(identifier_of, islice(items_of(self._plaintext_2), 2))
        return kid

    def take_message_2(self, message: bytes, peer: Party[PublicKey]) -> bytes:
        """Gives the responder's proof, or raises ValueError."""
        self.open_message_2(message)
        schedule, c_r = self._second, compact(self.c_r)
        schedule = schedule.with_static_key(_SALT_3E2M, self._ephemeral, peer.key.x)
        proof = schedule.proof_in(self._plaintext_2[len(c_r) :], _MAC_2, c_r, peer)
        self.third = schedule.after(self._plaintext_2, peer.credential)
        return proof

    def write_message_3(
        self, own: Party[PrivateKey], ead: bytes = b"", alter: Callable[[bytes], bytes] = bytes
    ) -> tuple[bytes, Outcome]:
        """`alter` changes the plaintext before it is sealed, as a faulty device might."""
        schedule = self.third.with_static_key(_SALT_4E3M, own.key, self.g_y)
        self.proof = schedule.prove(_MAC_3, b"", own, ead)
        plaintext = alter(compact(own.kid) + sequence(self.proof) + ead)
        last = schedule.after(plaintext, own.credential)
        return self.third.seal(_K_3, plaintext), Outcome(last, self._c_i, self.c_r)


class Responder:
    def __init__(
        self, message: bytes, own: Party[PrivateKey], ephemeral: PrivateKey, c_r: bytes, ead: bytes
    ) -> None:
        """Answers message 1 with `message_2`. It leaves the suite and EAD_1 to its caller."""
        method, _, g_x, c_i = islice(items_of(message), 4)
        self._ephemeral, self.c_i, self.c_r = ephemeral, identifier_of(c_i), c_r
        self.second = Schedule.after_message_1(method, message, ephemeral.x, ephemeral.agree(g_x))
        schedule = self.second.with_static_key(_SALT_3E2M, own.key, g_x)
        proof = schedule.prove(_MAC_2, compact(c_r), own, ead)
        plaintext = compact(c_r) + compact(own.kid) + sequence(proof) + ead
        self.message_2 = sequence(ephemeral.x + self.second.masked(plaintext))
        self._third = schedule.after(plaintext, own.credential)

    def take_message_3(self, ciphertext: bytes, peer: Party[PublicKey]) -> Outcome:
        """Raises InvalidTag or ValueError unless the peer made it."""
        self.plaintext_3 = self._third.open(_K_3, ciphertext)
        schedule = self._third.with_static_key(_SALT_4E3M, self._ephemeral, peer.key.x)
        self.peer_proof = schedule.proof_in(self.plaintext_3, _MAC_3, b"", peer)
        return Outcome(schedule.after(self.plaintext_3, peer.credential), self.c_i, self.c_r)
