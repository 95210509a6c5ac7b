"""A signed manifest. The first step is its header and the second its payload."""

import base64
import json

from cryptography.hazmat.primitives.serialization import Encoding

from motekey.fleet.suites import P256
from motekey.importing.fields import Defaults
from tests.fuzz.python.device_list import imported
from tests.fuzz.python.material import KEYS, base64url, certificate, jwk_of, plain_signature
from tests.fuzz.scripts import script, step, steps_of

FORGED, CERTIFICATES = 1, 2


def fuzz(data):
    steps = steps_of(data)
    (_, flags, header), (_, _, payload) = steps[0], steps[-1]
    entry = {"protected": base64url(header), "payload": base64url(payload)}
    signature = plain_signature(KEYS[flags & FORGED], ".".join(entry.values()).encode())
    defaults = Defaults(
        P256, 0, signers=(KEYS[0].public_key(),), certificates=bool(flags & CERTIFICATES)
    )
    outcome = imported(json.dumps([entry | {"signature": base64url(signature)}]).encode(), defaults)
    assert outcome is None or (outcome.verified and not flags & FORGED)


def seeds():
    der = certificate(2, 0).public_bytes(Encoding.DER)
    key = jwk_of(KEYS[2]) | {"kid": "0", "x5c": [base64.b64encode(der).decode()]}
    payload = json.dumps({"uniqueId": "0123ee", "publicKeySet": {"keys": [key]}}).encode()
    return [
        script(step(0, b'{"alg": "ES256"}', flags), step(0, payload))
        for flags in (0, FORGED, CERTIFICATES)
    ]
