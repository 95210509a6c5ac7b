"""Keys that are the same in every run, and the files that hold an input."""

import base64
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from motekey_fw.paths import ROOT

CRYPTO_FILES = ROOT / "tests" / "crypto" / "fixtures"
ECDSA = ec.ECDSA(SHA256(), deterministic_signing=True)
KEYS = [ec.derive_private_key(number, ec.SECP256R1()) for number in range(1000, 1004)]
NOW = datetime(2027, 1, 1, tzinfo=UTC)


def file_of(content, name="input"):
    (path := Path(name)).write_bytes(content)
    return path


def point_of(key):
    return key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)


def plain_signature(key, message):
    return b"".join(n.to_bytes(32) for n in utils.decode_dss_signature(key.sign(message, ECDSA)))


def base64url(content):
    return base64.urlsafe_b64encode(content).decode().rstrip("=")


def jwk_of(key):
    point = point_of(key)
    return {"kty": "EC", "crv": "P-256", "x": base64url(point[1:33]), "y": base64url(point[33:])}


def certificate(subject, issuer, is_ca=False, until=2040, key=None):
    """Its subject and issuer are places in KEYS."""
    names = [x509.Name.from_rfc4514_string(f"CN=key-{number}") for number in (issuer, subject)]
    period = NOW.replace(year=2020), NOW.replace(year=until)
    usage = x509.KeyUsage(True, False, False, False, not is_ca, is_ca, False, False, False)
    return (
        x509.CertificateBuilder(*names, (key or KEYS[subject]).public_key(), 1, *period)
        .add_extension(x509.BasicConstraints(is_ca, None), critical=True)
        .add_extension(usage, critical=True)
        .sign(KEYS[issuer], SHA256(), ecdsa_deterministic=True)
    )
