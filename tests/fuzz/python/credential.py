"""A device's key, credential or certificate, as an argument or a file. Flags say what is wanted."""

import base64
import json
from contextlib import suppress

import cbor2
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from motekey.fleet import certificates, credentials, key_reader
from motekey.fleet.suites import CURVE25519, P256, SERVED_SUITES
from motekey_common.errors import MotekeyError
from tests.fuzz.python.material import CRYPTO_FILES, KEYS, certificate, file_of, jwk_of, point_of
from tests.fuzz.scripts import chosen, first_step, step

KEY, CREDENTIAL, CERTIFICATE = range(3)
IN_FILE, STATIC_DH, WITH_KID, SUITE = 1, 2, 4, 8

_READERS = (key_reader.public_key, key_reader.credential, key_reader.certificate)
_SUITES = (None, *SERVED_SUITES.values())


def fuzz(data):
    action, flags, content = first_step(data)
    given = file_of(content) if flags & IN_FILE else content.decode(errors="surrogateescape")
    if flags & IN_FILE:
        with suppress(MotekeyError):
            for der in certificates.load(given):
                certificates.name_in(der)
    method, kid = 3 if flags & STATIC_DH else 0, b"k" if flags & WITH_KID else None
    wanted = key_reader.Wanted("node", method, chosen(_SUITES, flags // SUITE), kid)
    try:
        found = chosen(_READERS, action)(given, wanted)
    except MotekeyError:
        return
    assert credentials.parse(found.encoded).public_key == found.public_key
    assert wanted.suite in (None, found.suite)
    assert kid in (None, found.kid)
    if found.suite == P256:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), found.public_key)


def seeds():
    point, edwards = point_of(KEYS[0]), ed25519.Ed25519PrivateKey.from_private_bytes(bytes(32))
    ccs = credentials.for_public_key(P256, "node", point).encoded
    raw = edwards.public_key().public_bytes_raw()
    infos = [
        key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        for key in (KEYS[0], edwards)
    ]
    texts = [point.hex(":"), base64.b64encode(point[1:]).decode(), json.dumps(jwk_of(KEYS[0]))]
    texts += [f"{{1: 2, -1: 1, -2: h'{point[1:33].hex()}', -3: true}}", f"a10e{ccs.hex()}"]
    texts += [json.dumps({"crv": "Ed25519", "x": base64.urlsafe_b64encode(raw).decode()})]
    files = [ccs, *infos, (CRYPTO_FILES / "p256.key").read_bytes(), cbor2.dumps({8: {1: {-4: 1}}})]
    files += [certificate(1, 0, key=edwards).public_bytes(Encoding.DER)]
    pem = certificate(1, 0).public_bytes(Encoding.PEM)
    return [
        *(step(KEY, text.encode()) for text in texts),
        *(step(CREDENTIAL, content, IN_FILE) for content in files),
        step(KEY, point[1:33].hex().encode(), STATIC_DH),
        step(KEY, raw.hex().encode(), SUITE * _SUITES.index(CURVE25519)),
        step(KEY, (CRYPTO_FILES / "b163.pub").read_bytes(), SUITE * 4),
        step(CERTIFICATE, pem, IN_FILE | WITH_KID),
    ]
