"""The proof with which a node shows that it holds the key that it made. See docs/protocol.md."""

import hashlib
import struct
from dataclasses import dataclass
from ipaddress import IPv6Address

from motekey import _crypto
from motekey.crypto.curves import curve_named
from motekey.errors import GatewayError
from motekey.fleet import credentials
from motekey.fleet.credentials import Credential
from motekey.fleet.suites import NODE_METHODS, SUITES
from motekey.settings import Settings
from motekey_common.errors import UsageError

VERSION = 1
# What EDHOC signs starts with 0x84, so neither kind of signature passes for the other.
LABEL = b"motekey proof of possession\0"

_CLAIMS = struct.Struct(">BBbBHHI8s8s16s32s16s")


@dataclass(frozen=True)
class Proof:
    """What the holder of the credential's key has signed."""

    credential: Credential
    encoded: bytes
    eui64: bytes
    method: int
    board: str
    network: Settings
    gateway_hash: bytes  # of the gateway credential in its template


def hash_of_gateway(credential: bytes) -> bytes:
    return hashlib.sha256(credential).digest()


def _check_signature(credential: Credential, claims: bytes, signature: bytes) -> None:
    digest = hashlib.sha256(LABEL + claims + credential.encoded).digest()
    try:
        curve_named(credential.suite.name).run(
            "verify", credential.public_key[1:], digest, signature
        )
    except _crypto.Refused:
        raise GatewayError(
            "the proof's signature is wrong: it or the credential was changed, or is another node's"
        ) from None


def verify(credential: Credential, encoded: bytes) -> Proof:
    """It needs no site, so it does not say whether the gateway key is ours."""
    if encoded[:1] != bytes([VERSION]):
        raise GatewayError(f"the proof is not of format {VERSION}: it is damaged, or too new")
    suite, is_certificate = credential.suite, credentials.certificate_in(credential.encoded)
    if suite.number not in SUITES or credential.signs is not None or is_certificate:
        raise GatewayError(
            "a proof goes with a credential as a node prints it, and this is not one"
        )
    if len(encoded) != (length := _CLAIMS.size + 2 * suite.element_bytes):
        raise GatewayError(f"the proof has {len(encoded)} bytes, and one on {suite.name} {length}")
    claims = encoded[: _CLAIMS.size]
    _check_signature(credential, claims, encoded[_CLAIMS.size :])

    _, method, number, channel, pan, port, interval_s, *rest = _CLAIMS.unpack(claims)
    eui64, prefix, gateway, gateway_hash, board = rest
    if number != suite.number or method not in NODE_METHODS:
        raise GatewayError(f"the proof is for suite {number} and method {method}, unlike its key")
    try:
        network = Settings().overridden(
            channel=channel,
            pan=pan,
            prefix=f"{IPv6Address(prefix + bytes(8))}/64",
            gateway=f"[{IPv6Address(gateway)}]:{port}",
            interval_s=interval_s,
        )
    except UsageError as error:
        raise GatewayError(f"the proof has a {error}") from None
    name = board.rstrip(b"\0").decode("latin-1")
    return Proof(credential, encoded, eui64, method, name, network, gateway_hash)
